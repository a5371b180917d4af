#include "sparse/rows.hpp"

namespace hm
{
namespace
{
hm_status fill_from_keys(hm_csr *pattern, int column_bits, const uint64_t *sorted, const int32_t *first)
{
  HM_TRY(HM_NEW(pattern->rows + 1, &pattern->start));
  HM_TRY(HM_NEW(pattern->entries, &pattern->column));
  const hm_csr a = *pattern;

  HM_ARENA(arena);
  int32_t *row;
  HM_TRY(HM_TEMPORARY(&arena, a.entries, &row));
  HM_TRY(for_each(
      "columns of pairs", a.entries, HM_LAMBDA(int32_t p) {
        row[p] = (int32_t)(sorted[first[p]] >> column_bits);
        a.column[p] = (int32_t)(sorted[first[p]] - ((uint64_t)row[p] << column_bits));
      }));
  return for_each(
      "rows of pairs", a.rows + 1, HM_LAMBDA(int32_t i) { a.start[i] = lower_bound(row, 0, a.entries, i); });
}
} // namespace

hm_status pattern_of_pairs(int32_t rows, int32_t columns, int32_t count, const int32_t *row, const int32_t *column,
                           Pattern *pattern, PairGroups *groups)
{
  HM_ARENA(arena);
  const int column_bits = bits_below(columns);
  uint64_t *keys, *sorted;
  HM_TRY(HM_TEMPORARY(&arena, count, &keys));
  HM_TRY(HM_TEMPORARY(&arena, count, &sorted));
  HM_TRY(groups->order.allocate(count));
  HM_TRY(groups->first.allocate(count + 1));

  HM_TRY(for_each(
      "keys of pairs", count,
      HM_LAMBDA(int32_t e) { keys[e] = (uint64_t)row[e] << column_bits | (uint64_t)column[e]; }));
  HM_TRY(hm_sort_wide(count, keys, bits_below(rows) + column_bits, sorted, groups->order.get()));

  hm_csr a = {rows, columns, 0, nullptr, nullptr, nullptr};
  HM_TRY(select_if(
      "distinct pairs", count + 1, groups->first.get(), &a.entries,
      HM_LAMBDA(int32_t e) { return e == 0 || e == count || sorted[e] != sorted[e - 1]; }));
  a.entries--; /* the last is the end */
  return pattern->take(fill_from_keys(&a, column_bits, sorted, groups->first.get()), &a);
}
} // namespace hm
