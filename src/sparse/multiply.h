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
