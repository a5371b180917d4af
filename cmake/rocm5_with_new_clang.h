/* Forced into scripts/check-kernel-resources: what ROCm 5's headers expect and a recent clang no longer gives. */
#pragma once

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX9__) || !defined(__HIP_DEVICE_COMPILE__)
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#endif

#include <hip/hip_runtime.h>

#if HIP_VERSION_MAJOR < 6
#define HM_FENCE(order, scope)                                                                                         \
  if ((order) == __memory_order_acquire) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope);                              \
  else if ((order) == __memory_order_release) __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope);                         \
  else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope)

/* Left undefined it would be a call, with a stack. It keeps its scope, or every __syncthreads() would write L2 back. */
extern "C" __device__ __attribute__((always_inline)) void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope)
{
  if (scope == __memory_scope_work_group) {
    HM_FENCE(order, "workgroup");
  } else if (scope == __memory_scope_device) {
    HM_FENCE(order, "agent");
  } else {
    HM_FENCE(order, "");
  }
}
#endif
