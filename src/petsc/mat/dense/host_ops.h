/* The operations of densehip that stay with the host type but need care: most go to its array without asking for it.
   The rest of the parent's ops use MatDenseGetArray() and its kin, and so are right as they are. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmDenseSetHostMethods(Mat A);
