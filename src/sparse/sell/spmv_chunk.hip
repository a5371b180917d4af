/* Equal chunks of stored entries, a wavefront each, whatever the slices' widths. A slice that lies inside one chunk
   is finished there. The others leave their parts in `carry`, and a second kernel adds them in order. */
#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
/* A chunk has two places: for the slice that began before it, and for the one that begins in it and goes on. */
HM_DEVICE hm_scalar *carry_of(const hm_chunks &chunks, int height, int64_t chunk, bool begins_here)
{
  return chunks.carry + (2 * chunk + begins_here) * height;
}

HM_DEVICE int32_t slice_holding(const hm_sell &a, int64_t column)
{
  int32_t low = 0, high = a.slice_count - 1;
  while (low < high) {
    const int32_t middle = high - (high - low) / 2;
    if (a.slices[middle].first_column <= column) low = middle;
    else high = middle - 1;
  }
  return low;
}

template <int Height>
HM_DEVICE void multiply_chunk(const hm_sell &a, const hm_multiply &m, const hm_chunks &chunks, int64_t chunk)
{
  const int64_t begin = chunk * chunks.columns, end = begin + chunks.columns;
  const int rows = smaller(Height, wave_size()), share = lane() / rows;
  for (int32_t s = slice_holding(a, begin); s < a.slice_count && a.slices[s].first_column < end; s++) {
    const int64_t first = a.slices[s].first_column, width = a.slices[s].shape >> HM_SHAPE_WIDTH_SHIFT;
    const int from = (int)(larger(begin, first) - first), to = (int)smaller(end - first, width);
    for (int place = lane() % rows; width && place < Height; place += rows) {
      const SliceRow r(a, Height, s, place);
      const hm_scalar part =
          row_dot<FullValues, Height>(a, r, m.x, from + share, wave_size() / rows, smaller(to, r.width));
      const hm_scalar sum = wave_sum(part, rows, wave_size());
      if (r.row < 0 || share) continue;
      if (to - from == width) store_row(m, r.row, addend_of(m, r.row), sum);
      else carry_of(chunks, Height, chunk, from == 0)[place] = sum;
    }
  }
}

template <int Height>
__global__ void __launch_bounds__(1024) spmv_chunk(hm_sell a, hm_multiply m, unsigned first_block, hm_chunks chunks)
{
  if (blockIdx.x < first_block) return multiply_segment<FullValues>(a, m);
  const int64_t first = (int64_t)(blockIdx.x - first_block) * chunks.per_block;
  const int64_t end = smaller<int64_t>(first + chunks.per_block, chunks.count);
  for (int64_t chunk = first + wave_in_block(); chunk < end; chunk += waves_per_block())
    multiply_chunk<Height>(a, m, chunks, chunk);
}

__global__ void spmv_chunk_carries(hm_sell a, hm_multiply m, hm_chunks chunks)
{
  const int64_t slice = thread_in_grid() / a.height;
  const SliceRow r(a, a.height, slice, (int)(thread_in_grid() % a.height));
  if (r.row < 0) return;
  hm_scalar sum = zero();
  if (r.width) {
    const int64_t column = a.slices[slice].first_column;
    const int64_t first = column / chunks.columns, last = (column + r.width - 1) / chunks.columns;
    if (first == last) return;
    for (int64_t chunk = first; chunk <= last; chunk++)
      sum = sum + carry_of(chunks, a.height, chunk, chunk == first)[r.place];
  }
  store_row(m, r.row, addend_of(m, r.row), sum);
}
} // namespace
} // namespace hm

hm_status hm_spmv_chunk(const hm_sell *a, const hm_multiply *m, int block_threads, const hm_chunks *chunks)
{
  using namespace hm;
  const unsigned first_block = segment_blocks(*a, block_threads);
  const Grid grid{first_block + pieces(chunks->count, chunks->per_block), block_threads};
  HM_TRY(with_height(a->height, [&](auto height) {
    return launch("equal-chunks SpMV", grid, spmv_chunk<decltype(height)::value>, *a, *m, first_block, *chunks);
  }));
  return launch("equal-chunks carry", threads_for((int64_t)a->slice_count * a->height), spmv_chunk_carries, *a, *m,
                *chunks);
}
