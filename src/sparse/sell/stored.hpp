/* Reading a layout's values, for each way in which they can be stored. */
#pragma once

#include "device/grid.hpp"
#include "sparse/sell/sell.h"

#include <type_traits>

namespace hm
{
struct FullValues {
  using Stored = hm_scalar;
  HM_DEVICE static Stored nothing() { return {}; }
  HM_DEVICE static Stored load(const Stored *address) { return load_once(address); }
  HM_DEVICE static hm_scalar decode(const hm_sell &, Stored value) { return value; }
};

struct CodedValues {
  using Stored = uint8_t;
  HM_DEVICE static Stored nothing() { return HM_NO_CODE; } /* the one code that is sure to stand for zero */
  HM_DEVICE static Stored load(const Stored *address) { return load_once(address); }
  HM_DEVICE static hm_scalar decode(const hm_sell &a, Stored code) { return a.dictionary[code]; }
};

struct SingleValues {
#if HM_COMPLEX
  struct alignas(8) Stored {
    float re, im;
  };
  HM_DEVICE static Stored round(hm_scalar value) { return {(float)value.re, (float)value.im}; }
  HM_DEVICE static Stored load(const Stored *address) { return {load_once(&address->re), load_once(&address->im)}; }
  HM_DEVICE static hm_scalar decode(const hm_sell &, Stored value) { return {value.re, value.im}; }
#else
  using Stored = float;
  HM_DEVICE static Stored round(hm_scalar value) { return (float)value; }
  HM_DEVICE static Stored load(const Stored *address) { return load_once(address); }
  HM_DEVICE static hm_scalar decode(const hm_sell &, Stored value) { return value; }
#endif
  HM_DEVICE static Stored nothing() { return {}; }
};

template <class Values>
HM_DEVICE const typename Values::Stored *values_from(const hm_sell &a, size_t first)
{
  return static_cast<const typename Values::Stored *>(a.values) + first;
}

/* Calls `action` with the reader of the layout's values. */
template <class Action>
hm_status with_values(const hm_sell &a, Action action)
{
  if (a.storage == HM_CODES) return action(CodedValues());
  return a.storage == HM_SINGLES ? action(SingleValues()) : action(FullValues());
}

/* A height of zero stands for the wavefront's. */
template <int Height>
HM_DEVICE int height_of()
{
  return Height ? Height : wave_size();
}

/* Calls `action` with the height as a compile-time constant. */
template <int Height = HM_MAX_HEIGHT, class Action>
hm_status with_height(int height, Action action)
{
  if constexpr (Height > 1) {
    if (height < Height) return with_height<Height / 2>(height, action);
  }
  return action(std::integral_constant<int, Height>());
}

/* Calls `action` with both. Only slices as high as the wavefront have their values stored in another way than in full.
 */
template <class Action>
hm_status with_values_and_height(const hm_sell &a, Action action)
{
  if (a.height == hm_device()->wavefront)
    return with_values(a, [&](auto values) { return action(values, std::integral_constant<int, 0>()); });
  return with_height(a.height, [&](auto height) { return action(FullValues(), height); });
}
} // namespace hm
