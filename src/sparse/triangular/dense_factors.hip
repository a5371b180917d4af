/* Substitution with a thread for each row, a panel of columns at a time. An explicit inverse would be quicker still,
   but loses every digit where the matrix is singular to rounding, as that of a Neumann problem is. */
#include "device/grid.hpp"
#include "sparse/triangular/dense_factors.h"

namespace hm
{
namespace
{
/* A thread holds two panels in registers, which limits both. A panel's rows lie in one wavefront. */
constexpr int most_rows = 512, panel = HM_COMPLEX ? 8 : 16;

/* The array is stored by columns. Read from its end, U is a lower triangle too. */
struct Triangle {
  const hm_scalar *corner;
  int rows, direction;

  HM_DEVICE void load(int first, int row, hm_scalar *a) const
  {
    HM_UNROLL for (int u = 0; u < panel; u++) a[u] =
        row < rows && first + u <= row ? corner[(int64_t)direction * ((first + u) * rows + row)] : zero();
  }
};

/* The zeros that the sparse factors lack must not spread an Inf or NaN. */
HM_DEVICE hm_scalar eliminated(hm_scalar value, hm_scalar a, hm_scalar x)
{
  return a == zero() ? value : value - a * x;
}

/* Every thread of the block must call it, with its row's right side. All of `solved` can be read when it returns. */
HM_DEVICE void substitute(const Triangle &t, bool unit, hm_scalar value, hm_scalar *solved)
{
  const int row = thread_in_block();
  hm_scalar a[panel], next[panel];
  t.load(0, row, next);

  for (int first = 0; first < t.rows; first += panel) {
    HM_UNROLL for (int u = 0; u < panel; u++) a[u] = next[u];
    t.load(first + panel, row, next);

    const bool inside = row < first + panel;
    if (wave_in_block() == first / wave_size()) {
      HM_UNROLL for (int u = 0; u < panel; u++)
      {
        if (row == first + u) solved[row] = unit ? value : a[u] * value;
        wave_barrier();
        if (inside && row > first + u) value = eliminated(value, a[u], solved[first + u]);
      }
    }
    __syncthreads();
    if (inside) continue;
    HM_UNROLL for (int u = 0; u < panel; u++) value = eliminated(value, a[u], solved[first + u]);
  }
}

__global__ void __launch_bounds__(most_rows)
    solve_dense(EarlierWork earlier, int rows, const hm_scalar *dense, const int32_t *row_order,
                const int32_t *column_order, const hm_scalar *b, hm_scalar *x)
{
  await(earlier);
  __shared__ hm_scalar lower[most_rows], upper[most_rows];
  const int row = thread_in_block(), mirrored = rows - 1 - row;
  const bool active = row < rows;
  const int from = active && row_order ? row_order[row] : row;
  const int to = active && column_order ? column_order[mirrored] : mirrored;

  substitute({dense, rows, 1}, true, active ? b[from] : zero(), lower);
  substitute({dense + (int64_t)rows * rows - 1, rows, -1}, false, active ? lower[mirrored] : zero(), upper);
  if (active) x[to] = upper[row];
}
} // namespace
} // namespace hm

using namespace hm;

/* A panel takes about as long as a level. */
bool hm_dense_factors_pay(int32_t rows, int32_t levels)
{
  return rows && rows <= most_rows && pieces(rows, panel) <= levels;
}

hm_status hm_dense_factors_load(const hm_csr *factors, hm_scalar *dense)
{
  const hm_csr a = *factors;
  HM_TRY(hm_set_bytes(dense, 0, (size_t)a.rows * (size_t)a.rows * sizeof *dense));
  return for_each(
      "dense factors", a.entries,
      HM_LAMBDA(int32_t p) { dense[a.column[p] * a.rows + range_holding(a.start, a.rows, p)] = a.value[p]; });
}

hm_status hm_dense_factors_solve(int32_t rows, const hm_scalar *dense, const int32_t *row_order,
                                 const int32_t *column_order, const hm_scalar *b, hm_scalar *x)
{
  const int wavefront = hm_device()->wavefront, threads = (int)pieces(rows, wavefront) * wavefront;
  return launch_early("dense triangular solves", {1, threads}, solve_dense, rows, dense, row_order, column_order, b, x);
}
