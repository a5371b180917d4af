/* ILU(0) and ICC(0) on the device, of a sequential AIJ matrix with sorted rows. ICC(0) is ILU(0) of the upper triangle
   and its mirror image, so one kernel serves both. */
#pragma once

#include "petsc/mat/factor_order.h"
#include "sparse/triangular/factors.h"

/* All zero is an empty one. */
typedef struct {
  hm_factors *factors;
  int32_t *source;      /* the places of their entries in the matrix; NULL for the same place */
  uint64_t fingerprint; /* of the pattern that `source` leads into */
  PetscBool symmetric;
  PetscBool has_gaps; /* some places are just past the matrix's values, and stand for zero */
} HmIncomplete;

/* `factors` stays NULL, without an error, if a row lacks its diagonal entry. */
PetscErrorCode HmIncompleteAnalyse(Mat A, const HmOrdering *ordering, PetscBool symmetric, HmIncomplete *incomplete);
/* A may have lost entries since the analysis, as for PETSc's own factors, but not gained any. */
PetscErrorCode HmIncompleteFactor(Mat A, const HmOrdering *ordering, const MatFactorInfo *info,
                                  HmIncomplete *incomplete, bool *suspect_pivot);
hm_status HmIncompleteDestroy(HmIncomplete *incomplete);
