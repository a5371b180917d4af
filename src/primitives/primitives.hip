#include "primitives/primitives.h"

#include "device/arena.h"
#include "device/context.h"
#include "device/grid.hpp"
#include "primitives/numbering.h"

#if HM_BACKEND_AMD
#include "primitives/amd/library.hpp"
#elif HM_BACKEND_NVIDIA
#include "primitives/nvidia/library.hpp"
#else
#include "primitives/emu/library.hpp"
#endif

namespace hm
{
namespace
{
/* A sum that has reached the limit stays there, so it cannot wrap around unseen. */
struct SaturatingSum {
  __host__ __device__ int32_t operator()(int32_t a, int32_t b) const
  {
    const uint32_t sum = (uint32_t)a + (uint32_t)b;
    return sum < INT32_MAX ? (int32_t)sum : INT32_MAX;
  }
};

template <class Primitive>
hm_status with_work_space(const char *name, Primitive primitive)
{
  HM_ARENA(arena);
  const auto stream = static_cast<hipStream_t>(hm_compute_stream());
  size_t bytes = 0;
  char *work;

  (void)hipGetLastError(); /* the vendors' libraries would take an older error for one of their launches */
  HM_HIP(primitive(nullptr, bytes, stream), name);
  HM_TRY(HM_TEMPORARY(&arena, bytes ? bytes : 1, &work));
  HM_HIP(primitive(work, bytes, stream), name);
  hm_context.counters.launches++;
  return HM_OK;
}

template <class Key>
hm_status sort(int32_t count, const Key *keys, int bits, Key *sorted, int32_t *order)
{
  HM_ARENA(arena);
  int32_t *places;
  if (!count) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, count, &places));
  HM_TRY(hm_number_places(count, places));
  return with_work_space("Launching the sort", [&](void *work, size_t &bytes, hipStream_t stream) {
    return library::sort_pairs(work, bytes, count, keys, places, bits, sorted, order, stream);
  });
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_counts_to_offsets(int32_t count, int32_t *numbers, int32_t *total)
{
  HM_TRY(hm_set_bytes(numbers + count, 0, sizeof *numbers));
  HM_TRY(with_work_space("Launching the scan", [&](void *work, size_t &bytes, hipStream_t stream) {
    return library::exclusive_scan(work, bytes, count + 1, numbers, SaturatingSum(), stream);
  }));
  if (!total) return HM_OK;

  HM_TRY(hm_download(total, numbers + count, sizeof *total));
  if (*total < INT32_MAX) return HM_OK;
  return hm_fail(HM_ERROR_TOO_LARGE,
                 "A result is past the 2^31 entries that one rank's 32-bit device indices can address; use more ranks");
}

hm_status hm_sort(int32_t count, const int32_t *keys, int bits, int32_t *sorted, int32_t *order)
{
  return sort(count, reinterpret_cast<const uint32_t *>(keys), bits, reinterpret_cast<uint32_t *>(sorted), order);
}

hm_status hm_sort_wide(int32_t count, const uint64_t *keys, int bits, uint64_t *sorted, int32_t *order)
{
  return sort(count, keys, bits, sorted, order);
}

hm_status hm_select(int32_t count, const uint8_t *flags, int32_t *places, int32_t *selected)
{
  HM_ARENA(arena);
  int32_t *on_device;
  *selected = 0;
  if (!count) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, 1, &on_device));
  HM_TRY(with_work_space("Launching the selection", [&](void *work, size_t &bytes, hipStream_t stream) {
    return library::select(work, bytes, count, flags, places, on_device, stream);
  }));
  return hm_download(selected, on_device, sizeof *selected);
}
