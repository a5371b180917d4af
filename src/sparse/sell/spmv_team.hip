/* Several threads per row, which take the slice's columns in turn. A team of (rows x threads per row) threads can be
   part of a wavefront, one wavefront per slice, or a whole block per slice. */
#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
/* Both are powers of two. A team has fewer rows than a slice only where it would not fit in a block. */
struct Team {
  int row_bits, share_bits;
};

template <class Values, int Height>
HM_STREAMING_KERNEL void spmv_team(EarlierWork earlier, hm_sell a, hm_multiply m, unsigned first_block, Team team)
{
  await(earlier);
  if (blockIdx.x < first_block) return multiply_segment<Values>(a, m);
  const int rows = 1 << team.row_bits, size = rows << team.share_bits;
  const unsigned thread = (blockIdx.x - first_block) * blockDim.x + threadIdx.x;
  const int member = (int)(thread & (unsigned)(size - 1)), share = member >> team.row_bits;
  const unsigned slot =
      (thread >> (team.row_bits + team.share_bits) << team.row_bits) + (unsigned)(member & (rows - 1));
  const unsigned height = height_of<Height>();
  const SliceRow r(a, (int)height, slot / height, (int)(slot % height));
  const bool stores = r.row >= 0 && share == 0;
  const hm_scalar addend = stores ? addend_of(m, r.row) : zero();

  hm_scalar sum = row_dot<Values, Height>(a, r, m.x, share, 1 << team.share_bits, r.width);
  sum = wave_sum(sum, rows, smaller(size, wave_size()));
  const int stride = larger(rows, wave_size());
  if (size > stride) {
    hm_scalar *sums = static_cast<hm_scalar *>(dynamic_shared()) + threadIdx.x;
    *sums = sum;
    __syncthreads();
    if (stores)
      for (int other = stride; other < size; other += stride) sum = sum + sums[other];
  }
  if (stores) store_row(m, r.row, addend, sum);
}
} // namespace
} // namespace hm

hm_status hm_spmv_team(const hm_sell *a, const hm_multiply *m, int block_threads, int threads_per_row)
{
  using namespace hm;
  const int rows = a->height * threads_per_row <= block_threads ? a->height : block_threads / threads_per_row;
  const Team team{__builtin_ctz((unsigned)rows), __builtin_ctz((unsigned)threads_per_row)};
  const unsigned first_block = segment_blocks(*a, block_threads);
  const bool spans_waves = rows * threads_per_row > hm_device()->wavefront;
  const Grid grid{first_block + pieces((int64_t)a->slice_count * a->height * threads_per_row, block_threads),
                  block_threads, spans_waves ? (size_t)block_threads * sizeof(hm_scalar) : 0};
  return with_values_and_height(*a, [&](auto values, auto height) {
    return launch_early("team-per-slice SpMV", grid, spmv_team<decltype(values), decltype(height)::value>, *a, *m,
                        first_block, team);
  });
}
