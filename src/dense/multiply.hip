/* A panel times a small matrix. A thread takes one row and a few columns of the result, so X is read once for each
   sixteen of them, and blocks on the same rows run together and share it in the cache. */
#include "dense/panel.h"
#include "device/grid.hpp"

#include <utility>

namespace hm
{
namespace
{
constexpr int narrow = 4, wide = 16; /* columns of the result for a thread */
constexpr int depth = 32;            /* rows of Q in shared memory */
constexpr int in_flight = HM_COMPLEX ? 4 : 8;

struct Product {
  hm_panel x, y;
  const hm_scalar *q;
  int64_t q_row_step, q_column_step;
  hm_scalar alpha, beta;
  int32_t tiles;
};

/* Zeros stand for what lies outside Q. */
template <int Width>
HM_DEVICE void load_factors(const Product &p, int32_t first_row, int32_t first_column, hm_scalar (&part)[depth][Width])
{
  __syncthreads();
  for (int e = thread_in_block(); e < depth * Width; e += default_block) {
    const int32_t k = first_row + e / Width, j = first_column + e % Width;
    const bool inside = k < p.x.columns && j < p.y.columns;
    part[e / Width][e % Width] = inside ? p.q[k * p.q_row_step + j * p.q_column_step] : zero();
  }
  __syncthreads();
}

/* A thread has read all of its row before it writes. */
template <int Width>
__global__ void __launch_bounds__(default_block) multiply(Product p)
{
  alignas(16) __shared__ hm_scalar part[depth][Width];
  const int32_t first_column = (int32_t)(blockIdx.x % p.tiles) * Width;
  const int64_t row = (int64_t)(blockIdx.x / p.tiles) * default_block + threadIdx.x;
  const bool has_row = row < p.x.rows;
  hm_scalar sum[Width] = {};

  for (int32_t first = 0; first < p.x.columns; first += depth) {
    load_factors<Width>(p, first, first_column, part);
    const int count = has_row ? smaller(depth, p.x.columns - first) : 0;

    HM_ROLLED for (int k = 0; k < count; k += in_flight)
    {
      hm_scalar entry[in_flight];
      HM_UNROLL for (int e = 0; e < in_flight; e++) entry[e] =
          k + e < count ? p.x.data[row + (first + k + e) * p.x.stride] : zero();
      HM_UNROLL for (int e = 0; e < in_flight; e++)
      {
        HM_UNROLL for (int j = 0; j < Width; j++) sum[j] = sum[j] + entry[e] * part[k + e][j];
      }
    }
  }

  HM_UNROLL for (int j = 0; j < Width; j++)
  {
    if (!has_row || first_column + j >= p.y.columns) continue;
    hm_scalar *to = p.y.data + row + (first_column + j) * p.y.stride;
    *to = p.beta == zero() ? scaled(p.alpha, sum[j]) : scaled(p.alpha, sum[j]) + scaled(p.beta, *to);
  }
}

template <int Width>
hm_status run(Product p)
{
  p.tiles = (int32_t)pieces(p.y.columns, Width);
  return launch("dense product", {pieces(p.y.rows, default_block) * p.tiles}, multiply<Width>, p);
}

/* Whether Y starts at one of the columns of X. */
bool starts_in(hm_panel y, hm_panel x)
{
  const uintptr_t distance = (uintptr_t)y.data - (uintptr_t)x.data, step = (uintptr_t)x.stride * sizeof *x.data;
  return distance % step == 0 && distance / step < (uintptr_t)x.columns;
}

hm_panel rows_of(hm_panel x, int64_t first, int64_t count) { return {x.data + first, count, x.stride, x.columns}; }

/* Several threads take each row, so the result waits elsewhere until they have all read it. */
hm_status run_in_place(const Product &whole)
{
  constexpr int64_t most_entries = 1 << 24; /* far more than a launch costs, far less than a basis */
  const int64_t step = pieces(most_entries, whole.y.columns);
  hm_panel result;
  HM_ARENA(arena);
  HM_TRY(hm_panel_temporary(&arena, step < whole.y.rows ? step : whole.y.rows, whole.y.columns, &result));

  for (int64_t first = 0; first < whole.y.rows; first += step) {
    const int64_t count = step < whole.y.rows - first ? step : whole.y.rows - first;
    Product part = whole;
    part.x = rows_of(whole.x, first, count);
    part.y = rows_of(result, 0, count);
    HM_TRY(run<wide>(part));
    HM_TRY(hm_panel_copy(part.y, rows_of(whole.y, first, count)));
  }
  return HM_OK;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_panel_multiply(const hm_scalar *alpha, hm_panel x, hm_panel q, bool transposed, const hm_scalar *beta,
                            hm_panel y)
{
  Product p = {x, y, q.data, 1, q.stride, from_host(alpha), from_host(beta), 0};
  if (transposed) std::swap(p.q_row_step, p.q_column_step);

  if (!y.rows || y.columns <= narrow) return run<narrow>(p);
  return y.columns > wide && starts_in(y, x) ? run_in_place(p) : run<wide>(p);
}
