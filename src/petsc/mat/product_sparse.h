/* Sparse times sparse: the result's life, from its symbolic phase through changes of its operands. */
#pragma once

#include "petsc/compat/compat.h"

/* Also sets the numeric phase. What does not fit on the device goes to PETSc's own algorithm. */
PetscErrorCode HmSparseProductSymbolic(Mat C);
