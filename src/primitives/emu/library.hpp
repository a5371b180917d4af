/* The primitives in the standard library, queued like kernels. Like the vendors', they ask for a work space. */
#pragma once

#include "emulator.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace hm::library
{
inline hipError_t queue(const void *work, size_t &bytes, hipStream_t stream, std::function<void()> primitive)
{
  bytes = 1;
  if (!work) return hipSuccess;
  if (emu::fault_strikes()) return emu::fail(hipErrorUnknown);

  emu::enqueue(stream, std::move(primitive));
  return hipSuccess;
}

template <class Join>
hipError_t exclusive_scan(void *work, size_t &bytes, int32_t count, int32_t *numbers, Join join, hipStream_t stream)
{
  return queue(work, bytes, stream, [=] { std::exclusive_scan(numbers, numbers + count, numbers, 0, join); });
}

template <class Key>
hipError_t sort_pairs(void *work, size_t &bytes, int32_t count, const Key *keys, const int32_t *values, int bits,
                      Key *sorted_keys, int32_t *sorted_values, hipStream_t stream)
{
  return queue(work, bytes, stream, [=] {
    std::vector<std::pair<Key, int32_t>> pairs((size_t)count);
    for (int32_t i = 0; i < count; i++) {
      if (keys[i] >> (bits - 1) > 1) emu::die("a sort key has more bits than were declared");
      pairs[i] = {keys[i], values[i]};
    }

    std::stable_sort(pairs.begin(), pairs.end(), [](const auto &a, const auto &b) { return a.first < b.first; });
    for (int32_t i = 0; i < count; i++) std::tie(sorted_keys[i], sorted_values[i]) = pairs[i];
  });
}

inline hipError_t select(void *work, size_t &bytes, int32_t count, const uint8_t *flags, int32_t *places,
                         int32_t *selected, hipStream_t stream)
{
  return queue(work, bytes, stream, [=] {
    *selected = 0;
    for (int32_t i = 0; i < count; i++)
      if (flags[i]) places[(*selected)++] = i;
  });
}
} // namespace hm::library
