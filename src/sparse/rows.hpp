/* Kernels over the entries of a CSR pattern, and patterns made row by row or from pairs. */
#pragma once

#include "primitives/reduce.hpp"
#include "sparse/owned.hpp"

namespace hm
{
template <class Body>
__global__ void each_entry(hm_csr a, int unit, int lanes, Body body)
{
  const int64_t row = thread_in_grid() / lanes;
  if (row >= a.rows) return;

  const int32_t first = a.start[row];
  const uint32_t count = (uint32_t)(a.start[row + 1] - first) * unit;
  for (uint32_t t = lane() & (lanes - 1); t < count; t += lanes)
    body((int32_t)row, first + (int32_t)(t / unit), (int)(t % unit));
}

/* Calls body(row, place, t) for each entry, and each t below `unit`. Neighbouring lanes share a row. */
template <class Body>
hm_status for_each_entry(const char *name, const hm_csr &a, int unit, Body body)
{
  if (!a.entries) return HM_OK;
  const int lanes = lanes_for((double)a.entries * unit / a.rows);
  return launch(name, threads_for((int64_t)a.rows * lanes), each_entry<Body>, a, unit, lanes, body);
}

/* The place of entry (i, j) in a pattern whose rows are sorted, or -1. */
HM_DEVICE int32_t place_of(const hm_csr &a, int32_t i, int32_t j)
{
  const int32_t p = lower_bound(a.column, a.start[i], a.start[i + 1], j);
  return p < a.start[i + 1] && a.column[p] == j ? p : -1;
}

template <class Length>
hm_status allocate_rows(hm_csr *a, Length length)
{
  HM_TRY(HM_NEW(a->rows + 1, &a->start));
  HM_TRY(launch("row lengths", threads_for(a->rows), store_terms<Length, int32_t>, a->rows, length, a->start));
  HM_TRY(hm_counts_to_offsets(a->rows, a->start, &a->entries));
  return HM_NEW(a->entries, &a->column);
}

/* A pattern with length(i) entries in row i. The caller fills in the columns. */
template <class Length>
hm_status pattern_of_lengths(int32_t rows, int32_t columns, Pattern *pattern, Length length)
{
  hm_csr a = {rows, columns, 0, nullptr, nullptr, nullptr};
  return pattern->take(allocate_rows(&a, length), &a);
}

/* Entry p of the pattern stands for the pairs order[first[p]] to order[first[p + 1] - 1], which ascend. */
struct PairGroups {
  DeviceArray<int32_t> first, order;
};

/* The sorted pattern of `count` pairs, which may repeat. */
hm_status pattern_of_pairs(int32_t rows, int32_t columns, int32_t count, const int32_t *row, const int32_t *column,
                           Pattern *pattern, PairGroups *groups);
} // namespace hm
