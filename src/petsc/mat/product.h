/* MatProduct: what its three files share. */
#pragma once

#include "petsc/mat/mat_impl.h"

/* The first operand that is ours, whose family and settings the result takes. */
Mat HmProductModel(const Mat_Product *product);
/* Chooses PETSc's own algorithm, as for plain AIJ operands. */
PetscErrorCode HmProductUseHost(Mat C);
/* Runs the symbolic phase that was chosen so. With `blocks_too`, the products it is made of avoid the device. */
PetscErrorCode HmProductSymbolicOnHost(Mat C, PetscBool blocks_too);
/* Computes C's values on the host, and counts a fallback. */
PetscErrorCode HmProductNumericOnHost(Mat C);
/* Runs `step` without the error handler. Collective; `fits` is false if any rank lacked the memory for it. */
PetscErrorCode HmProductTry(Mat C, PetscErrorCode (*step)(Mat, void *), void *context, PetscBool *fits);
PetscErrorCode HmSparseProductSymbolic(Mat C);
PetscErrorCode HmDenseProductNumeric(Mat C);
