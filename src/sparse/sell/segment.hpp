/* Long rows: a wavefront per segment. The segments are the first blocks of every SpMV kernel, so that they need no
   launch of their own and the longest work starts first. */
#pragma once

#include "device/pending.hpp"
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

HM_DEVICE int32_t any_segment_column(const hm_sell &a, const hm_segment &s, int k)
{
  const uint32_t *index = a.index + s.index;
  if (s.encoding == HM_DIAGONALS) return segment_column<HM_DIAGONALS>(index, s.length, k);
  return s.encoding == HM_OFFSETS ? segment_column<HM_OFFSETS>(index, s.length, k)
                                  : segment_column<HM_FULL>(index, s.length, k);
}

/* A segment needs fewer registers for its indices than a slice does. */
constexpr int segment_loads_in_flight = sizeof(hm_scalar) > 8 ? 4 : 8;

template <class Values, int Encoding>
HM_DEVICE hm_scalar encoded_segment_dot(const hm_sell &a, const hm_segment &s, const hm_scalar *x)
{
  const uint32_t *index = a.index + s.index;
  return sparse_dot<Values, segment_loads_in_flight>(
      a, a.first_segment_value + s.value, 1, x, lane(), wave_size(), s.length,
      [&](int k) { return segment_column<Encoding>(index, s.length, k); });
}

template <class Values>
HM_DEVICE hm_scalar segment_dot(const hm_sell &a, hm_segment s, const hm_scalar *x)
{
  if (s.encoding == HM_DIAGONALS) return encoded_segment_dot<Values, HM_DIAGONALS>(a, s, x);
  if (s.encoding == HM_OFFSETS) return encoded_segment_dot<Values, HM_OFFSETS>(a, s, x);
  return encoded_segment_dot<Values, HM_FULL>(a, s, x);
}

/* Memory order: a part is its own flag, so relaxed atomics at the device's scope are enough. Its writer has counted
   itself, so the store is on its way and the wait is short. The reset need only be seen by the next launch. */
HM_DEVICE hm_scalar take_part(hm_scalar *part)
{
  hm_scalar value = load_fresh(part);
  while (pending(value)) {
    pause();
    value = load_fresh(part);
  }
  make_pending(part);
  return value;
}

/* Whichever wavefront of a row finishes last adds up all its parts, always in the same order. */
template <class Values>
HM_DEVICE void multiply_segment(const hm_sell &a, const hm_multiply &m)
{
  const int32_t number = (int32_t)blockIdx.x * waves_per_block() + wave_in_block();
  if (number >= a.segment_count) return;
  hm_scalar sum = wave_sum(segment_dot<Values>(a, a.segments[number], m.x), 1, wave_size());
  const hm_segment s = a.segments[number];
  if (s.parts > 1) {
    int arrivals = 0;
    if (lane() == 0) {
      store_fresh(a.partial + number, never_pending(sum));
      arrivals = (int)atomicAdd(a.arrived + s.first_part, 1U) + 1;
    }
    if (wave_max(arrivals) < s.parts) return;

    sum = zero();
    for (int p = lane(); p < s.parts; p += wave_size()) sum = sum + take_part(a.partial + s.first_part + p);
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
