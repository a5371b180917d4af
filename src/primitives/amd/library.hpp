/* The primitives in rocPRIM. Called with no work space, each only says how many bytes it needs. */
#pragma once

#include <cstring>
#include <iostream> /* rocPRIM 5 uses it without including it */

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_select.hpp>
#include <rocprim/iterator/counting_iterator.hpp>

namespace hm::library
{
template <class Join>
hipError_t exclusive_scan(void *work, size_t &bytes, int32_t count, int32_t *numbers, Join join, hipStream_t stream)
{
  return rocprim::exclusive_scan(work, bytes, numbers, numbers, 0, (size_t)count, join, stream);
}

template <class Key>
hipError_t sort_pairs(void *work, size_t &bytes, int32_t count, const Key *keys, const int32_t *values, int bits,
                      Key *sorted_keys, int32_t *sorted_values, hipStream_t stream)
{
  return rocprim::radix_sort_pairs(work, bytes, keys, sorted_keys, values, sorted_values, (unsigned)count, 0,
                                   (unsigned)bits, stream);
}

inline hipError_t select(void *work, size_t &bytes, int32_t count, const uint8_t *flags, int32_t *places,
                         int32_t *selected, hipStream_t stream)
{
  return rocprim::select(work, bytes, rocprim::counting_iterator<int32_t>(0), flags, places, selected, (size_t)count,
                         stream);
}
} // namespace hm::library
