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

/* A kernel whose first parameter is this may be started while the one before it still runs, which hides the launch's
   latency. Each thread must pass it to await() before it touches memory. No pointer among that kernel's parameters may
   be __restrict__, or the compiler could load through it sooner. */
enum class EarlierWork : int {};
HM_DEVICE void await(EarlierWork) { wait_for_earlier_kernels(); }

template <bool Early, class... Parameters, class... Arguments>
hm_status checked_launch(const char *name, Grid grid, void (*kernel)(Parameters...), Arguments... arguments)
{
  if (!grid.blocks) return HM_OK;
  /* AMD's runtime counts a grid's threads in 32 bits. */
  if (grid.blocks * grid.threads > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The %s kernel would need more than 2^32 threads; use more ranks", name);

  /* Not hipGetLastError(), which in CUDA and from ROCm 7 also gives errors that other code has long since handled. */
  const hipError_t result =
      start_kernel(kernel, (unsigned)grid.blocks, (unsigned)grid.threads, grid.shared_bytes, Early,
                   static_cast<hipStream_t>(hm_compute_stream()), static_cast<Parameters>(arguments)...);
  return hm_check_launch(result, name);
}

template <class... Parameters, class... Arguments>
hm_status launch(const char *name, Grid grid, void (*kernel)(Parameters...), Arguments... arguments)
{
  return checked_launch<false>(name, grid, kernel, arguments...);
}

template <class... Parameters, class... Arguments>
hm_status launch_early(const char *name, Grid grid, void (*kernel)(EarlierWork, Parameters...), Arguments... arguments)
{
  return checked_launch<true>(name, grid, kernel, EarlierWork{}, arguments...);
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

HM_DEVICE int wave_max(int value) { return -wave_least(-value); }

/* Over each group of `span` neighbouring lanes: the sum of `value`, and in `before` that of the lower lanes. */
HM_DEVICE int group_sum(int value, int span, int *before)
{
  *before = 0;
  for (int mask = 1; mask < span; mask *= 2) {
    const int other = shuffle_xor(value, mask);
    *before += lane() & mask ? other : 0;
    value += other;
  }
  return value;
}

template <class Body>
__global__ void each_thread(int64_t count, Body body)
{
  if (thread_in_grid() < count) body((int32_t)thread_in_grid());
}

template <class Body>
__global__ void each_wave(int64_t count, Body body)
{
  for (int64_t i = thread_in_grid() / wave_size(); i < count; i += (int64_t)gridDim.x * waves_per_block())
    body((int32_t)i);
}

/* Calls body(i) for i from 0 to count - 1, each on a thread of its own. Write it as HM_LAMBDA(int32_t i) {...}. */
#define HM_LAMBDA [=] __device__
template <class Body>
hm_status for_each(const char *name, int64_t count, Body body)
{
  return launch(name, threads_for(count), each_thread<Body>, count, body);
}

/* The same, but all lanes of a wavefront make each call. */
template <class Body>
hm_status for_each_by_wave(const char *name, int64_t count, Body body)
{
  constexpr int64_t most_waves = 1 << 24; /* so that the threads can be counted in 32 bits */
  return launch(name, waves_for(count < most_waves ? count : most_waves), each_wave<Body>, count, body);
}

/* The least power of two, up to the wavefront, that gives a lane to each of `work` things. */
inline int lanes_for(double work)
{
  int lanes = 1;
  while (lanes < hm_device()->wavefront && lanes < work) lanes *= 2;
  return lanes;
}

/* The bits that numbers below `limit` need. */
inline int bits_below(int64_t limit) { return limit > 1 ? 64 - __builtin_clzll((uint64_t)limit - 1) : 1; }

/* The first position in [begin, end) whose entry is not below `key`. */
template <class Key>
HM_DEVICE int32_t lower_bound(const Key *sorted, int32_t begin, int32_t end, Key key)
{
  while (begin < end) {
    const int32_t middle = begin + (end - begin) / 2;
    if (sorted[middle] < key) begin = middle + 1;
    else end = middle;
  }
  return begin;
}

/* The range that holds `place`, of the `count` that begin at start[0], start[1] and so on. */
HM_DEVICE int32_t range_holding(const int32_t *start, int32_t count, int32_t place)
{
  return lower_bound(start, 0, count, place + 1) - 1;
}

/* The next number from a counter that starts with all bits set. Work is handed out in this way where it waits for
   earlier work: whatever holds a lower number is then sure to be running, which a lower blockIdx is not. The counter
   guards no data, so a relaxed atomic will do. Every thread of the block must call it. */
HM_DEVICE unsigned next_turn(unsigned *counter)
{
  __shared__ unsigned turn;
  __syncthreads();
  if (threadIdx.x == 0) turn = atomicAdd(counter, 1U) + 1U;
  __syncthreads();
  return turn;
}
} // namespace hm
