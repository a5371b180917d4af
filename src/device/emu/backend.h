/* The emu back end, host side: the part of HIP and hipSPARSE that hipmat uses, on the CPU.
   It stands in for hardware, so it is strict: device memory faults on host access and starts as NaN, and
   asynchronous work is held back until something waits for it. */
#pragma once

#include "host/scalar.h"

#define HM_BACKEND_NAME "emu"
#define HM_BACKEND_RUNS_ALONE 0
#define HM_BACKEND_RECYCLE(data, bytes, stream) hm_emu_poison(data, bytes, stream)
#define HM_PINNED_FLAGS 0U
#define HM_COLUMN_MAJOR 0

typedef enum { hipSuccess, hipErrorInvalidValue, hipErrorOutOfMemory, hipErrorNotReady, hipErrorUnknown } hipError_t;
typedef enum { hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice } hipMemcpyKind;
enum { hipStreamNonBlocking = 1, hipEventDisableTiming = 2 };
typedef struct hm_emu_stream *hipStream_t;
typedef struct hm_emu_event *hipEvent_t;
typedef struct {
  char name[256];
  int warpSize, multiProcessorCount, maxThreadsPerMultiProcessor, l2CacheSize;
} hipDeviceProp_t;

HM_API hipError_t hipGetLastError(void);
HM_API const char *hipGetErrorString(hipError_t error);
HM_API hipError_t hipGetDeviceCount(int *count);
HM_API hipError_t hipGetDevice(int *ordinal);
HM_API hipError_t hipRuntimeGetVersion(int *version);
HM_API hipError_t hipDriverGetVersion(int *version);
HM_API hipError_t hipSetDevice(int ordinal);
HM_API hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int ordinal);
HM_API hipError_t hipDeviceSynchronize(void);
HM_API hipError_t hipStreamCreate(hipStream_t *stream);
HM_API hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
HM_API hipError_t hipStreamDestroy(hipStream_t stream);
HM_API hipError_t hipStreamSynchronize(hipStream_t stream);
HM_API hipError_t hipStreamQuery(hipStream_t stream);
HM_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags);
HM_API hipError_t hipEventCreate(hipEvent_t *event);
HM_API hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);
HM_API hipError_t hipEventDestroy(hipEvent_t event);
HM_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);
HM_API hipError_t hipEventSynchronize(hipEvent_t event);
HM_API hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);
HM_API hipError_t hipMalloc(void **pointer, size_t bytes);
HM_API hipError_t hipFree(void *pointer);
HM_API hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags);
HM_API hipError_t hipHostFree(void *pointer);
HM_API hipError_t hipMemGetInfo(size_t *available, size_t *total);
HM_API hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind);
HM_API hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream);
HM_API hipError_t hipMemsetAsync(void *to, int byte, size_t bytes, hipStream_t stream);

typedef enum { HIP_R_32F, HIP_R_64F, HIP_C_32F, HIP_C_64F } hipDataType;
typedef enum {
  HIPSPARSE_STATUS_SUCCESS,
  HIPSPARSE_STATUS_INVALID_VALUE,
  HIPSPARSE_STATUS_EXECUTION_FAILED
} hipsparseStatus_t;
typedef enum { HIPSPARSE_OPERATION_NON_TRANSPOSE } hipsparseOperation_t;
typedef enum { HIPSPARSE_SPMV_ALG_DEFAULT, HIPSPARSE_SPMV_CSR_ALG1, HIPSPARSE_SPMV_CSR_ALG2 } hipsparseSpMVAlg_t;
typedef enum { HIPSPARSE_SPMM_ALG_DEFAULT, HIPSPARSE_SPMM_CSR_ALG1, HIPSPARSE_SPMM_CSR_ALG2 } hipsparseSpMMAlg_t;
enum { HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO };
typedef struct hm_emu_handle *hipsparseHandle_t;
typedef struct hm_emu_sparse *hipsparseSpMatDescr_t;
typedef struct hm_emu_dense *hipsparseDnVecDescr_t, *hipsparseDnMatDescr_t;

HM_API hipsparseStatus_t hipsparseCreate(hipsparseHandle_t *handle);
HM_API hipsparseStatus_t hipsparseDestroy(hipsparseHandle_t handle);
HM_API hipsparseStatus_t hipsparseSetStream(hipsparseHandle_t handle, hipStream_t stream);
HM_API hipsparseStatus_t hipsparseCreateCsr(hipsparseSpMatDescr_t *matrix, int64_t rows, int64_t columns,
                                            int64_t entries, void *start, void *column, void *value, int start_type,
                                            int column_type, int base, hipDataType type);
HM_API hipsparseStatus_t hipsparseDestroySpMat(hipsparseSpMatDescr_t matrix);
HM_API hipsparseStatus_t hipsparseCreateDnVec(hipsparseDnVecDescr_t *vector, int64_t size, void *value,
                                              hipDataType type);
HM_API hipsparseStatus_t hipsparseDnVecSetValues(hipsparseDnVecDescr_t vector, void *value);
HM_API hipsparseStatus_t hipsparseDestroyDnVec(hipsparseDnVecDescr_t vector);
HM_API hipsparseStatus_t hipsparseCreateDnMat(hipsparseDnMatDescr_t *matrix, int64_t rows, int64_t columns,
                                              int64_t stride, void *value, hipDataType type, int order);
HM_API hipsparseStatus_t hipsparseDestroyDnMat(hipsparseDnMatDescr_t matrix);

#define HM_EMU_SPMV_PARAMETERS                                                                                         \
  hipsparseHandle_t handle, hipsparseOperation_t operation, const void *alpha, hipsparseSpMatDescr_t matrix,           \
      hipsparseDnVecDescr_t x, const void *beta, hipsparseDnVecDescr_t y, hipDataType type,                            \
      hipsparseSpMVAlg_t algorithm
#define HM_EMU_SPMM_PARAMETERS                                                                                         \
  hipsparseHandle_t handle, hipsparseOperation_t operation, hipsparseOperation_t x_operation, const void *alpha,       \
      hipsparseSpMatDescr_t matrix, hipsparseDnMatDescr_t x, const void *beta, hipsparseDnMatDescr_t y,                \
      hipDataType type, hipsparseSpMMAlg_t algorithm
HM_API hipsparseStatus_t hipsparseSpMV_bufferSize(HM_EMU_SPMV_PARAMETERS, size_t *bytes);
HM_API hipsparseStatus_t hipsparseSpMV_preprocess(HM_EMU_SPMV_PARAMETERS, void *buffer);
HM_API hipsparseStatus_t hipsparseSpMV(HM_EMU_SPMV_PARAMETERS, void *buffer);
HM_API hipsparseStatus_t hipsparseSpMM_bufferSize(HM_EMU_SPMM_PARAMETERS, size_t *bytes);
HM_API hipsparseStatus_t hipsparseSpMM_preprocess(HM_EMU_SPMM_PARAMETERS, void *buffer);
HM_API hipsparseStatus_t hipsparseSpMM(HM_EMU_SPMM_PARAMETERS, void *buffer);

HM_API void hm_emu_set_wavefront(int lanes);
HM_API void hm_emu_set_seed(unsigned seed);
/* Fills a reused block with NaN, like a new one. */
HM_API void hm_emu_poison(void *data, size_t bytes, hipStream_t stream);

/* Fault injection: lets `calls` allocations, copies and launches pass, and fails the next. Negative for none.
   Returns whether the fault set before has struck. */
HM_API int hm_emu_fail_after(long calls);
/* Limits the device's memory; zero lifts the limit. */
HM_API void hm_emu_limit_memory(size_t bytes);
/* Device and pinned blocks, streams and events that exist now. */
HM_API long hm_emu_live_objects(void);
