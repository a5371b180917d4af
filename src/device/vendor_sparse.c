/* Every call into hipSPARSE. */
#include "device/vendor_sparse.h"

#include "device/context.h"
#include "device/vendor_scalar.h"

#include <stdlib.h>

struct hm_vendor_spmv {
  hm_csr csr;
  hipsparseSpMVAlg_t algorithm;
  hipsparseSpMatDescr_t matrix;
  hipsparseDnVecDescr_t x, y;
  char *buffer;
  bool preprocessed;
};

static hipsparseHandle_t handle;
static hipStream_t handle_stream;

static hm_status check(hipsparseStatus_t status, const char *call)
{
  if (status == HIPSPARSE_STATUS_SUCCESS) return HM_OK;
  return hm_fail(HM_ERROR_DEVICE, "%s failed on the %s back end with status %d", call, HM_BACKEND_NAME, (int)status);
}
#define SPARSE(function, ...) HM_TRY(check(function(__VA_ARGS__), #function))

static hm_status prepare_handle(void)
{
  if (!handle) SPARSE(hipsparseCreate, &handle);
  if (handle_stream != hm_context.compute) SPARSE(hipsparseSetStream, handle, hm_context.compute);
  handle_stream = hm_context.compute;
  return HM_OK;
}

hm_status hm_sparse_stop(void)
{
  hipsparseHandle_t doomed = handle;
  handle = NULL;
  handle_stream = NULL;
  if (doomed) SPARSE(hipsparseDestroy, doomed);
  return HM_OK;
}

static hm_status describe(const hm_csr *csr, hipsparseSpMatDescr_t *matrix)
{
  SPARSE(hipsparseCreateCsr, matrix, csr->rows, csr->columns, csr->entries, csr->start, csr->column, csr->value,
         HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HM_VENDOR_SCALAR);
  return HM_OK;
}

hm_status hm_vendor_spmv_create(const hm_csr *csr, hm_vendor_algorithm algorithm, hm_vendor_spmv **spmv)
{
  static const hipsparseSpMVAlg_t algorithms[] = {HIPSPARSE_SPMV_ALG_DEFAULT, HIPSPARSE_SPMV_CSR_ALG1,
                                                  HIPSPARSE_SPMV_CSR_ALG2};
  HM_TRY(HM_HOST_NEW(1, spmv));
  (*spmv)->csr = *csr;
  (*spmv)->algorithm = algorithms[algorithm];
  return HM_OK;
}

hm_status hm_vendor_spmv_destroy(hm_vendor_spmv **spmv)
{
  if (!*spmv) return HM_OK;
  hm_vendor_spmv doomed = **spmv;
  free(*spmv);
  *spmv = NULL;
  if (doomed.matrix) SPARSE(hipsparseDestroySpMat, doomed.matrix);
  if (doomed.x) SPARSE(hipsparseDestroyDnVec, doomed.x);
  if (doomed.y) SPARSE(hipsparseDestroyDnVec, doomed.y);
  return hm_release(&doomed.buffer);
}

#define SPMV_ARGUMENTS(s, alpha, beta)                                                                                 \
  handle, HIPSPARSE_OPERATION_NON_TRANSPOSE, (alpha), (s)->matrix, (s)->x, (beta), (s)->y, HM_VENDOR_SCALAR,           \
      (s)->algorithm

/* The vendor wants real vectors for its analysis, so this waits for the first multiply. */
static hm_status preprocess(hm_vendor_spmv *s, const hm_scalar *alpha, const hm_scalar *x, const hm_scalar *beta,
                            hm_scalar *y)
{
  size_t bytes = 0;
  if (!s->matrix) HM_TRY(describe(&s->csr, &s->matrix));
  if (!s->x) SPARSE(hipsparseCreateDnVec, &s->x, s->csr.columns, (void *)x, HM_VENDOR_SCALAR);
  if (!s->y) SPARSE(hipsparseCreateDnVec, &s->y, s->csr.rows, y, HM_VENDOR_SCALAR);
  SPARSE(hipsparseSpMV_bufferSize, SPMV_ARGUMENTS(s, alpha, beta), &bytes);
  if (!s->buffer) HM_TRY(hm_alloc(bytes ? bytes : 1, &s->buffer)); /* rocSPARSE rejects a null buffer */
  SPARSE(hipsparseSpMV_preprocess, SPMV_ARGUMENTS(s, alpha, beta), s->buffer);
  s->preprocessed = true;
  return HM_OK;
}

hm_status hm_vendor_spmv_apply(hm_vendor_spmv *s, hm_real alpha, const hm_scalar *x, hm_real beta, hm_scalar *y)
{
  _Alignas(16) const hm_scalar a = alpha, b = beta;
  HM_TRY(prepare_handle());
  if (!s->preprocessed) HM_TRY(preprocess(s, &a, x, &b, y));
  SPARSE(hipsparseDnVecSetValues, s->x, (void *)x);
  SPARSE(hipsparseDnVecSetValues, s->y, y);
  SPARSE(hipsparseSpMV, SPMV_ARGUMENTS(s, &a, &b), s->buffer);
  hm_context.counters.launches++;
  return HM_OK;
}

typedef struct {
  hipsparseSpMatDescr_t matrix;
  hipsparseDnMatDescr_t x, y;
  char *buffer;
} spmm_state;

static hm_status spmm(spmm_state *s, const hm_csr *csr, hipsparseSpMMAlg_t algorithm, int32_t count, const hm_scalar *x,
                      hm_scalar *y)
{
  const hipsparseOperation_t plain = HIPSPARSE_OPERATION_NON_TRANSPOSE;
  _Alignas(16) const hm_scalar one = 1, zero = 0;
  size_t bytes = 0;
  HM_TRY(prepare_handle());
  HM_TRY(describe(csr, &s->matrix));
  SPARSE(hipsparseCreateDnMat, &s->x, csr->columns, count, csr->columns, (void *)x, HM_VENDOR_SCALAR, HM_COLUMN_MAJOR);
  SPARSE(hipsparseCreateDnMat, &s->y, csr->rows, count, csr->rows, y, HM_VENDOR_SCALAR, HM_COLUMN_MAJOR);
  SPARSE(hipsparseSpMM_bufferSize, handle, plain, plain, &one, s->matrix, s->x, &zero, s->y, HM_VENDOR_SCALAR,
         algorithm, &bytes);
  HM_TRY(hm_alloc(bytes ? bytes : 1, &s->buffer));
  /* Only this algorithm needs it, and for a single multiply it does not pay otherwise. */
  if (algorithm == HIPSPARSE_SPMM_CSR_ALG2)
    SPARSE(hipsparseSpMM_preprocess, handle, plain, plain, &one, s->matrix, s->x, &zero, s->y, HM_VENDOR_SCALAR,
           algorithm, s->buffer);
  /* Some versions scale the old Y by zero instead of overwriting it, which would keep a NaN. */
  HM_TRY(hm_set_bytes(y, 0, (size_t)csr->rows * (size_t)count * sizeof *y));
  SPARSE(hipsparseSpMM, handle, plain, plain, &one, s->matrix, s->x, &zero, s->y, HM_VENDOR_SCALAR, algorithm,
         s->buffer);
  hm_context.counters.launches++;
  return HM_OK;
}

hm_status hm_vendor_spmm(const hm_csr *csr, hm_vendor_algorithm algorithm, int32_t count, const hm_scalar *x,
                         hm_scalar *y)
{
  static const hipsparseSpMMAlg_t algorithms[] = {HIPSPARSE_SPMM_ALG_DEFAULT, HIPSPARSE_SPMM_CSR_ALG1,
                                                  HIPSPARSE_SPMM_CSR_ALG2};
  spmm_state s = {0};
  const hm_status status = spmm(&s, csr, algorithms[algorithm], count, x, y);
  if (s.matrix) SPARSE(hipsparseDestroySpMat, s.matrix);
  if (s.x) SPARSE(hipsparseDestroyDnMat, s.x);
  if (s.y) SPARSE(hipsparseDestroyDnMat, s.y);
  HM_TRY(hm_free(&s.buffer));
  return status;
}
