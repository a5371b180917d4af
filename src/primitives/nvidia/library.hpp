/* The primitives in CUB. Called with no work space, each only says how many bytes it needs. */
#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

namespace hm::library
{
template <class Join>
hipError_t exclusive_scan(void *work, size_t &bytes, int32_t count, int32_t *numbers, Join join, hipStream_t stream)
{
  return cub::DeviceScan::ExclusiveScan(work, bytes, numbers, numbers, join, 0, count, stream);
}

template <class Key>
hipError_t sort_pairs(void *work, size_t &bytes, int32_t count, const Key *keys, const int32_t *values, int bits,
                      Key *sorted_keys, int32_t *sorted_values, hipStream_t stream)
{
  return cub::DeviceRadixSort::SortPairs(work, bytes, keys, sorted_keys, values, sorted_values, count, 0, bits, stream);
}

inline hipError_t select(void *work, size_t &bytes, int32_t count, const uint8_t *flags, int32_t *places,
                         int32_t *selected, hipStream_t stream)
{
  return cub::DeviceSelect::Flagged(work, bytes, thrust::counting_iterator<int32_t>(0), flags, places, selected, count,
                                    stream);
}
} // namespace hm::library
