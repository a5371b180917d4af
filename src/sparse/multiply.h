/* What a multiply is asked to do, whatever form the matrix has. */
#pragma once

#include "host/status.h"

#include <stdbool.h>

/* A step of a smoother: y = own x + older_weight older + weight scale r, entry by entry. Without a scale there is no
   such step. `older` may be y, or NULL for zero; with `own` zero, the matrix need not be square. */
typedef struct {
  const hm_scalar *scale, *older;
  hm_real own, older_weight, weight;
} hm_smoothing_step;

/* r = addend + A x, or addend - A x, and y = r unless it is relaxed. The addend may be y, or NULL for zero. */
typedef struct {
  const hm_scalar *x, *addend;
  hm_scalar *y;
  bool subtract;
  bool rounded; /* the matrix's values may be taken in single precision */
  hm_smoothing_step relax;
  hm_scalar *dot; /* on the device; unless NULL, it gets the sum of conj(x[i]) y[i] */
} hm_multiply;

/* Y = A X or Y += A X, for `count` columns that start a stride apart. */
typedef struct {
  int32_t count;
  const hm_scalar *x;
  hm_scalar *y;
  int64_t x_stride, y_stride;
  bool adds;
} hm_block_multiply;

static inline hm_block_multiply hm_some_columns(const hm_block_multiply *m, int32_t first, int32_t most)
{
  hm_block_multiply some = *m;
  some.count = m->count - first < most ? m->count - first : most;
  if (some.x) some.x += first * m->x_stride;
  if (some.y) some.y += first * m->y_stride;
  return some;
}

static inline hm_multiply hm_one_column(const hm_block_multiply *m, int32_t column)
{
  const hm_block_multiply one = hm_some_columns(m, column, 1);
  const hm_multiply plain = {one.x, m->adds ? one.y : NULL, one.y, false, false, {NULL, NULL, 0, 0, 0}, NULL};
  return plain;
}
