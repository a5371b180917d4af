/* A wavefront per slice of a ragged layout. */
#include "sell_ragged.hpp"
#include "sell_segment.hpp"

namespace hm
{
namespace
{
constexpr int ragged_columns_in_flight = sizeof(hm_scalar) > 8 ? 4 : 5;

template <int Encoding>
HM_DEVICE hm_scalar ragged_dot(RaggedRow r, const hm_scalar *x)
{
  hm_scalar sum = zero();
  HM_ROLLED for (int k = 0; k < r.width; k += ragged_columns_in_flight)
  {
    hm_scalar a[ragged_columns_in_flight];
    int32_t j[ragged_columns_in_flight];
    HM_UNROLL for (int u = 0; u < ragged_columns_in_flight; u++)
    {
      const unsigned place = r.next(k + u);
      j[u] = k + u < r.length ? r.column<Encoding>(k + u, place) : -1;
      a[u] = k + u < r.length ? load_once(r.values + place) : zero();
    }
    sum = add_products(sum, a, j, x);
  }
  return sum;
}

template <int Height>
HM_STREAMING_KERNEL void spmv_ragged(hm_sell a, hm_multiply m, unsigned first_block)
{
  if (blockIdx.x < first_block) return multiply_segment(a, m);
  const unsigned slot = (blockIdx.x - first_block) * blockDim.x + threadIdx.x;
  if (slot / Height >= (unsigned)a.slice_count) return;
  const int length = load_once(a.lengths + slot);
  const hm_slice slice = a.slices[slot / Height];
  const SliceRow r(a, Height, slot / Height, lane());
  const hm_scalar addend = r.row >= 0 ? addend_of(m, r.row) : zero();
  hm_scalar sum;
  switch (slice.shape & HM_SHAPE_ENCODING) {
  case HM_DIAGONALS: sum = encoded_dot<Height, HM_DIAGONALS>(r, m.x, 0, 1, r.width); break;
  case HM_OFFSETS: sum = ragged_dot<HM_OFFSETS>(RaggedRow(a, slice, length), m.x); break;
  default: sum = ragged_dot<HM_FULL>(RaggedRow(a, slice, length), m.x);
  }
  if (r.row >= 0) store_row(m, r.row, addend, sum);
}
} // namespace
} // namespace hm

hm_status hm_spmv_ragged(const hm_sell *a, const hm_multiply *m, int block_threads)
{
  using namespace hm;
  const unsigned first_block = segment_blocks(*a, block_threads);
  const Grid grid{first_block + pieces((int64_t)a->slice_count * a->height, block_threads), block_threads};
  return launch("ragged SpMV", grid, a->height == 64 ? spmv_ragged<64> : spmv_ragged<32>, *a, *m, first_block);
}
