/* Reading one of PETSc's own sequential factors into the form that the device solves with. */
#pragma once

#include "petsc/mat/factor_order.h"
#include "sparse/triangular/factors.h"

/* All zero is an empty one. */
typedef struct {
  hm_derived_pattern pattern;
  hm_factors *factors;
} HmImported;

/* After each numeric factorisation; the first call also reads and analyses the pattern. */
PetscErrorCode HmImportFactor(Mat factor, const HmOrdering *ordering, HmImported *imported);
hm_status HmImportedDestroy(HmImported *imported);
