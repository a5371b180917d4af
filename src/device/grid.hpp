/* Launching, a thread's place in the grid, and the steps that a wavefront takes together. */
#pragma once

#include "device/arithmetic.hpp"
#include "device/device.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define HM_UNROLL _Pragma("unroll")
#define HM_ROLLED _Pragma("unroll 1")
#else
#define HM_UNROLL
#define HM_ROLLED
#endif

namespace hm
{
constexpr int default_block = 256;

struct Grid {
  int64_t blocks;
  int threads = default_block;
  size_t shared_bytes = 0;
};

inline int64_t pieces(int64_t total, int64_t piece) { return (total + piece - 1) / piece; }
inline Grid threads_for(int64_t count) { return {pieces(count, default_block)}; }
inline Grid waves_for(int64_t count) { return threads_for(count * hm_device()->wavefront); }

template <class... Parameters, class... Arguments>
hm_status launch(const char *name, Grid grid, void (*kernel)(Parameters...), Arguments... arguments)
{
  if (!grid.blocks) return HM_OK;
  /* AMD's runtime counts a grid's threads in 32 bits. */
  if (grid.blocks * grid.threads > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The %s kernel would need more than 2^32 threads; use more ranks", name);
  hipLaunchKernelGGL(kernel, (unsigned)grid.blocks, (unsigned)grid.threads, grid.shared_bytes,
                     static_cast<hipStream_t>(hm_compute_stream()), static_cast<Parameters>(arguments)...);
  return hm_check_launch(name);
}

HM_DEVICE int thread_in_block() { return (int)threadIdx.x; }
HM_DEVICE int64_t thread_in_grid() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }
HM_DEVICE int lane() { return thread_in_block() & (wave_size() - 1); }
HM_DEVICE int wave_in_block() { return thread_in_block() / wave_size(); }
HM_DEVICE int waves_per_block() { return (int)blockDim.x / wave_size(); }

HM_DEVICE hm_scalar partner(hm_scalar value, int mask)
{
  return each_part(value, [mask](hm_real part) { return shuffle_xor(part, mask); });
}

/* Every lane of the wavefront must call these. Each gets the result over the lanes whose numbers differ from its own
   only in the bits from `stride` up to, but without, `span`. */
HM_DEVICE hm_scalar wave_sum(hm_scalar value, int stride, int span)
{
  for (int mask = stride; mask < span; mask *= 2) value = value + partner(value, mask);
  return value;
}

HM_DEVICE int wave_min(int value, int span)
{
  for (int mask = 1; mask < span; mask *= 2) value = smaller(value, shuffle_xor(value, mask));
  return value;
}

HM_DEVICE int wave_max(int value) { return -wave_min(-value, wave_size()); }

/* The first position in [begin, end) whose entry is not below `key`. */
HM_DEVICE int32_t lower_bound(const int32_t *sorted, int32_t begin, int32_t end, int32_t key)
{
  while (begin < end) {
    const int32_t middle = begin + (end - begin) / 2;
    if (sorted[middle] < key) begin = middle + 1;
    else end = middle;
  }
  return begin;
}

/* The next number from a counter that starts with all bits set. Work is handed out in this way where it waits for
   earlier work: whatever holds a lower number is then sure to be running. Every thread of the block must call it. */
HM_DEVICE unsigned next_turn(unsigned *counter)
{
  __shared__ unsigned turn;
  __syncthreads();
  if (threadIdx.x == 0) turn = atomicAdd(counter, 1U) + 1U;
  __syncthreads();
  return turn;
}
} // namespace hm
