/* Incomplete factorisation and triangular solves, each in one launch.
   Both factors live in one CSR matrix: L without its unit diagonal, the reciprocal of U's diagonal, then U. */
#pragma once

#include "device/vendor_sparse.h"

#include <stdbool.h>

/* Rows are put in an order in which each follows those it needs; a row's number in it is its position.
   A task is a wavefront's work: rows at consecutive positions that do not need each other, with 2^lane_bits lanes
   each. Its entries are stored step by step, (rows << lane_bits) at a time. */
typedef struct __attribute__((aligned(16))) {
  uint32_t first_entry;
  int32_t first_position, steps;
  uint16_t rows, lane_bits;
} hm_task;

typedef struct {
  int32_t size, task_count;
  bool lower;
  hm_task *tasks;
  int32_t *row;      /* by position */
  int32_t *needs;    /* per entry: a position, or -1 for padding */
  hm_scalar *value;  /* per entry */
  hm_scalar *scale;  /* by position: the reciprocal diagonal; NULL for a unit one */
  hm_scalar *result; /* by position, and one more for the counter of turns */
} hm_sweep;

/* Copies the sweep's triangle out of `factors`. diagonal[i] is the place of entry (i, i), position[i] that of row i. */
HM_API hm_status hm_sweep_load(const hm_sweep *sweep, const hm_csr *factors, const int32_t *diagonal,
                               const int32_t *position);
/* The row at position p has the right side b[from[p]]. Its solution goes to sweep->result[p], and to x[to[p]]
   unless x is NULL. */
HM_API hm_status hm_sweep_solve(const hm_sweep *sweep, int blocks, const hm_scalar *b, const int32_t *from,
                                hm_scalar *x, const int32_t *to);

/* A pivot is suspect unless it exceeds `tolerance` times the larger of 1 and the rest of its row's 1-norm. */
typedef struct {
  hm_real tolerance;
  bool positive; /* compare its real part, not its magnitude */
} hm_pivot_rule;

/* ILU(0) in place, with rows taken in the order of the lower sweep. `state` has rows + 2 words; afterwards the
   last is zero if a pivot was suspect. */
HM_API hm_status hm_ilu0(const hm_csr *a, const int32_t *diagonal, const int32_t *order, const hm_pivot_rule *rule,
                         unsigned *state);
