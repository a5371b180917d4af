/* The hipSPARSE calls in use. They reject what a real library rejects or gets wrong, such as empty matrices. */
#include "device/vendor_scalar.h"
#include "emulator.hpp"

#include <complex>
#include <type_traits>

struct hm_emu_handle {
  hipStream_t stream;
};

struct hm_emu_sparse {
  int64_t rows, columns;
  const int32_t *start, *column;
  const void *value;
  void *preprocessed_into;
};

struct hm_emu_dense {
  int64_t rows, columns, stride;
  void *value;
};

namespace
{
using namespace hm::emu;
using Number = std::conditional_t<HM_COMPLEX, std::complex<hm_real>, hm_real>;
constexpr size_t buffer_bytes = 64;

hipsparseStatus_t accept_if(bool valid) { return valid ? HIPSPARSE_STATUS_SUCCESS : HIPSPARSE_STATUS_INVALID_VALUE; }

template <class Descriptor>
hipsparseStatus_t destroy(Descriptor *descriptor)
{
  delete descriptor;
  live_objects--;
  return HIPSPARSE_STATUS_SUCCESS;
}

template <class Descriptor>
hipsparseStatus_t create_if(bool valid, const Descriptor &content, Descriptor **descriptor)
{
  if (valid) {
    *descriptor = new Descriptor(content);
    live_objects++;
  }
  return accept_if(valid);
}

bool on_device(const hm_emu_dense &d)
{
  return inside_one_block(d.value, (size_t)((d.columns - 1) * d.stride + d.rows) * sizeof(Number));
}

void multiply(Number alpha, const hm_emu_sparse &a, const Number *x, Number beta, Number *y)
{
  for (int64_t i = 0; i < a.rows; i++) {
    Number sum = 0;
    for (int32_t k = a.start[i]; k < a.start[i + 1]; k++)
      sum += static_cast<const Number *>(a.value)[k] * x[a.column[k]];
    y[i] = beta == Number(0) ? alpha * sum : alpha * sum + beta * y[i];
  }
}

hipsparseStatus_t queue_multiply(hipsparseHandle_t handle, const void *alpha, const hm_emu_sparse &a,
                                 const hm_emu_dense &x, const void *beta, const hm_emu_dense &y, const void *buffer)
{
  if (a.columns != x.rows || a.rows != y.rows || x.columns != y.columns || !on_device(x) || !on_device(y) ||
      !inside_one_block(buffer, buffer_bytes))
    return HIPSPARSE_STATUS_INVALID_VALUE;
  if (fault_strikes()) return HIPSPARSE_STATUS_EXECUTION_FAILED;
  enqueue(handle->stream, [=, alpha = *static_cast<const Number *>(alpha), beta = *static_cast<const Number *>(beta)] {
    for (int64_t j = 0; j < x.columns; j++)
      multiply(alpha, a, static_cast<Number *>(x.value) + j * x.stride, beta,
               static_cast<Number *>(y.value) + j * y.stride);
  });
  return HIPSPARSE_STATUS_SUCCESS;
}
} // namespace

/* The signatures are the vendor's, and the emulator has no use for some of their parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

hipsparseStatus_t hipsparseCreate(hipsparseHandle_t *handle) { return create_if(true, {nullptr}, handle); }
hipsparseStatus_t hipsparseDestroy(hipsparseHandle_t handle) { return destroy(handle); }
hipsparseStatus_t hipsparseDestroySpMat(hipsparseSpMatDescr_t matrix) { return destroy(matrix); }
hipsparseStatus_t hipsparseDestroyDnVec(hipsparseDnVecDescr_t vector) { return destroy(vector); }
hipsparseStatus_t hipsparseDestroyDnMat(hipsparseDnMatDescr_t matrix) { return destroy(matrix); }

hipsparseStatus_t hipsparseSetStream(hipsparseHandle_t handle, hipStream_t stream)
{
  handle->stream = stream;
  return HIPSPARSE_STATUS_SUCCESS;
}

hipsparseStatus_t hipsparseCreateCsr(hipsparseSpMatDescr_t *matrix, int64_t rows, int64_t columns, int64_t entries,
                                     void *start, void *column, void *value, int start_type, int column_type, int base,
                                     hipDataType type)
{
  const bool valid = rows > 0 && columns > 0 && entries > 0 && type == HM_VENDOR_SCALAR &&
                     inside_one_block(start, (size_t)(rows + 1) * sizeof(int32_t)) &&
                     inside_one_block(column, (size_t)entries * sizeof(int32_t)) &&
                     inside_one_block(value, (size_t)entries * sizeof(Number));
  return create_if(
      valid, {rows, columns, static_cast<int32_t *>(start), static_cast<int32_t *>(column), value, nullptr}, matrix);
}

hipsparseStatus_t hipsparseCreateDnVec(hipsparseDnVecDescr_t *vector, int64_t size, void *value, hipDataType type)
{
  return hipsparseCreateDnMat(vector, size, 1, size, value, type, HM_COLUMN_MAJOR);
}

hipsparseStatus_t hipsparseDnVecSetValues(hipsparseDnVecDescr_t vector, void *value)
{
  vector->value = value;
  return accept_if(value != nullptr);
}

hipsparseStatus_t hipsparseCreateDnMat(hipsparseDnMatDescr_t *matrix, int64_t rows, int64_t columns, int64_t stride,
                                       void *value, hipDataType type, int order)
{
  const bool valid = rows > 0 && columns > 0 && stride >= rows && value && type == HM_VENDOR_SCALAR;
  return create_if(valid, {rows, columns, stride, value}, matrix);
}

hipsparseStatus_t hipsparseSpMV_bufferSize(HM_EMU_SPMV_PARAMETERS, size_t *bytes)
{
  *bytes = buffer_bytes;
  return HIPSPARSE_STATUS_SUCCESS;
}

hipsparseStatus_t hipsparseSpMV_preprocess(HM_EMU_SPMV_PARAMETERS, void *buffer)
{
  matrix->preprocessed_into = buffer;
  return accept_if(inside_one_block(buffer, buffer_bytes));
}

hipsparseStatus_t hipsparseSpMV(HM_EMU_SPMV_PARAMETERS, void *buffer)
{
  if (matrix->preprocessed_into != buffer) return HIPSPARSE_STATUS_INVALID_VALUE;
  return queue_multiply(handle, alpha, *matrix, *x, beta, *y, buffer);
}

hipsparseStatus_t hipsparseSpMM_bufferSize(HM_EMU_SPMM_PARAMETERS, size_t *bytes)
{
  *bytes = buffer_bytes;
  return HIPSPARSE_STATUS_SUCCESS;
}

hipsparseStatus_t hipsparseSpMM_preprocess(HM_EMU_SPMM_PARAMETERS, void *buffer)
{
  matrix->preprocessed_into = buffer;
  return accept_if(inside_one_block(buffer, buffer_bytes));
}

hipsparseStatus_t hipsparseSpMM(HM_EMU_SPMM_PARAMETERS, void *buffer)
{
  if (algorithm == HIPSPARSE_SPMM_CSR_ALG2 && matrix->preprocessed_into != buffer)
    return HIPSPARSE_STATUS_INVALID_VALUE;
  return queue_multiply(handle, alpha, *matrix, *x, beta, *y, buffer);
}
