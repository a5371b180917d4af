/* A block per tile of entries. All its threads gather and multiply, and then each adds up the products of one row, so
   that every access but the gathers is contiguous and nothing is padded. */
#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
constexpr int per_thread = HM_TILE_ENTRIES / default_block;
/* The whole wavefront adds up more products than this. */
constexpr int longest_alone = 24;

/* Every lane must call it. For each lane that `asks`, all lanes add up term(k, begin) for its k from `begin` to `end`.
 */
template <class Term>
HM_DEVICE void sum_together(bool asks, int begin, int end, Term term, hm_scalar *result)
{
  for (uint64_t waiting = ballot(asks); waiting; waiting &= waiting - 1) {
    const bool mine = lane() == (int)__popcll(~waiting & (waiting - 1));
    const int first = wave_max(mine ? begin : 0), last = wave_max(mine ? end : 0);
    hm_scalar sum = zero();
    for (int k = first + lane(); k < last; k += wave_size()) sum = sum + term(k, first);
    sum = wave_sum(sum, 1, wave_size());
    if (mine) *result = sum;
  }
}

struct Extent {
  int32_t begin, end;
};

HM_DEVICE Extent extent_of(const hm_tiles &t, int32_t row)
{
  const int32_t clamped = smaller(larger(row, 0), t.rows - 1);
  return {t.start[clamped], t.start[clamped + 1]};
}

/* Every lane must call it. The tile that is the last to finish its part of a row adds up all, in a fixed order. */
HM_DEVICE void finish_row(const hm_tiles &t, const hm_multiply &m, const hm_scalar *product, bool present, int32_t row,
                          Extent e)
{
  const int32_t tile = (int32_t)blockIdx.x, base = tile * HM_TILE_ENTRIES;
  const int begin = larger(e.begin - base, 0), end = present ? smaller<int>(e.end - base, HM_TILE_ENTRIES) : 0;
  hm_scalar sum = zero();
  if (end - begin <= longest_alone)
    for (int k = begin; k < end; k++) sum = sum + product[k];
  sum_together(
      end - begin > longest_alone, begin, end, [=](int k, int) { return product[k]; }, &sum);

  const int32_t first = e.begin / HM_TILE_ENTRIES, last = (e.end - 1) / HM_TILE_ENTRIES;
  const bool crosses = present && last > first;
  bool is_last = false;
  if (crosses) {
    store_fresh(t.parts + (2 * tile + (tile == first)), never_pending(sum));
    is_last = (int32_t)atomicAdd(t.arrived + first, 1U) == last - first;
  }

  /* The row's first part is the second of its tile, and the others are the first of theirs. */
  const auto part = [&](int k, int of_first) { return take_part(t.parts + (2 * k + (k == of_first))); };
  sum_together(is_last, first, last + 1, part, &sum);
  if (is_last) t.arrived[first] = 0;
  if (is_last || (present && !crosses)) store_row(m, row, addend_of(m, row), sum);
}

template <class Values>
__global__ void __launch_bounds__(default_block) spmv_tile(EarlierWork earlier, hm_sell a, hm_multiply m, hm_tiles t)
{
  await(earlier);
  __shared__ hm_scalar product[HM_TILE_ENTRIES];
  const uint32_t base = blockIdx.x * HM_TILE_ENTRIES;
  const int32_t first_row = t.first_row[blockIdx.x], end_row = t.first_row[blockIdx.x + 1];
  int32_t column[per_thread];
  typename Values::Stored value[per_thread];
  hm_scalar x[per_thread];
  HM_UNROLL for (int u = 0; u < per_thread; u++)
  {
    const uint32_t p = smaller<uint32_t>(base + u * default_block + threadIdx.x, t.entries - 1);
    column[u] = load_once(t.column + p);
    value[u] = Values::load(values_from<Values>(a, p));
  }

  /* The row before the first may reach into the tile. */
  int64_t row = first_row - 1 + thread_in_block();
  Extent extent = extent_of(t, (int32_t)smaller<int64_t>(row, end_row));
  HM_UNROLL for (int u = 0; u < per_thread; u++) x[u] = m.x[column[u]];
  HM_UNROLL for (int u = 0; u < per_thread; u++) product[u * default_block + threadIdx.x] =
      Values::decode(a, value[u]) * x[u];
  __syncthreads();

  while (row - lane() < end_row) {
    const bool present = row >= first_row ? row < end_row : row >= 0 && extent.end > (int32_t)base;
    finish_row(t, m, product, present, (int32_t)row, extent);
    row += default_block;
    if (row < end_row) extent = extent_of(t, (int32_t)row);
  }
}
} // namespace
} // namespace hm

hm_status hm_spmv_tile(const hm_sell *a, const hm_multiply *m, const hm_tiles *tiles)
{
  using namespace hm;
  return with_values(*a, [&](auto values) {
    return launch_early("tile SpMV", {tiles->count}, spmv_tile<decltype(values)>, *a, *m, *tiles);
  });
}
