/* Sums over the rows of panels. Each block leaves its part, and a second launch adds the parts in a fixed order. */
#include "dense/panel.h"
#include "device/grid.hpp"

namespace hm
{
namespace
{
/* `parts` holds, for each entry of C in turn, `count` numbers. */
hm_status add_parts(const hm_scalar *parts, int32_t count, bool adds, hm_panel c)
{
  const int lanes = lanes_for(count);
  const int64_t entries = c.rows * c.columns;

  return for_each_by_wave(
      "sum of parts", pieces(entries * lanes, hm_device()->wavefront), HM_LAMBDA(int32_t wave) {
        const int64_t entry = ((int64_t)wave * wave_size() + lane()) / lanes;
        hm_scalar sum = zero();
        for (int32_t i = lane() % lanes; i < count && entry < entries; i += lanes) sum = sum + parts[entry * count + i];
        sum = wave_sum(sum, 1, lanes);
        if (lane() % lanes || entry >= entries) return;

        hm_scalar *to = c.data + entry % c.rows + entry / c.rows * c.stride;
        *to = adds ? *to + sum : sum;
      });
}

/* Blocks among which to divide the rows, so that `tiles` times as many fill the device once. */
int32_t row_shares(int64_t chunks, int64_t tiles, int blocks_per_unit)
{
  const int64_t room = (int64_t)hm_device()->compute_units * blocks_per_unit / tiles;
  const int64_t shares = chunks < room ? chunks : room;
  return shares > 1 ? (int32_t)shares : 1;
}

/* A block takes 16 x 16 entries of C, and brings the 32 columns for them to shared memory a chunk of rows at a time.
   There each group of 16 threads takes 4 x 4 entries, and each thread of it every 16th row. */
constexpr int tile = 16, patch = 4, group = 16;
constexpr int chunk = HM_COMPLEX ? 64 : 128; /* 32 kB in double precision, which leaves room for two blocks on AMD */
constexpr int inner_blocks_per_unit = 2;
static_assert((tile / patch) * (tile / patch) * group == default_block, "each patch needs one group");

struct Inner {
  hm_panel x, y;
  hm_scalar *parts;
  int32_t x_tiles, tiles, shares;
  bool conjugated;
};

HM_DEVICE void load_chunk(const hm_panel &from, int64_t first_row, int32_t first_column, bool conjugated,
                          hm_scalar (&to)[tile][chunk])
{
  constexpr int columns_at_once = default_block / chunk, loads = tile / columns_at_once;
  const int i = thread_in_block() % chunk, first = thread_in_block() / chunk;
  hm_scalar entry[loads];

  HM_UNROLL for (int e = 0; e < loads; e++)
  {
    const int32_t j = first_column + first + e * columns_at_once;
    entry[e] = first_row + i < from.rows && j < from.columns ? from.data[first_row + i + j * from.stride] : zero();
  }
  HM_UNROLL for (int e = 0; e < loads; e++) to[first + e * columns_at_once][i] =
      conjugated ? conjugate(entry[e]) : entry[e];
}

__global__ void __launch_bounds__(default_block) inner(Inner p)
{
  __shared__ hm_scalar x[tile][chunk], y[tile][chunk];
  const int32_t my_tile = (int32_t)(blockIdx.x % p.tiles), share = (int32_t)(blockIdx.x / p.tiles);
  const int32_t first_x = my_tile % p.x_tiles * tile, first_y = my_tile / p.x_tiles * tile;
  const int member = thread_in_block() % group, my_patch = thread_in_block() / group;
  const int my_x = my_patch % (tile / patch) * patch, my_y = my_patch / (tile / patch) * patch;
  const bool has_patch = first_x + my_x < p.x.columns && first_y + my_y < p.y.columns;
  hm_scalar sum[patch * patch] = {};

  for (int64_t row = (int64_t)share * chunk; row < p.x.rows; row += (int64_t)p.shares * chunk) {
    __syncthreads();
    load_chunk(p.x, row, first_x, p.conjugated, x);
    load_chunk(p.y, row, first_y, false, y);
    __syncthreads();

    HM_ROLLED for (int i = member; i < chunk && has_patch; i += group)
    {
      HM_UNROLL for (int e = 0; e < patch * patch; e++) sum[e] =
          sum[e] + x[my_x + e % patch][i] * y[my_y + e / patch][i];
    }
  }

  if (!ballot(has_patch)) return;
  HM_UNROLL for (int e = 0; e < patch * patch; e++)
  {
    const hm_scalar total = wave_sum(sum[e], 1, group);
    const int64_t i = first_x + my_x + e % patch, j = first_y + my_y + e / patch;
    if (!member && i < p.x.columns && j < p.y.columns) p.parts[(i + j * p.x.columns) * p.shares + share] = total;
  }
}

template <int Capacity>
struct Factors {
  hm_scalar of[Capacity];
};

/* For k columns it moves k + 2 of them, where the two steps apart move 2k + 3. Each wavefront leaves its own parts. */
template <int Capacity>
__global__ void __launch_bounds__(default_block)
    combine_and_dots(hm_panel x, Factors<Capacity> factors, hm_scalar *y, hm_scalar *parts)
{
  const int64_t threads = (int64_t)gridDim.x * default_block, waves = threads / wave_size();
  hm_scalar sum[Capacity] = {}, square = zero();

  for (int64_t i = thread_in_grid(); i < x.rows; i += threads) {
    hm_scalar entry[Capacity], updated = y[i];
    HM_UNROLL for (int j = 0; j < Capacity; j++) entry[j] = j < x.columns ? x.data[i + j * x.stride] : zero();
    HM_UNROLL for (int j = 0; j < Capacity; j++) updated = updated + factors.of[j] * entry[j];
    y[i] = updated;

    HM_UNROLL for (int j = 0; j < Capacity; j++) sum[j] = sum[j] + conjugate(entry[j]) * updated;
    square = square + from_real(magnitude_squared(updated));
  }

  parts += thread_in_grid() / wave_size();
  HM_UNROLL for (int j = 0; j < Capacity; j++)
  {
    if (j >= x.columns) continue;
    const hm_scalar total = wave_sum(sum[j], 1, wave_size());
    if (!lane()) parts[j * waves] = total;
  }
  square = wave_sum(square, 1, wave_size());
  if (!lane()) parts[x.columns * waves] = square;
}

template <int Capacity>
hm_status run_fused(hm_panel x, const hm_scalar *factors, hm_scalar *y, hm_scalar *result)
{
  const int32_t blocks = row_shares(pieces(x.rows, default_block), 1, HM_MOST_FUSED_COLUMNS / Capacity);
  const int32_t waves = blocks * (default_block / hm_device()->wavefront);
  Factors<Capacity> by_value = {};
  hm_scalar *parts;
  hm_panel sums;
  HM_ARENA(arena);
  HM_TRY(hm_panel_temporary(&arena, x.columns + 1, 1, &sums));
  HM_TRY(HM_TEMPORARY(&arena, sums.rows * waves, &parts));

  for (int j = 0; j < x.columns; j++) by_value.of[j] = from_host(factors + j);
  HM_TRY(launch("Gram-Schmidt", {blocks}, combine_and_dots<Capacity>, x, by_value, y, parts));
  HM_TRY(add_parts(parts, waves, false, sums));
  return hm_panel_download(result, sums.rows, sums);
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_panel_inner(hm_panel x, bool conjugate, hm_panel y, bool adds, hm_panel c)
{
  Inner p = {x, y, nullptr, (int32_t)pieces(x.columns, tile), 0, 0, conjugate};
  HM_ARENA(arena);
  if (!x.columns || !y.columns) return HM_OK;

  p.tiles = p.x_tiles * (int32_t)pieces(y.columns, tile);
  p.shares = row_shares(pieces(x.rows, chunk), p.tiles, inner_blocks_per_unit);
  HM_TRY(HM_TEMPORARY(&arena, (int64_t)x.columns * y.columns * p.shares, &p.parts));
  HM_TRY(launch("inner products", {(int64_t)p.tiles * p.shares}, inner, p));
  return add_parts(p.parts, p.shares, adds, c);
}

hm_status hm_panel_combine_and_dots(hm_panel x, const hm_scalar *factors, hm_scalar *y, hm_scalar *result)
{
  constexpr int half = HM_MOST_FUSED_COLUMNS / 2;
  return (x.columns <= half ? run_fused<half> : run_fused<2 * half>)(x, factors, y, result);
}
