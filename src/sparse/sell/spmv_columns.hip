/* Several columns of x at once, so that the matrix is read once for all of them. */
#include "sparse/sell/segment.hpp"

#include "device/arena.h"

namespace hm
{
namespace
{
/* x as it was given. A thread takes all its columns. */
struct Apart {
  static constexpr int columns = HM_COLUMNS_AT_ONCE, lanes = 1, in_flight = HM_COMPLEX ? 1 : 2;

  HM_DEVICE void gather(const hm_block_multiply &m, uint32_t row, hm_scalar (&x)[columns]) const
  {
    HM_UNROLL for (int c = 0; c < columns; c++) x[c] = column_of(m, c)[row];
  }
};

/* A copy of x by rows. Neighbouring lanes take two columns each, and so read a row in one piece. */
struct SideBySide {
  static constexpr int columns = 2, lanes = HM_COLUMNS_AT_ONCE / columns, in_flight = HM_COMPLEX ? 2 : 4;
  struct alignas(2 * sizeof(hm_real)) Pair {
    hm_scalar of[columns];
  };
  Pair *pairs;

  HM_DEVICE void gather(const hm_block_multiply &, uint32_t row, hm_scalar (&x)[columns]) const
  {
    const Pair pair = pairs[(size_t)row * lanes + threadIdx.x % lanes];
    HM_UNROLL for (int c = 0; c < columns; c++) x[c] = pair.of[c];
  }
};

__global__ void put_side_by_side(int32_t rows, hm_block_multiply m, SideBySide copy)
{
  const int64_t row = thread_in_grid() / SideBySide::lanes;
  const int c = thread_in_block() % SideBySide::lanes * SideBySide::columns;
  if (row < rows) copy.pairs[thread_in_grid()] = {{column_of(m, c)[row], column_of(m, c + 1)[row]}};
}

/* Adds the products of the entries first, first + step, ... below `end`. */
template <class Values, class X, class Value, class Column>
HM_DEVICE void add_entries(const hm_sell &a, const hm_block_multiply &m, X source, int first, int step, int end,
                           Value value, Column column, hm_scalar (&sum)[X::columns])
{
  HM_ROLLED for (int k = first; k < end; k += X::in_flight * step)
  {
    int32_t j[X::in_flight];
    typename Values::Stored v[X::in_flight];
    hm_scalar x[X::in_flight][X::columns];
    HM_UNROLL for (int u = 0; u < X::in_flight; u++) v[u] = Values::load(value(smaller(k + u * step, end - 1)));
    column(k, step, end - 1, j);
    HM_UNROLL for (int u = 0; u < X::in_flight; u++) source.gather(m, (uint32_t)larger(j[u], 0), x[u]);
    HM_UNROLL for (int u = 0; u < X::in_flight; u++)
    {
      const bool present = j[u] >= 0 && k + u * step < end;
      const hm_scalar entry = Values::decode(a, v[u]);
      HM_UNROLL for (int c = 0; c < X::columns; c++) sum[c] = present ? sum[c] + entry * x[u][c] : sum[c];
    }
  }
}

/* Sets j[u] = column(encoding, k + u step), or that of `last` beyond it. The encoding is chosen once for all. */
template <class Column>
HM_DEVICE auto columns_in(int encoding, Column column)
{
  return [=](int k, int step, int last, auto &j) {
    const auto load = [&](auto e) {
      HM_UNROLL for (int u = 0; u < (int)(sizeof j / sizeof *j); u++) j[u] = column(e, smaller(k + u * step, last));
    };
    if (encoding == HM_DIAGONALS) load(std::integral_constant<int, HM_DIAGONALS>());
    else if (encoding == HM_OFFSETS) load(std::integral_constant<int, HM_OFFSETS>());
    else load(std::integral_constant<int, HM_FULL>());
  };
}

template <class Values, class X>
__global__ void __launch_bounds__(default_block) spmv_columns(hm_sell a, hm_block_multiply m, X source)
{
  const int64_t slot = thread_in_grid() / X::lanes;
  const SliceRow r(a, a.height, slot / a.height, (int)(slot % a.height));
  if (r.row < 0) return;

  hm_scalar sum[X::columns] = {};
  const auto *values = values_from<Values>(a, r.first_value);
  const auto column = [&](auto e, int k) { return r.column<decltype(e)::value>(a.height, k); };
  add_entries<Values>(
      a, m, source, 0, 1, r.width, [&](int k) { return values + (size_t)k * a.height; }, columns_in(r.encoding, column),
      sum);
  HM_UNROLL for (int c = 0; c < X::columns; c++)
      store_in_column(m, thread_in_block() % X::lanes * X::columns + c, r.row, sum[c]);
}

template <class Values, class X>
__global__ void __launch_bounds__(default_block)
    spmv_columns_of_segments(hm_sell a, hm_block_multiply m, X source, hm_scalar *parts)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= a.segment_count) return;

  hm_scalar sum[X::columns] = {};
  const hm_segment s = a.segments[number];
  const auto *values = values_from<Values>(a, a.first_segment_value + s.value);
  const uint32_t *index = a.index + s.index; /* read inside the lambda, it gives flat loads with clang 17 */
  const auto column = [=](auto e, int k) { return segment_column<decltype(e)::value>(index, s.length, k); };
  add_entries<Values>(
      a, m, source, lane() / X::lanes, wave_size() / X::lanes, s.length, [&](int k) { return values + k; },
      columns_in((int)s.encoding, column), sum);
  HM_UNROLL for (int c = 0; c < X::columns; c++)
  {
    const hm_scalar total = wave_sum(sum[c], X::lanes, wave_size());
    if (lane() < X::lanes) parts[number * HM_COLUMNS_AT_ONCE + (lane() * X::columns + c)] = total;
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

template <class X>
hm_status multiply_columns(const hm_sell &a, const hm_block_multiply &m, X source)
{
  HM_ARENA(arena);
  const int64_t part_count = (int64_t)a.segment_count * HM_COLUMNS_AT_ONCE;
  hm_scalar *parts;
  HM_TRY(HM_TEMPORARY(&arena, part_count, &parts));

  HM_TRY(with_values(a, [&](auto values) {
    using Values = decltype(values);
    HM_TRY(launch("SpMV of columns", threads_for((int64_t)a.slice_count * a.height * X::lanes), spmv_columns<Values, X>,
                  a, m, source));
    return launch("SpMV of columns, long rows", waves_for(a.segment_count), spmv_columns_of_segments<Values, X>, a, m,
                  source, parts);
  }));
  return launch("parts of long rows", threads_for(part_count), join_segments, a, m, parts);
}
} // namespace
} // namespace hm

hm_status hm_spmv_columns(const hm_sell *a, const hm_block_multiply *m, int32_t x_rows)
{
  using namespace hm;
  if (!x_rows) return multiply_columns(*a, *m, Apart());

  HM_ARENA(arena);
  const int64_t pairs = (int64_t)x_rows * SideBySide::lanes;
  SideBySide copy;
  HM_TRY(HM_TEMPORARY(&arena, pairs, &copy.pairs));
  HM_TRY(launch("columns side by side", threads_for(pairs), put_side_by_side, x_rows, *m, copy));
  return multiply_columns(*a, *m, copy);
}
