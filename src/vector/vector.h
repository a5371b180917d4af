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
typedef enum { HM_RECIPROCAL, HM_MAGNITUDE, HM_ROOT_OF_MAGNITUDE, HM_CONJUGATE } hm_unary;
HM_API hm_status hm_vector_binary(int64_t n, hm_binary operation, const hm_scalar *a, const hm_scalar *b, hm_scalar *y);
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
