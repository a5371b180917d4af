/* Kernels on tall, thin matrices in device memory. Sums are taken in an order that depends only on the sizes and the
   device. */
#pragma once

#include "device/arena.h"
#include "vector/vector.h"

/* Columns that start a stride apart. What lies between them is never touched. */
typedef struct {
  hm_scalar *data;
  int64_t rows, stride;
  int32_t columns;
} hm_panel;

static inline hm_scalar *hm_column(hm_panel x, int32_t j) { return x.rows ? x.data + j * x.stride : x.data; }

static inline hm_panel hm_columns(hm_panel x, int32_t first, int32_t count)
{
  const hm_panel part = {hm_column(x, first), x.rows, x.stride, count};
  return part;
}

/* Without gaps, and without contents. */
HM_API hm_status hm_panel_temporary(hm_arena *arena, int64_t rows, int32_t columns, hm_panel *panel);
/* To and from a host array whose columns are `stride` apart. */
HM_API hm_status hm_panel_upload(hm_panel to, const hm_scalar *host, int64_t stride);
HM_API hm_status hm_panel_download(hm_scalar *host, int64_t stride, hm_panel from);

HM_API hm_status hm_panel_copy(hm_panel from, hm_panel to);
/* Y = alpha X + beta Y. A term whose factor is zero is not read. */
HM_API hm_status hm_panel_add(const hm_scalar *alpha, hm_panel x, const hm_scalar *beta, hm_panel y);
HM_API hm_status hm_panel_scale(const hm_scalar *alpha, hm_panel y);

/* These wait for their results, which are on the host. */
HM_API hm_status hm_panel_reduce_columns(hm_panel x, hm_reduction reduction, hm_real *result);
HM_API hm_status hm_panel_largest_row_sum(hm_panel x, hm_real *result);

/* y = X f + beta y, with the factors f on the host. With a beta of zero, y is not read. */
HM_API hm_status hm_panel_combine(hm_panel x, const hm_scalar *factors, const hm_scalar *beta, hm_scalar *y);
/* result = X^H y, on the host. */
HM_API hm_status hm_panel_dots(hm_panel x, const hm_scalar *y, hm_scalar *result);
/* y += X f, and then X^H y followed by y^H y, while reading X once. */
enum { HM_MOST_FUSED_COLUMNS = HM_COMPLEX ? 16 : 32 }; /* a thread keeps its row and its sums in registers */
HM_API hm_status hm_panel_combine_and_dots(hm_panel x, const hm_scalar *factors, hm_scalar *y, hm_scalar *result);

/* Y = alpha X Q + beta Y, or with the transpose of Q. With a beta of zero, Y is not read, and may start at any
   column of X. */
HM_API hm_status hm_panel_multiply(const hm_scalar *alpha, hm_panel x, hm_panel q, bool transposed,
                                   const hm_scalar *beta, hm_panel y);
/* C = X^T Y, with X conjugated if asked; or C += that. */
HM_API hm_status hm_panel_inner(hm_panel x, bool conjugate, hm_panel y, bool adds, hm_panel c);

/* Between a panel and `count` of its rows, stored one after the other. NULL stands for the first rows. A list must not
   name a row twice. */
HM_API hm_status hm_panel_pack_rows(hm_panel x, int32_t count, const int32_t *rows, hm_scalar *packed);
HM_API hm_status hm_panel_unpack_rows(const hm_scalar *packed, int32_t count, const int32_t *rows, bool adds,
                                      hm_panel y);
