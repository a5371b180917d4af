/* The operators whose multiply can take other work with it: our AIJ matrices and the levels of multigrid. */
#pragma once

#include "petsc/mat/multiply.h"

/* NULL unless MatMult() with A is that multiply on the device, and A is square with its rows divided as its columns.
   The answer is the same on all ranks. */
HmArrayMultiply HmOperatorMultiply(Mat A);
/* Whether it has that multiply, and v is a device vector of its local size. */
bool HmOperatorFits(Mat A, Vec v);
/* Collective even with an `error`, which it returns. It is logged as a MatMult(). */
PetscErrorCode HmOperatorApply(Mat A, const HmVecMultiply *operands, PetscErrorCode error);
