/* Long rows: a wavefront per segment. The segments are the first blocks of every SpMV kernel, so that they need no
   launch of their own and the longest work starts first. */
#pragma once

#include "sparse/sell/slice.hpp"

namespace hm
{
template <int Encoding>
HM_DEVICE int32_t segment_column(const uint32_t *index, int length, int k)
{
  if constexpr (Encoding == HM_DIAGONALS) {
    return (int32_t)index[0] + k;
  } else if constexpr (Encoding == HM_OFFSETS) {
    const unsigned bases = HM_INDEX_WORDS(((unsigned)length + HM_SEGMENT_GROUP - 1) / HM_SEGMENT_GROUP);
    return (int32_t)index[(unsigned)k / HM_SEGMENT_GROUP] +
           load_once(reinterpret_cast<const uint16_t *>(index + bases) + k);
  } else {
    return load_once(reinterpret_cast<const int32_t *>(index) + k);
  }
}

/* A segment needs fewer registers for its indices than a slice does. */
constexpr int segment_loads_in_flight = sizeof(hm_scalar) > 8 ? 4 : 8;

HM_DEVICE hm_scalar segment_dot(const hm_sell &a, const hm_segment &s, const hm_scalar *x)
{
  const uint32_t *index = a.index + s.index;
  const hm_scalar *values = a.segment_values + s.value;
  const int n = s.length;
  const auto value = [&](int k) { return load_once(values + k); };
  if (s.encoding == HM_DIAGONALS)
    return sparse_dot<segment_loads_in_flight>(x, lane(), wave_size(), n, value,
                                               [&](int k) { return segment_column<HM_DIAGONALS>(index, n, k); });
  if (s.encoding == HM_OFFSETS)
    return sparse_dot<segment_loads_in_flight>(x, lane(), wave_size(), n, value,
                                               [&](int k) { return segment_column<HM_OFFSETS>(index, n, k); });
  return sparse_dot<segment_loads_in_flight>(x, lane(), wave_size(), n, value,
                                             [&](int k) { return segment_column<HM_FULL>(index, n, k); });
}

/* Whichever wavefront of a row finishes last adds up all its parts, always in the same order. */
HM_DEVICE void multiply_segment(const hm_sell &a, const hm_multiply &m)
{
  const int32_t number = (int32_t)blockIdx.x * waves_per_block() + wave_in_block();
  if (number >= a.segment_count) return;
  hm_scalar sum = wave_sum(segment_dot(a, a.segments[number], m.x), 1, wave_size());
  const hm_segment s = a.segments[number];
  if (s.parts > 1) {
    int arrivals = 0;
    if (lane() == 0) {
      store_fresh(a.partial + number, sum);
      __threadfence();
      arrivals = (int)atomicAdd(a.arrived + s.first_part, 1U) + 1;
    }
    if (wave_max(arrivals) < s.parts) return;
    __threadfence();
    sum = zero();
    for (int p = lane(); p < s.parts; p += wave_size()) sum = sum + load_fresh(a.partial + s.first_part + p);
    sum = wave_sum(sum, 1, wave_size());
    if (lane() == 0) a.arrived[s.first_part] = 0;
  }
  if (lane() == 0) store_row(m, s.row, addend_of(m, s.row), sum);
}

inline unsigned segment_blocks(const hm_sell &a, int block_threads)
{
  return (unsigned)pieces(a.segment_count, block_threads / hm_device()->wavefront);
}
} // namespace hm
