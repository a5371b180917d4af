/* A thread per row. With slices as high as the wavefront, this is also a wavefront per slice. */
#include "sparse/sell/segment.hpp"

#include "device/arena.h"

namespace hm
{
namespace
{
template <class Values, int Height>
HM_STREAMING_KERNEL void spmv_row(EarlierWork earlier, hm_sell a, hm_multiply m, unsigned first_block,
                                  hm_scalar *dot_parts)
{
  await(earlier);
  if (blockIdx.x < first_block) return multiply_segment<Values>(a, m);
  const unsigned slot = (blockIdx.x - first_block) * blockDim.x + threadIdx.x, height = height_of<Height>();
  const SliceRow r(a, (int)height, slot / height, (int)(slot % height));
  hm_scalar term = zero();
  if (r.row >= 0) {
    const hm_scalar addend = addend_of(m, r.row);
    const hm_scalar y = store_row(m, r.row, addend, row_dot<Values, Height>(a, r, m.x, 0, 1, r.width));
    if (dot_parts) term = conjugate(m.x[r.row]) * y;
  }
  if (dot_parts) store_block_sum(term, dot_parts + blockIdx.x);
}
} // namespace
} // namespace hm

hm_status hm_spmv_row(const hm_sell *a, const hm_multiply *m, int block_threads)
{
  using namespace hm;
  HM_ARENA(arena);
  const unsigned first_block = segment_blocks(*a, block_threads);
  const Grid grid{first_block + pieces((int64_t)a->slice_count * a->height, block_threads), block_threads};
  hm_scalar *parts = nullptr;
  if (m->dot) HM_TRY(HM_TEMPORARY(&arena, grid.blocks, &parts));

  HM_TRY(with_values_and_height(*a, [&](auto values, auto height) {
    return launch_early("thread-per-row SpMV", grid, spmv_row<decltype(values), decltype(height)::value>, *a, *m,
                        first_block, parts);
  }));
  return m->dot ? hm_sum_parts(grid.blocks, parts, m->dot) : HM_OK;
}
