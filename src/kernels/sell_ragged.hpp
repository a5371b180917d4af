/* Reading a ragged slice, which a whole wavefront does together. */
#pragma once

#include "sell_slice.hpp"

namespace hm
{
HM_DEVICE int count_bits(uint32_t bits) { return (int)__popc(bits); }
HM_DEVICE int count_bits(uint64_t bits) { return (int)__popcll(bits); }

struct RaggedRow {
  hm_scalar *values;
  const uint32_t *index;
  uint32_t base;
  int width, length;
  unsigned passed = 0; /* entries in the slice columns so far */

  HM_DEVICE RaggedRow(const hm_sell &a, const hm_slice &slice, int row_length)
      : values(a.slice_values + (size_t)slice.first_column * wave_size()), index(a.index + slice.index),
        base((uint32_t)slice.row), width((int)(slice.shape >> HM_SHAPE_WIDTH_SHIFT)), length(row_length)
  {
    if (slice.shape & HM_SHAPE_MAPPED) index += HM_INDEX_WORDS(wave_size() / 2);
  }

  /* Every lane calls this for k = 0, 1, ... in turn. It gives the place of the lane's entry k, if it has one. */
  HM_DEVICE unsigned next(int k)
  {
    const auto present = ballot(k < length);
    using Mask = std::remove_const_t<decltype(present)>;
    const unsigned place = passed + (unsigned)count_bits((Mask)(present & ((Mask(1) << lane()) - 1)));
    passed += (unsigned)count_bits(present);
    return place;
  }

  template <int Encoding>
  HM_DEVICE int32_t column(int k, unsigned place) const
  {
    if constexpr (Encoding == HM_FULL) return load_once(reinterpret_cast<const int32_t *>(index) + place);
    else
      return (int32_t)(base + index[k] +
                       load_once(reinterpret_cast<const uint16_t *>(index + HM_INDEX_WORDS((unsigned)width)) + place));
  }
};
} // namespace hm
