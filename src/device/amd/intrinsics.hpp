/* The amd back end, device side. */
#pragma once

#include <hip/hip_runtime.h>

/* For the SpMV kernels: any block size, and few enough registers for many wavefronts in flight. */
#define HM_STREAMING_KERNEL __global__ __launch_bounds__(1024)

namespace hm
{
template <class... Parameters>
hipError_t start_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, size_t shared_bytes,
                        bool /* early */, hipStream_t stream, Parameters... values)
{
  void *addresses[] = {&values...};
  return hipLaunchKernel(reinterpret_cast<const void *>(kernel), dim3(blocks), dim3(threads), addresses, shared_bytes,
                         stream);
}

/* HIP starts no kernel early. */
__device__ inline void wait_for_earlier_kernels() {}

/* GFX9 (CDNA) has 64 lanes; RDNA compiles for 32. */
__device__ constexpr int wave_size()
{
#if defined(__GFX9__) || defined(__gfx900__) || defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
  return 64;
#else
  return 32;
#endif
}

template <class T>
__device__ inline T shuffle_xor(T value, int mask)
{
  return __shfl_xor(value, mask);
}

__device__ inline uint64_t ballot(bool condition) { return __ballot(condition); }

__device__ inline int wave_least(int value)
{
  for (int mask = 1; mask < wave_size(); mask *= 2) value = min(value, shuffle_xor(value, mask));
  return value;
}

/* Lanes run in step, so only the compiler and the memory order need telling. */
__device__ inline void wave_barrier()
{
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <class T>
__device__ inline T load_once(const T *address)
{
  return __builtin_nontemporal_load(address);
}

template <class T>
__device__ inline T load_fresh(const T *address)
{
  return __hip_atomic_load(address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
__device__ inline void store_fresh(T *address, T value)
{
  __hip_atomic_store(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* The two halves of __threadfence(). A release writes the cache back and an acquire invalidates it; on gfx942 and
   gfx950 that is the whole L2 of a die, so neither belongs in a loop. */
__device__ inline void release_fence() { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"); }
__device__ inline void acquire_fence() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); }

__device__ inline void pause() { __builtin_amdgcn_s_sleep(1); }

__device__ inline void *dynamic_shared()
{
  extern __shared__ double2 shared_words[];
  return shared_words;
}
} // namespace hm
