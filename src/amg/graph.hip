#include "amg/graph.hpp"

namespace hm
{
namespace
{
/* As in PETSc, a block weighs the sum of its magnitudes, and an edge is strong if the mean of its two directions is
   more than `threshold` times the geometric mean of the diagonals. Of an edge to another rank one direction is known.
 */
struct Strength {
  hm_csr a;
  const hm_real *weight, *root_of_diagonal;
  hm_real threshold;

  HM_DEVICE bool operator()(int32_t i, int32_t p) const
  {
    const int32_t j = a.column[p];
    if (j == i) return true;

    hm_real mean = weight[p];
    if (j < a.rows) {
      const int32_t back = place_of(a, j, i);
      mean = (mean + (back < 0 ? 0 : weight[back])) / 2;
    }
    const hm_real scale = root_of_diagonal[i] * root_of_diagonal[j];
    return scale > 0 && mean > threshold * scale;
  }
};

hm_status weigh(hm_csr a, int unit, hm_real *weight, hm_real *root_of_diagonal)
{
  HM_TRY(for_each(
      "weights of edges", a.entries, HM_LAMBDA(int32_t p) {
        hm_real sum = 0;
        for (int t = 0; t < unit; t++) sum += magnitude(a.value[(size_t)p * unit + t]);
        weight[p] = sum;
      }));
  return for_each(
      "weights of nodes", a.rows, HM_LAMBDA(int32_t i) {
        const int32_t p = place_of(a, i, i);
        root_of_diagonal[i] = p < 0 ? 0 : sqrt(weight[p]);
      });
}

hm_status keep_strong_edges(hm_ranks *ranks, const BlockPattern &blocks, const hm_scalar *values, double threshold,
                            Pattern *graph)
{
  HM_ARENA(arena);
  const hm_csr a = blocks.with(values);
  hm_real *weight, *root_of_diagonal;
  HM_TRY(HM_TEMPORARY(&arena, a.entries, &weight));
  HM_TRY(HM_TEMPORARY(&arena, a.columns, &root_of_diagonal));
  HM_TRY(weigh(a, blocks.unit(), weight, root_of_diagonal));
  HM_TRY(blocks.columns.fetch_ghosts(ranks, root_of_diagonal));

  const Strength is_strong = {a, weight, root_of_diagonal, (hm_real)threshold};
  int32_t *kept_before;
  HM_TRY(HM_TEMPORARY(&arena, a.entries + 1, &kept_before));
  HM_TRY(for_each_entry(
      "strong edges", a, 1, HM_LAMBDA(int32_t i, int32_t p, int) { kept_before[p] = is_strong(i, p); }));
  HM_TRY(hm_counts_to_offsets(a.entries, kept_before, nullptr));

  HM_TRY(pattern_of_lengths(
      a.rows, a.columns, graph,
      HM_LAMBDA(int32_t i) { return kept_before[a.start[i + 1]] - kept_before[a.start[i]]; }));
  int32_t *column = graph->csr.column;
  return for_each(
      "kept edges", a.entries, HM_LAMBDA(int32_t p) {
        if (kept_before[p + 1] > kept_before[p]) column[kept_before[p]] = a.column[p];
      });
}

hm_status add_missing_directions(Pattern *graph)
{
  HM_ARENA(arena);
  const hm_csr g = graph->csr;
  uint8_t *one_way;
  int32_t *places, missing;
  HM_TRY(HM_TEMPORARY(&arena, g.entries, &one_way));
  HM_TRY(HM_TEMPORARY(&arena, g.entries, &places));
  HM_TRY(for_each_entry(
      "one-way edges", g, 1,
      HM_LAMBDA(int32_t i, int32_t p, int) { one_way[p] = g.column[p] < g.rows && place_of(g, g.column[p], i) < 0; }));
  HM_TRY(hm_select(g.entries, one_way, places, &missing));
  if (!missing) return HM_OK;

  int32_t *row, *column;
  HM_TRY(hm_check_size(0, 0, (int64_t)g.entries + missing + 1));
  const int32_t count = g.entries + missing;
  HM_TRY(HM_TEMPORARY(&arena, count, &row));
  HM_TRY(HM_TEMPORARY(&arena, count, &column));
  HM_TRY(for_each(
      "edges both ways", count, HM_LAMBDA(int32_t e) {
        const int32_t p = e < g.entries ? e : places[e - g.entries], i = range_holding(g.start, g.rows, p);
        row[e] = e < g.entries ? i : g.column[p];
        column[e] = e < g.entries ? g.column[p] : i;
      }));

  PairGroups unused;
  return pattern_of_pairs(g.rows, g.columns, count, row, column, graph, &unused);
}
} // namespace

hm_status strong_graph(hm_ranks *ranks, const BlockPattern &a, const hm_scalar *values, double threshold,
                       BlockPattern *graph)
{
  graph->columns = a.columns;
  HM_TRY(threshold < 0 ? graph->share(a.structure.get()) : keep_strong_edges(ranks, a, values, threshold, graph));
  return add_missing_directions(graph);
}
} // namespace hm
