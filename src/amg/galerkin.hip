#include "amg/galerkin.hpp"

#include "sparse/product.h"

namespace hm
{
namespace
{
hm_status transpose_of(const BlockPattern &p, hm_csr *transpose, const int32_t **source)
{
  hm_structure *structure;
  HM_TRY(hm_structure_transpose(p.structure.get(), &structure, source));
  return hm_structure_csr(structure, transpose);
}

/* The global row and column of each of the share's entries from `first` on. */
hm_status list_entries(hm_csr share, Numbering rows, Numbering columns, int32_t first, int32_t count, int64_t *row_ids,
                       int64_t *column_ids)
{
  return for_each(
      "entries of a share", count, HM_LAMBDA(int32_t e) {
        row_ids[e] = rows.global(range_holding(share.start, share.rows, first + e));
        column_ids[e] = columns.global(share.column[first + e]);
      });
}

hm_status plan_sums(hm_ranks *ranks, Numbering rows, Galerkin *g)
{
  HM_ARENA(arena);
  const hm_csr share = g->share.csr;
  const Numbering share_columns = g->ap.result.columns.numbering;
  HM_TRY(hm_download(&g->kept, share.start + rows.owned, sizeof g->kept));

  const int32_t sent = share.entries - g->kept;
  int64_t *sent_rows, *sent_columns;
  HM_TRY(HM_TEMPORARY(&arena, sent, &sent_rows));
  HM_TRY(HM_TEMPORARY(&arena, sent, &sent_columns));
  HM_TRY(list_entries(share, rows, share_columns, g->kept, sent, sent_rows, sent_columns));
  HM_TRY(g->parcels.plan_parcels(ranks, rows.owned, sent, sent_rows, &g->received));
  HM_TRY(hm_check_size(0, 0, (int64_t)g->kept + g->received + 1));

  const int32_t count = g->kept + g->received;
  int64_t *row_ids, *column_ids;
  HM_TRY(HM_TEMPORARY(&arena, count + 1, &row_ids));
  HM_TRY(HM_TEMPORARY(&arena, count + 1, &column_ids));
  HM_TRY(list_entries(share, rows, share_columns, 0, g->kept, row_ids, column_ids));
  HM_TRY(g->parcels.move(ranks, HM_DELIVER, sent_rows, row_ids + g->kept));
  HM_TRY(g->parcels.move(ranks, HM_DELIVER, sent_columns, column_ids + g->kept));
  HM_TRY(g->result.columns.find_ghosts(ranks, rows.first, rows.owned, count, column_ids));

  const Numbering columns = g->result.columns.numbering;
  int32_t *row, *column;
  HM_TRY(HM_TEMPORARY(&arena, count, &row));
  HM_TRY(HM_TEMPORARY(&arena, count, &column));
  HM_TRY(for_each(
      "terms of the coarse matrix", count, HM_LAMBDA(int32_t e) {
        row[e] = columns.local(row_ids[e]);
        column[e] = columns.local(column_ids[e]);
      }));
  return pattern_of_pairs(rows.owned, g->result.columns.count(), count, row, column, &g->result, &g->terms);
}

hm_status transpose_blocks(hm_csr r, const int32_t *source, int height, int width, const hm_scalar *values)
{
  return for_each_entry(
      "transposed blocks", r, height * width, HM_LAMBDA(int32_t, int32_t q, int t) {
        r.value[(size_t)q * height * width + t] =
            values[((size_t)source[q] * height + t % height) * width + t / height];
      });
}

hm_status compute_share(hm_ranks *ranks, const Galerkin &g, const BlockPattern &a, const hm_scalar *a_values,
                        const BlockPattern &p, const hm_scalar *p_values, hm_scalar *share)
{
  HM_ARENA(arena);
  hm_csr r, ap = g.ap.result.csr;
  const int32_t *source;
  HM_TRY(g.ap.result.new_values(&arena, &ap.value));
  HM_TRY(multiply_blocks(ranks, g.ap, a, a_values, p_values, ap.value));

  HM_TRY(transpose_of(p, &r, &source));
  HM_TRY(p.new_values(&arena, &r.value));
  HM_TRY(transpose_blocks(r, source, p.height, p.width, p_values));

  const hm_csr c = g.share.with(share);
  return hm_product_values(&r, &ap, &c, {p.width, p.height, p.width, false});
}
} // namespace

hm_status plan_galerkin(hm_ranks *ranks, const BlockPattern &a, const BlockPattern &p, Galerkin *g)
{
  hm_csr r, share;
  const int32_t *source;
  HM_TRY(plan_product(ranks, a, p, &g->ap));
  HM_TRY(transpose_of(p, &r, &source));
  HM_TRY(g->share.take(hm_product_pattern(&r, &g->ap.result.csr, &share, nullptr), &share));

  g->result.height = g->result.width = p.width;
  if (ranks->count > 1) return plan_sums(ranks, p.columns.numbering, g);
  g->result.columns = p.columns;
  return g->result.share(g->share.structure.get());
}

hm_status compute_galerkin(hm_ranks *ranks, const Galerkin &g, const BlockPattern &a, const hm_scalar *a_values,
                           const BlockPattern &p, const hm_scalar *p_values, hm_scalar *result)
{
  if (ranks->count == 1) return compute_share(ranks, g, a, a_values, p, p_values, result);

  HM_ARENA(arena);
  const int unit = g.result.unit();
  const int32_t kept = g.kept, *first = g.terms.first.get(), *order = g.terms.order.get();
  hm_scalar *share, *received;
  HM_TRY(HM_TEMPORARY(&arena, (size_t)g.share.csr.entries * unit + 1, &share));
  HM_TRY(HM_TEMPORARY(&arena, (size_t)g.received * unit, &received));
  HM_TRY(compute_share(ranks, g, a, a_values, p, p_values, share));
  HM_TRY(g.parcels.move(ranks, HM_DELIVER, share + (size_t)kept * unit, received, unit));

  return for_each_entry(
      "sums of shares", g.result.csr, unit, HM_LAMBDA(int32_t, int32_t q, int t) {
        hm_scalar sum = zero();
        for (int32_t k = first[q]; k < first[q + 1]; k++) {
          const int64_t e = order[k];
          sum = sum + (e < kept ? share[e * unit + t] : received[(e - kept) * unit + t]);
        }
        result[(size_t)q * unit + t] = sum;
      });
}
} // namespace hm
