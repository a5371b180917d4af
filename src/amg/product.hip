#include "amg/product.hpp"

#include "sparse/product.h"

namespace hm
{
namespace
{
/* The entries of X are numbered through the ranks, so that a halo can fetch them. */
struct RowPlace {
  int64_t first_entry, length;
};

hm_status locate_rows(hm_ranks *ranks, const Columns &wanted, hm_csr x, RowPlace *rows)
{
  int64_t before, all;
  HM_TRY(sum_over_ranks(ranks, x.entries, &before, &all));
  HM_TRY(for_each(
      "places of rows", x.rows, HM_LAMBDA(int32_t i) {
        rows[i] = {before + x.start[i], x.start[i + 1] - x.start[i]};
      }));
  return wanted.fetch_ghosts(ranks, rows);
}

hm_status fetch_rows(hm_ranks *ranks, const Columns &wanted, const BlockPattern &x, ParallelProduct *product)
{
  HM_ARENA(arena);
  const hm_csr own = x.csr;
  const Numbering own_columns = x.columns.numbering;
  RowPlace *rows;
  HM_TRY(HM_TEMPORARY(&arena, wanted.count(), &rows));
  HM_TRY(locate_rows(ranks, wanted, own, rows));

  /* The number of columns is not known yet, so the pattern's own count of them is an upper bound. */
  HM_TRY(pattern_of_lengths(
      wanted.count(), INT32_MAX - 1, &product->right, HM_LAMBDA(int32_t i) { return (int32_t)rows[i].length; }));
  const hm_csr right = product->right.csr;
  const int32_t fetched = right.entries - own.entries;
  int64_t *entry_ids, *column_ids;
  HM_TRY(HM_TEMPORARY(&arena, fetched, &entry_ids));
  HM_TRY(HM_TEMPORARY(&arena, right.entries, &column_ids));
  HM_TRY(for_each_entry(
      "entries to fetch", right, 1, HM_LAMBDA(int32_t i, int32_t p, int) {
        if (i < own.rows) column_ids[p] = own_columns.global(own.column[p]);
        else entry_ids[p - own.entries] = rows[i].first_entry + (p - right.start[i]);
      }));

  HM_TRY(product->fetched_entries.plan_copies(ranks, own.entries, fetched, entry_ids));
  HM_TRY(product->fetched_entries.move(ranks, HM_FETCH, column_ids, fetched ? column_ids + own.entries : nullptr));

  Columns *columns = &product->result.columns;
  HM_TRY(columns->find_ghosts(ranks, own_columns.first, own_columns.owned, right.entries, column_ids));
  product->right.csr.columns = columns->count();
  const Numbering numbering = columns->numbering;
  return for_each(
      "fetched columns", right.entries, HM_LAMBDA(int32_t p) { right.column[p] = numbering.local(column_ids[p]); });
}
} // namespace

hm_status plan_product(hm_ranks *ranks, const BlockPattern &a, const BlockPattern &x, ParallelProduct *product)
{
  product->own_entries = x.csr.entries;
  product->result.height = a.height;
  product->result.width = x.width;
  if (ranks->count > 1) {
    HM_TRY(fetch_rows(ranks, a.columns, x, product));
  } else {
    product->result.columns = x.columns;
    HM_TRY(product->right.share(x.structure.get()));
  }

  hm_csr result;
  return product->result.take(hm_product_pattern(&a.csr, &product->right.csr, &result, nullptr), &result);
}

hm_status multiply_blocks(hm_ranks *ranks, const ParallelProduct &product, const BlockPattern &a,
                          const hm_scalar *a_values, const hm_scalar *x_values, hm_scalar *result)
{
  HM_ARENA(arena);
  const int unit = a.width * product.result.width;
  const size_t own = (size_t)product.own_entries * unit, all = (size_t)product.right.csr.entries * unit;
  hm_csr right = product.right.with(x_values);
  if (all > own) {
    HM_TRY(HM_TEMPORARY(&arena, all, &right.value));
    HM_TRY(hm_copy(right.value, x_values, own * sizeof *x_values));
  }
  HM_TRY(product.fetched_entries.move(ranks, HM_FETCH, x_values, all > own ? right.value + own : nullptr, unit));

  const hm_csr left = a.with(a_values), c = product.result.with(result);
  return hm_product_values(&left, &right, &c, {a.height, a.width, product.result.width, false});
}
} // namespace hm
