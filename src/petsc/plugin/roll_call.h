/* Finding out whether every rank is here, when some may never come. */
#pragma once

#include "petsc/compat/compat.h"

/* True on all ranks if all call this within a few seconds of each other, else false on each that does. */
PetscErrorCode HmRollCall(MPI_Comm comm, PetscBool *all_present);
