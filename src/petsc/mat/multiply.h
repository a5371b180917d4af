/* MatMult and its kin. */
#pragma once

#include "petsc/mat/names.h"
#include "sparse/matrix.h"

/* The multiply on device arrays. Collective even with an `error`, which it returns. The off-diagonal part alone only
   adds to y. */
typedef enum { HM_WHOLE, HM_OFF_DIAGONAL_ONLY } HmPart;
PetscErrorCode HmMatMultiply(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m, PetscErrorCode error);

void HmMatSetMultiplyOps(struct _MatOps *ops);
