/* Products whose result is dense: a sparse matrix of ours times any dense one, and anything times densehip. */
#pragma once

#include "petsc/compat/compat.h"

/* For AB and AtB with a dense B. The result is densehip, unless it was given as a host dense matrix. */
PetscErrorCode HmDenseProductSymbolic(Mat C);
/* The columns of host matrices go to the device a batch at a time. */
PetscErrorCode HmDenseProductNumeric(Mat C);
/* C = A B, or with the transpose of A, by MatMult() on their column vectors. */
PetscErrorCode HmMultiplyEachColumn(PetscBool transposed, Mat A, Mat B, Mat C);
/* Gives a densehip matrix its say in the choice of a product, or takes that away. */
PetscErrorCode HmDenseComposeProducts(Mat A, PetscBool ours);
