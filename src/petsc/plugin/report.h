#pragma once

#include "petsc/compat/compat.h"

/* The report of -hipmat_view, summed over `comm`; to standard output without a viewer. */
PetscErrorCode HmReport(MPI_Comm comm, PetscViewer viewer);
