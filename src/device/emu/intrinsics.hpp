/* The emu back end, device side. Shared memory is thread-local storage, which the executor swaps with the block. */
#pragma once

#include "emulator.hpp"

#include <cmath>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names
#define __global__
#define __device__
#define __host__
#define __shared__ static thread_local
#define __forceinline__ inline
#define __launch_bounds__(...)
#define HM_STREAMING_KERNEL
#define threadIdx hm::emu::thread_index
#define blockIdx hm::emu::block_index
#define blockDim hm::emu::block_size
#define gridDim hm::emu::grid_size
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                                                   \
  hm::emu::launch(grid, block, shared, stream, hm::emu::bind(kernel, __VA_ARGS__))

inline void __syncthreads() { hm::emu::block_barrier(); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
// NOLINTEND(bugprone-reserved-identifier)

/* A fiber runs until it waits, so any step is atomic. */
template <class T>
T atomicCAS(T *address, T expected, T value)
{
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}
template <class T>
T atomicAdd(T *address, T value)
{
  return atomicCAS<T>(address, *address, *address + value);
}
template <class T>
T atomicOr(T *address, T value)
{
  return atomicCAS<T>(address, *address, *address | value);
}
template <class T>
T atomicXor(T *address, T value)
{
  return atomicCAS<T>(address, *address, *address ^ value);
}
template <class T>
T atomicMin(T *address, T value)
{
  return atomicCAS<T>(address, *address, value < *address ? value : *address);
}
template <class T>
T atomicMax(T *address, T value)
{
  return atomicCAS<T>(address, *address, value > *address ? value : *address);
}

namespace hm
{
namespace emu
{
template <class Kernel, class... Arguments>
auto bind(Kernel kernel, Arguments... arguments)
{
  return [=] { kernel(arguments...); };
}
} // namespace emu

template <class... Parameters>
hipError_t start_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, size_t shared_bytes,
                        bool /* early */, hipStream_t stream, Parameters... values)
{
  return emu::launch(blocks, threads, shared_bytes, stream, emu::bind(kernel, values...));
}

inline void wait_for_earlier_kernels() {}

using emu::ballot;
using emu::dynamic_shared;
using emu::wave_barrier;
using emu::wave_least;
inline int wave_size() { return emu::wavefront; }

template <class T>
T shuffle_xor(T value, int mask)
{
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = emu::exchange(bits, mask);
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T load_once(const T *address)
{
  return *address;
}
template <class T>
T load_fresh(const T *address)
{
  return *address;
}
template <class T>
void store_fresh(T *address, T value)
{
  *address = value;
}
inline void release_fence() {}
inline void acquire_fence() {}
inline void pause() { emu::yield(); }
} // namespace hm
