/* Transposing a pattern is a stable sort of its entries by column. */
#include "primitives/reduce.hpp"
#include "sparse/csr.h"

using namespace hm;

static hm_status sort_by_column(hm_csr a, hm_csr t, int32_t *source)
{
  int32_t *sorted_columns = t.column;
  HM_TRY(hm_sort(a.entries, a.column, bits_below(a.columns), sorted_columns, source));

  HM_TRY(for_each(
      "transposed row starts", (int64_t)t.rows + 1,
      HM_LAMBDA(int32_t j) { t.start[j] = lower_bound(sorted_columns, 0, t.entries, j); }));
  return for_each(
      "transposed columns", t.entries,
      HM_LAMBDA(int32_t p) { t.column[p] = range_holding(a.start, a.rows, source[p]); });
}

hm_status hm_csr_transpose(const hm_csr *a, hm_csr *t, int32_t **source)
{
  *t = {a->columns, a->rows, a->entries, nullptr, nullptr, nullptr};
  hm_status status = HM_NEW(a->entries, source);
  if (status == HM_OK) status = HM_NEW(t->rows + 1, &t->start);
  if (status == HM_OK) status = HM_NEW(t->entries, &t->column);
  if (status == HM_OK) status = sort_by_column(*a, *t, *source);
  if (status == HM_OK) return HM_OK;

  (void)hm_release(source);
  (void)hm_csr_release(t);
  return status;
}

/* The columns may fall only where a row starts, so the falls are counted everywhere, and again at those places. */
hm_status hm_csr_is_sorted(const hm_csr *pattern, bool *sorted)
{
  const hm_csr a = *pattern;
  Tally<2> falls;
  HM_TRY(tally(
      "order of columns", a.entries > a.rows ? a.entries : a.rows, &falls, HM_LAMBDA(int32_t i, Tally<2> & t) {
        if (i > 0 && i < a.entries) t.sum[0] += a.column[i] <= a.column[i - 1];
        if (i >= a.rows) return;

        const int32_t first = a.start[i];
        if (first > 0 && first < a.start[i + 1]) t.sum[1] += a.column[first] <= a.column[first - 1];
      }));
  *sorted = falls.sum[0] == falls.sum[1];
  return HM_OK;
}

hm_status hm_csr_longest_row(const hm_csr *pattern, int32_t *length)
{
  const int32_t *start = pattern->start;
  Tally<1> rows;
  HM_TRY(tally(
      "longest row", pattern->rows, &rows,
      HM_LAMBDA(int32_t i, Tally<1> & t) { t.most = larger(t.most, start[i + 1] - start[i]); }));
  *length = rows.most;
  return HM_OK;
}
