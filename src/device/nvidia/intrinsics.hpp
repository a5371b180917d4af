/* The nvidia back end, device side. */
#pragma once

#include "backend.h"

#include <cstdint>
#include <cuda_runtime.h>

#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                                                   \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

/* For the SpMV kernels: any block size, and few enough registers for many wavefronts in flight. */
#if CUDART_VERSION >= 12040 && !HM_COMPLEX
#define HM_STREAMING_KERNEL __global__ __maxnreg__(48)
#else
#define HM_STREAMING_KERNEL __global__ __launch_bounds__(1024)
#endif

namespace hm
{
/* Code for an architecture before Hopper cannot wait, also where the driver translates it for a later card. */
#ifdef __CUDA_ARCH_LIST__
constexpr int architectures[] = {__CUDA_ARCH_LIST__}; /* ascending */
constexpr bool can_start_early = architectures[0] >= 900;
#else
constexpr bool can_start_early = false;
#endif

template <class... Parameters>
hipError_t start_kernel(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, size_t shared_bytes,
                        bool early, hipStream_t stream, Parameters... values)
{
  void *addresses[] = {&values...};
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;

  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), shared_bytes,
                                  stream,       &overlap,      early && can_start_early};
  return cudaLaunchKernelExC(&config, reinterpret_cast<const void *>(kernel), addresses);
}

/* Waits until the kernels before this one have ended and their stores can be seen, and then lets the next one start. */
__device__ inline void wait_for_earlier_kernels()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ constexpr int wave_size() { return 32; }
template <class T>
__device__ inline T shuffle_xor(T value, int mask)
{
  return __shfl_xor_sync(~0U, value, mask);
}
__device__ inline uint64_t ballot(bool condition) { return __ballot_sync(~0U, condition); }

__device__ inline int wave_least(int value)
{
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(~0U, value);
#else
  for (int mask = 1; mask < wave_size(); mask *= 2) value = min(value, shuffle_xor(value, mask));
  return value;
#endif
}

__device__ inline void wave_barrier() { __syncwarp(); }
template <class T>
__device__ inline T load_once(const T *address)
{
  return __ldcs(address);
}
template <class T>
__device__ inline T load_fresh(const T *address)
{
  return *static_cast<const volatile T *>(address);
}
template <class T>
__device__ inline void store_fresh(T *address, T value)
{
  *static_cast<volatile T *>(address) = value;
}

/* L2 serves the whole device here, so a full fence costs about as much as either half. */
__device__ inline void release_fence() { __threadfence(); }
__device__ inline void acquire_fence() { __threadfence(); }

__device__ inline void pause() {}

__device__ inline void *dynamic_shared()
{
  extern __shared__ double2 shared_words[];
  return shared_words;
}
} // namespace hm
