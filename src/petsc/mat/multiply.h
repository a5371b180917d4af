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

/* An hm_multiply and its smoothing step, with vectors for the arrays. */
typedef struct {
  Vec scale, older;
  PetscReal own, older_weight, weight;
} HmVecRelaxation;
typedef struct {
  Vec x, addend, y;
  bool subtract, rounded;
  HmVecRelaxation relax;
  PetscScalar *dot; /* on the device, for the sum over this rank's rows */
} HmVecMultiply;
/* HmMatApply() with all that a multiply can do; a transposed one takes no step and no dot product. Collective even
   with an `error`, which it returns. */
PetscErrorCode HmMatApplyFused(HmArrayMultiply multiply, Mat A, PetscBool transposed, const HmVecMultiply *v,
                               PetscErrorCode error);
/* NULL unless MatMult() with A is that of our AIJ types, on the device. */
HmArrayMultiply HmMatArrayMultiply(Mat A);

/* PETSc locks x around MatMult() and its three kin, and does not unlock it after an error, which would leave it
   read-only for good. Returns `error`. */
PetscErrorCode HmUnlockAfterError(Vec x, PetscErrorCode error);

void HmMatSetMultiplyOps(struct _MatOps *ops);
