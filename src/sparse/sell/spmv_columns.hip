/* Several columns of x at once, so that the matrix is read once for all of them. */
#include "sparse/sell/segment.hpp"

#include "device/arena.h"

namespace hm
{
namespace
{
constexpr int entries_in_flight = sizeof(hm_scalar) > 8 ? 1 : 2;
using Sums = hm_scalar[HM_COLUMNS_AT_ONCE];

/* Adds the products of the entries first, first + step, ... below `end`. */
template <class Values, class Value, class Column>
HM_DEVICE void add_entries(const hm_sell &a, const hm_block_multiply &m, int first, int step, int end, Value value,
                           Column column, Sums &sum)
{
  HM_ROLLED for (int k = first; k < end; k += entries_in_flight * step)
  {
    int32_t j[entries_in_flight];
    hm_scalar v[entries_in_flight];
    Sums x[entries_in_flight];
    HM_UNROLL for (int u = 0; u < entries_in_flight; u++)
    {
      const int at = smaller(k + u * step, end - 1);
      j[u] = column(at);
      v[u] = Values::decode(a, Values::load(value(at)));
      if (k + u * step >= end) j[u] = -1;
    }
    HM_UNROLL for (int u = 0; u < entries_in_flight; u++)
    {
      HM_UNROLL for (int c = 0; c < HM_COLUMNS_AT_ONCE; c++) x[u][c] = column_of(m, c)[(uint32_t)larger(j[u], 0)];
    }
    HM_UNROLL for (int u = 0; u < entries_in_flight; u++)
    {
      HM_UNROLL for (int c = 0; c < HM_COLUMNS_AT_ONCE; c++) sum[c] = j[u] < 0 ? sum[c] : sum[c] + v[u] * x[u][c];
    }
  }
}

template <class Values>
__global__ void __launch_bounds__(default_block) spmv_columns(hm_sell a, hm_block_multiply m)
{
  const SliceRow r(a, a.height, thread_in_grid() / a.height, (int)(thread_in_grid() % a.height));
  if (r.row < 0) return;

  Sums sum = {};
  const auto *values = values_from<Values>(a, r.first_value);
  add_entries<Values>(
      a, m, 0, 1, r.width, [&](int k) { return values + (size_t)k * a.height; },
      [&](int k) { return r.any_column(a.height, k); }, sum);
  HM_UNROLL for (int c = 0; c < HM_COLUMNS_AT_ONCE; c++) store_in_column(m, c, r.row, sum[c]);
}

template <class Values>
__global__ void __launch_bounds__(default_block)
    spmv_columns_of_segments(hm_sell a, hm_block_multiply m, hm_scalar *parts)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= a.segment_count) return;

  Sums sum = {};
  const hm_segment s = a.segments[number];
  const auto *values = values_from<Values>(a, a.first_segment_value + s.value);
  add_entries<Values>(
      a, m, lane(), wave_size(), s.length, [&](int k) { return values + k; },
      [&](int k) { return any_segment_column(a, s, k); }, sum);
  HM_UNROLL for (int c = 0; c < HM_COLUMNS_AT_ONCE; c++)
  {
    const hm_scalar total = wave_sum(sum[c], 1, wave_size());
    if (lane() == 0) parts[number * HM_COLUMNS_AT_ONCE + c] = total;
  }
}

__global__ void join_segments(hm_sell a, hm_block_multiply m, const hm_scalar *parts)
{
  const int64_t number = thread_in_grid() / HM_COLUMNS_AT_ONCE;
  if (number >= a.segment_count || a.segments[number].first_part != number) return;

  hm_scalar sum = zero();
  for (int64_t p = 0; p < a.segments[number].parts; p++) sum = sum + parts[thread_in_grid() + p * HM_COLUMNS_AT_ONCE];
  store_in_column(m, (int)(thread_in_grid() % HM_COLUMNS_AT_ONCE), a.segments[number].row, sum);
}
} // namespace
} // namespace hm

hm_status hm_spmv_columns(const hm_sell *a, const hm_block_multiply *m)
{
  using namespace hm;
  HM_ARENA(arena);
  const int64_t part_count = (int64_t)a->segment_count * HM_COLUMNS_AT_ONCE;
  hm_scalar *parts;
  HM_TRY(HM_TEMPORARY(&arena, part_count, &parts));

  HM_TRY(with_values(*a, [&](auto values) {
    using Values = decltype(values);
    HM_TRY(launch("SpMV of columns", threads_for((int64_t)a->slice_count * a->height), spmv_columns<Values>, *a, *m));
    return launch("SpMV of columns, long rows", waves_for(a->segment_count), spmv_columns_of_segments<Values>, *a, *m,
                  parts);
  }));
  return launch("parts of long rows", threads_for(part_count), join_segments, *a, *m, parts);
}
