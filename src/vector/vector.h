/* Kernels on dense device arrays. An output may be the same array as any input. */
#pragma once

#include "device/device.h"

enum { HM_MAX_TERMS = 32 };

HM_API hm_status hm_vector_set(int64_t n, const hm_scalar *value, hm_scalar *y);
/* y = sum of factor[j] x[j], in one pass, for 1 to HM_MAX_TERMS terms. */
HM_API hm_status hm_vector_combine(int64_t n, int terms, const hm_scalar *factor, const hm_scalar *const *x,
                                   hm_scalar *y);
HM_API hm_status hm_vector_shift(int64_t n, const hm_scalar *shift, hm_scalar *y);
HM_API hm_status hm_vector_swap(int64_t n, hm_scalar *x, hm_scalar *y);

/* As in PETSc, a division by zero gives zero, and complex numbers are compared by their real parts.
   HM_OVER_OR_ONE makes an exception of zero over zero, which gives one. */
typedef enum { HM_TIMES, HM_OVER, HM_OVER_OR_ONE, HM_LARGER, HM_SMALLER, HM_LARGER_MAGNITUDE } hm_binary;
/* The signs are those of the real part. They differ in what a zero gives: +0, itself, or one with its sign. */
typedef enum {
  HM_RECIPROCAL,
  HM_MAGNITUDE,
  HM_ROOT_OF_MAGNITUDE,
  HM_CONJUGATE,
  HM_EXPONENTIAL,
  HM_LOGARITHM,
  HM_SIGN,
  HM_SIGN_OR_SIGNED_ZERO,
  HM_SIGN_BIT,
} hm_unary;
HM_API hm_status hm_vector_binary(int64_t n, hm_binary operation, const hm_scalar *a, const hm_scalar *b, hm_scalar *y);
/* y = weight a b, entry by entry. */
HM_API hm_status hm_vector_weighted_product(int64_t n, hm_real weight, const hm_scalar *a, const hm_scalar *b,
                                            hm_scalar *y);
HM_API hm_status hm_vector_unary(int64_t n, hm_unary operation, const hm_scalar *x, hm_scalar *y);

/* y = D x for n rows, where D has square blocks of `size` rows, each stored by columns. y must not be x. */
HM_API hm_status hm_block_diagonal_multiply(int64_t n, int size, bool transposed, const hm_scalar *blocks,
                                            const hm_scalar *x, hm_scalar *y);

/* Reductions wait for their result, and add in an order that depends only on n and the device. */
/* result[j] = sum of x[i] y[j][i], with y conjugated if asked, for 1 to HM_MAX_SUMS vectors y. */
HM_API hm_status hm_vector_dots(int64_t n, const hm_scalar *x, int count, const hm_scalar *const *y, bool conjugate,
                                hm_scalar *result);
typedef enum { HM_SUM, HM_SUM_OF_MAGNITUDES, HM_SUM_OF_SQUARES, HM_LARGEST_MAGNITUDE } hm_reduction;
HM_API hm_status hm_vector_reduce(int64_t n, hm_reduction reduction, const hm_scalar *x, hm_scalar *result);

/* The largest or smallest real part of n > 0 entries and, unless `location` is NULL, the first place where it is.
   As in PETSc, a NaN counts only as the first entry, and then wins. */
HM_API hm_status hm_vector_extreme(int64_t n, bool largest, const hm_scalar *x, hm_real *value, int64_t *location);
/* The largest magnitude of x[i] / y[i], or of x[i] where y[i] is zero. A NaN wins. */
HM_API hm_status hm_vector_largest_quotient(int64_t n, const hm_scalar *x, const hm_scalar *y, hm_real *result);

/* The error of a time step is `error`, or y - u. An array that is NULL gives way to the number of the same name.
   Entries where u or y is smaller than `ignored_below` are left out. */
typedef struct {
  const hm_scalar *u, *y, *error, *absolutes, *relatives;
  hm_real absolute, relative, ignored_below;
} hm_step_error;
enum { HM_TOLERANCES = 3 }; /* the sum of the two, the absolute one, and the relative one */
/* For each tolerance, the sum of the squares of error / tolerance or their largest, and the entries that counted. */
HM_API hm_status hm_vector_weighted_errors(int64_t n, const hm_step_error *step, bool largest,
                                           hm_real norm[HM_TOLERANCES], hm_real counted[HM_TOLERANCES]);
