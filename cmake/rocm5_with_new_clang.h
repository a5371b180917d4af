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
/* Left undefined it would be a call, with a stack. The strongest fence serves for every order and scope. */
extern "C" __device__ __attribute__((always_inline)) void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order,
                                                                                   __memory_scope)
{
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
#endif
