/* The way back to PETSc's own products, for what the device cannot do or hold. */
#pragma once

#include "petsc/compat/compat.h"

/* The first operand that is ours, whose family and settings the result takes; NULL if there is none. */
Mat HmProductModel(const Mat_Product *product);

/* Chooses PETSc's own algorithm, as for plain AIJ operands. */
PetscErrorCode HmProductChooseHost(Mat C);
/* Runs the symbolic phase that was chosen so. With `blocks_too`, the products it is made of avoid the device. */
PetscErrorCode HmProductSymbolicOnHost(Mat C, PetscBool blocks_too);
/* Computes C's values on the host, and counts a fallback. */
PetscErrorCode HmProductNumericOnHost(Mat C);
