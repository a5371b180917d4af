/* A thread per row. With slices as high as the wavefront, this is also a wavefront per slice. */
#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
template <int Height>
HM_STREAMING_KERNEL void spmv_row(hm_sell a, hm_multiply m, unsigned first_block)
{
  if (blockIdx.x < first_block) return multiply_segment(a, m);
  const unsigned slot = (blockIdx.x - first_block) * blockDim.x + threadIdx.x;
  const SliceRow r(a, Height, slot / Height, (int)(slot % Height));
  if (r.row < 0) return;
  const hm_scalar addend = addend_of(m, r.row);
  store_row(m, r.row, addend, row_dot<Height>(r, m.x, 0, 1, r.width));
}
} // namespace
} // namespace hm

hm_status hm_spmv_row(const hm_sell *a, const hm_multiply *m, int block_threads)
{
  using namespace hm;
  const unsigned first_block = segment_blocks(*a, block_threads);
  const Grid grid{first_block + pieces((int64_t)a->slice_count * a->height, block_threads), block_threads};
  return with_height(a->height, [&](auto height) {
    return launch("thread-per-row SpMV", grid, spmv_row<decltype(height)::value>, *a, *m, first_block);
  });
}
