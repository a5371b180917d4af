/* One triangle of a matrix, stored for its schedule, and the solve with it in one launch. */
#pragma once

#include "sparse/triangular/schedule.h"

typedef struct {
  hm_schedule schedule; /* its arrays are the structure's */
  int blocks;
  hm_scalar *value;  /* per entry */
  hm_scalar *scale;  /* by position: the reciprocal diagonal; NULL for a unit one */
  hm_scalar *result; /* by position, and one more for the counter of turns */
} hm_sweep;

/* Destroy it after a failure too. */
HM_API hm_status hm_sweep_create(const hm_schedule *schedule, bool has_diagonal, hm_sweep *sweep);
HM_API hm_status hm_sweep_destroy(hm_sweep *sweep);

/* Copies the sweep's triangle out of `factors`, which holds the reciprocal of the diagonal. */
HM_API hm_status hm_sweep_load(const hm_sweep *sweep, const hm_csr *factors);
/* The row at position p has the right side b[from[p]]. Its solution goes to sweep->result[p], and to x[to[p]]
   unless x is NULL. */
HM_API hm_status hm_sweep_solve(const hm_sweep *sweep, const hm_scalar *b, const int32_t *from, hm_scalar *x,
                                const int32_t *to);
/* y -= T x for the triangle T without its diagonal. Both are by row. */
HM_API hm_status hm_sweep_subtract(const hm_sweep *sweep, const hm_scalar *x, hm_scalar *y);
