/* The solver type hipsparse. ILU(0) and ICC(0) factor on the device. All else is factored by PETSc on the host, and
   so is any matrix with a doubtful pivot, which gives it PETSc's own shifts and reports. Solves run on the device. */
#pragma once

#include "petsc/compat/compat.h"

/* Offers the solver for a sequential matrix type. PETSc takes one that is registered under a matrix's exact name before
   its own, so it is the default for our types. */
PetscErrorCode HmFactorRegister(MatType type);
