/* For the files that call the vendor's libraries: checked calls, and the stream. */
#pragma once

/* CUDA 13 deprecates bsrmv, which is the only block multiply that hipSPARSE has. */
#define DISABLE_CUSPARSE_DEPRECATED
#include "backend.h"

#if HM_BACKEND_NVIDIA
#define hipsparseMatDescr_t cusparseMatDescr_t
#define hipsparseCreateMatDescr cusparseCreateMatDescr
#define hipsparseDestroyMatDescr cusparseDestroyMatDescr
#define hipsparseSbsrmv cusparseSbsrmv
#define hipsparseDbsrmv cusparseDbsrmv
#define hipsparseCbsrmv cusparseCbsrmv
#define hipsparseZbsrmv cusparseZbsrmv
#define HIPSPARSE_DIRECTION_ROW CUSPARSE_DIRECTION_ROW
#endif

#define Runtime(call)                                                                                                  \
  do {                                                                                                                 \
    const hipError_t status = (call);                                                                                  \
    PetscCheck(status == hipSuccess, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s: %s", #call, hipGetErrorString(status));      \
  } while (0)
#define Sparse(function, ...)                                                                                          \
  do {                                                                                                                 \
    const hipsparseStatus_t status = function(__VA_ARGS__);                                                            \
    PetscCheck(status == HIPSPARSE_STATUS_SUCCESS, PETSC_COMM_SELF, PETSC_ERR_GPU, "%s failed with status %d",         \
               #function, (int)status);                                                                                \
  } while (0)

hipStream_t VendorStream(void);
