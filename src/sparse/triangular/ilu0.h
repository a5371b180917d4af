/* ILU(0) in one launch. Both factors live in one CSR matrix: L without its unit diagonal, the reciprocal of U's
   diagonal, then U. */
#pragma once

#include "sparse/triangular/schedule.h"

/* A pivot is suspect unless it exceeds `tolerance` times the larger of 1 and the rest of its row's 1-norm. */
typedef struct {
  hm_real tolerance;
  bool positive; /* compare its real part, not its magnitude */
} hm_pivot_rule;

/* In place; the rows must be sorted. `state` has rows + 2 words; afterwards the last is zero if a pivot was suspect. */
HM_API hm_status hm_ilu0(const hm_csr *a, const hm_schedule *lower, const hm_pivot_rule *rule, unsigned *state);
