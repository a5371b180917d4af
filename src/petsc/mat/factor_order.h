/* The orderings of a factorisation, as the device's analysis takes them. */
#pragma once

#include "petsc/compat/compat.h"
#include "sparse/pattern.h"

typedef struct {
  IS rows, columns;
} HmOrdering;

/* Calls `analysis` with the orderings as arrays, or NULL for natural ones, and logs and counts it. */
typedef hm_status (*HmAnalysis)(void *context, const hm_index *rows, const hm_index *columns);
PetscErrorCode HmAnalyseInOrder(const HmOrdering *ordering, HmAnalysis analysis, void *context);
