/* MatMult and its kin. */
#pragma once

#include "petsc/mat/names.h"
#include "sparse/matrix.h"

/* The multiply on device arrays. Collective even with an `error`, which it returns. The off-diagonal part alone only
   adds to y. */
typedef enum { HM_WHOLE, HM_OFF_DIAGONAL_ONLY } HmPart;
PetscErrorCode HmMatMultiply(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m, PetscErrorCode error);

/* y = A x, plus `addend` if there is one, or with `subtract` the addend less A x. `multiply` does it on device arrays,
   and is called even after an error. */
typedef PetscErrorCode (*HmArrayMultiply)(Mat A, PetscBool transposed, const hm_multiply *m, PetscErrorCode error);
PetscErrorCode HmMatApply(HmArrayMultiply multiply, Mat A, PetscBool transposed, Vec x, Vec addend, Vec y,
                          PetscBool subtract);
/* PETSc locks x around MatMult() and its three kin, and does not unlock it after an error, which would leave it
   read-only for good. Returns `error`. */
PetscErrorCode HmUnlockAfterError(Vec x, PetscErrorCode error);

void HmMatSetMultiplyOps(struct _MatOps *ops);
