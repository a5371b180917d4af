/* What the vector kernels can do for a panel. */
#include "dense/panel.h"

static bool has_gaps(hm_panel x) { return x.columns > 1 && x.stride != x.rows; }

/* Two panels of one shape that have no gaps can be taken as one column each. */
static void join_columns(hm_panel *x, hm_panel *y)
{
  if (has_gaps(*x) || has_gaps(*y)) return;

  x->rows = y->rows = x->rows * x->columns;
  x->columns = y->columns = 1;
}

static size_t column_bytes(hm_panel x) { return (size_t)x.rows * sizeof *x.data; }

static hm_panel on_host(const hm_scalar *host, int64_t stride, hm_panel like)
{
  return (hm_panel){(hm_scalar *)host, like.rows, stride, like.columns};
}

static hm_status copy_columns(hm_status (*copy)(void *, const void *, size_t), hm_panel from, hm_panel to)
{
  join_columns(&from, &to);
  for (int32_t j = 0; j < to.columns && to.rows; j++)
    HM_TRY(copy(hm_column(to, j), hm_column(from, j), column_bytes(to)));
  return HM_OK;
}

hm_status hm_panel_temporary(hm_arena *arena, int64_t rows, int32_t columns, hm_panel *panel)
{
  *panel = (hm_panel){NULL, rows, rows, columns};
  return HM_TEMPORARY(arena, rows * columns, &panel->data);
}

hm_status hm_panel_upload(hm_panel to, const hm_scalar *host, int64_t stride)
{
  return copy_columns(hm_upload, on_host(host, stride, to), to);
}

hm_status hm_panel_download(hm_scalar *host, int64_t stride, hm_panel from)
{
  return copy_columns(hm_download, from, on_host(host, stride, from));
}

hm_status hm_panel_copy(hm_panel from, hm_panel to)
{
  return from.data == to.data ? HM_OK : copy_columns(hm_copy, from, to);
}

hm_status hm_panel_add(const hm_scalar *alpha, hm_panel x, const hm_scalar *beta, hm_panel y)
{
  const hm_scalar zero = 0;

  join_columns(&x, &y);
  for (int32_t j = 0; j < y.columns && y.rows; j++) {
    const hm_scalar factor[2] = {*alpha, *beta}, *term[2] = {hm_column(x, j), hm_column(y, j)};
    const int first = *alpha == 0, end = *beta == 0 ? 1 : 2;
    if (first == end) HM_TRY(hm_vector_set(y.rows, &zero, hm_column(y, j)));
    else HM_TRY(hm_vector_combine(y.rows, end - first, factor + first, term + first, hm_column(y, j)));
  }
  return HM_OK;
}

hm_status hm_panel_scale(const hm_scalar *alpha, hm_panel y)
{
  const hm_scalar zero = 0;
  return hm_panel_add(alpha, y, &zero, y);
}

hm_status hm_panel_reduce_columns(hm_panel x, hm_reduction reduction, hm_real *result)
{
  for (int32_t j = 0; j < x.columns; j++) {
    hm_scalar value = 0;
    if (x.rows) HM_TRY(hm_vector_reduce(x.rows, reduction, hm_column(x, j), &value));
    result[j] = (hm_real)value;
  }
  return HM_OK;
}

hm_status hm_panel_largest_row_sum(hm_panel x, hm_real *result)
{
  const hm_scalar zero = 0, one = 1;
  hm_panel sums, term;
  HM_ARENA(arena);
  HM_TRY(hm_panel_temporary(&arena, x.rows, 1, &sums));
  HM_TRY(hm_panel_temporary(&arena, x.rows, 1, &term));

  HM_TRY(hm_panel_scale(&zero, sums));
  for (int32_t j = 0; j < x.columns; j++) {
    HM_TRY(hm_vector_unary(x.rows, HM_MAGNITUDE, hm_column(x, j), term.data));
    HM_TRY(hm_panel_add(&one, term, &one, sums));
  }
  return hm_panel_reduce_columns(sums, HM_LARGEST_MAGNITUDE, result);
}

hm_status hm_panel_combine(hm_panel x, const hm_scalar *factors, const hm_scalar *beta, hm_scalar *y)
{
  hm_scalar factor[HM_MAX_TERMS] = {*beta};
  const hm_scalar *term[HM_MAX_TERMS] = {y};
  int terms = *beta != 0;
  if (!x.columns) return hm_panel_scale(beta, (hm_panel){y, x.rows, x.rows, 1});

  for (int32_t j = 0; j < x.columns && x.rows; j++) {
    factor[terms] = factors[j];
    term[terms++] = hm_column(x, j);
    if (terms < HM_MAX_TERMS && j + 1 < x.columns) continue;

    HM_TRY(hm_vector_combine(x.rows, terms, factor, term, y));
    factor[0] = 1;
    term[0] = y;
    terms = 1;
  }
  return HM_OK;
}

hm_status hm_panel_dots(hm_panel x, const hm_scalar *y, hm_scalar *result)
{
  const hm_scalar *column[HM_MAX_SUMS];

  for (int32_t first = 0; first < x.columns; first += HM_MAX_SUMS) {
    const int count = x.columns - first < HM_MAX_SUMS ? x.columns - first : HM_MAX_SUMS;
    for (int j = 0; j < count; j++) column[j] = hm_column(x, first + j);
    HM_TRY(hm_vector_dots(x.rows, y, count, column, true, result + first));
  }
  return HM_OK;
}
