/* The amd back end, host side: the HIP runtime and hipSPARSE as they are. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <hipsparse/hipsparse.h>

#define HM_BACKEND_NAME "amd"
#define HM_BACKEND_RUNS_ALONE 1
#define HM_BACKEND_RECYCLE(data, bytes, stream) ((void)0)
/* Coherent, so that the host sees what a kernel writes while the kernel is still running. */
#define HM_PINNED_FLAGS (hipHostMallocMapped | hipHostMallocCoherent)

#if HIP_VERSION >= 50700000
#define HM_COLUMN_MAJOR HIPSPARSE_ORDER_COL
#else
#define HM_COLUMN_MAJOR HIPSPARSE_ORDER_COLUMN
#endif
