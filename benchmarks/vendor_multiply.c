#include "vendor_multiply.h"

#include "device/vendor_scalar.h"
#include "packing.h"
#include "vendor_calls.h"

const char *const vendor_kernel_names[VENDOR_KERNELS] = {"vendor CSR_ALG1",    "vendor CSR_ALG2", "vendor SELL",
                                                         "vendor SELL sorted", "vendor BSR",      "vendor bsrmv"};

PETSC_UNUSED static const char not_in_library[] = "this version of the vendor's library has none";
static _Alignas(16) const PetscScalar one = 1, zero = 0;

struct VendorMatrix {
  const Csr *csr;
  int block_size;
  bool uneven;   /* slices of the rows as they come have padding worth saving */
  Packed packed; /* the sizes and the order of rows of the last form other than CSR */
  void *start, *column, *value, *x, *y, *buffer;
  hipsparseHandle_t handle;
  hipsparseSpMatDescr_t matrix;
  hipsparseDnVecDescr_t x_vector, y_vector;
  hipsparseSpMVAlg_t algorithm;
};

static PetscErrorCode Upload(const void *host, size_t bytes, void **device)
{
  PetscFunctionBeginUser;
  Runtime(hipMalloc(device, bytes + 1));
  if (bytes) Runtime(hipMemcpy(*device, host, bytes, hipMemcpyHostToDevice));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The vendor gets 32-bit indices in every build, as they are its faster ones. */
static PetscErrorCode UploadIndices(const hm_index *host, size_t count, void **device)
{
  int32_t *narrow;
  PetscFunctionBeginUser;
  if (!HM_INDEX64) PetscFunctionReturn(Upload(host, count * sizeof *host, device));
  PetscCall(PetscMalloc1(count, &narrow));
  for (size_t k = 0; k < count; k++) narrow[k] = (int32_t)host[k];
  PetscCall(Upload(narrow, count * sizeof *narrow, device));
  PetscCall(PetscFree(narrow));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Release(void **device)
{
  PetscFunctionBeginUser;
  if (*device) Runtime(hipFree(*device));
  *device = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseArrays(VendorMatrix *m)
{
  PetscFunctionBeginUser;
  PetscCall(Release(&m->start));
  PetscCall(Release(&m->column));
  PetscCall(Release(&m->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeCsr(VendorMatrix *m, VendorKernel kernel, VendorResult *result)
{
  const Csr *a = m->csr;
  const size_t entries = (size_t)csr_entries(a);
  PetscFunctionBeginUser;
  if (!m->start) PetscCall(UploadIndices(a->start, (size_t)a->rows + 1, &m->start));
  if (!m->column) PetscCall(UploadIndices(a->column, entries, &m->column));
  if (!m->value) PetscCall(Upload(a->value, entries * sizeof *a->value, &m->value));
  Sparse(hipsparseCreateCsr, &m->matrix, a->rows, a->columns, csr_entries(a), m->start, m->column, m->value,
         HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HM_VENDOR_SCALAR);
  m->algorithm = kernel == VENDOR_CSR_ALG1 ? HIPSPARSE_SPMV_CSR_ALG1 : HIPSPARSE_SPMV_CSR_ALG2;
  result->stored_bytes = csr_device_bytes(a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireMemory(bool enough)
{
  PetscFunctionBeginUser;
  PetscCheck(enough, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the vendor's format");
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if !HM_BACKEND_EMU
static double PackedBytes(const Packed *p)
{
  return (double)p->values * sizeof *p->value + (double)(p->indices + p->lines) * sizeof *p->column;
}

static PetscErrorCode UploadPacked(VendorMatrix *m)
{
  const Packed *p = &m->packed;
  PetscFunctionBeginUser;
  PetscCall(Upload(p->start, ((size_t)p->lines + 1) * sizeof *p->start, &m->start));
  PetscCall(Upload(p->column, (size_t)p->indices * sizeof *p->column, &m->column));
  PetscCall(Upload(p->value, (size_t)p->values * sizeof *p->value, &m->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

#if HM_BACKEND_NVIDIA ? CUSPARSE_VERSION >= 12100 : HIPSPARSE_HAS_SELL
/* A large matrix that padding makes this many times larger cannot win, and is slow even to build. */
enum { MOST_PADDING = 3, LARGE = 1 << 24 };

static PetscErrorCode DescribeSell(VendorMatrix *m, bool sorted, VendorResult *result)
{
  const Csr *a = m->csr;
  Packed *p = &m->packed;
  size_t available, total;
  PetscFunctionBeginUser;
  PetscCall(ReleaseArrays(m));
  PetscCall(RequireMemory(plan_slices(a, sorted, p)));
  result->stored_bytes = PackedBytes(p);
  Runtime(hipMemGetInfo(&available, &total));
  if (p->values > INT32_MAX || result->stored_bytes > 0.9 * (double)available)
    result->skipped = "its padding would not fit";
  else if (p->values > LARGE && p->values > MOST_PADDING * (int64_t)csr_entries(a))
    result->skipped = "padding would more than triple it";
  if (result->skipped) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(RequireMemory(pack_slices(a, p)));
  PetscCall(UploadPacked(m));
  Sparse(hipsparseCreateSlicedEll, &m->matrix, a->rows, a->columns, csr_entries(a), p->values, SLICE, m->start,
         m->column, m->value, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HM_VENDOR_SCALAR);
  m->algorithm = HIPSPARSE_SPMV_SELL_ALG1;
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
static PetscErrorCode DescribeSell(VendorMatrix *m, bool sorted, VendorResult *result)
{
  (void)m;
  (void)sorted;
  result->skipped = not_in_library;
  return PETSC_SUCCESS;
}
#endif

#if !HM_BACKEND_EMU
static PetscErrorCode UploadBlocks(VendorMatrix *m, VendorResult *result)
{
  PetscFunctionBeginUser;
  PetscCall(ReleaseArrays(m));
  PetscCall(RequireMemory(pack_blocks(m->csr, m->block_size, &m->packed)));
  PetscCall(UploadPacked(m));
  result->stored_bytes = PackedBytes(&m->packed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if HM_COMPLEX && HM_SINGLE
#define hipsparseXbsrmv hipsparseCbsrmv
#elif HM_COMPLEX
#define hipsparseXbsrmv hipsparseZbsrmv
#elif HM_SINGLE
#define hipsparseXbsrmv hipsparseSbsrmv
#else
#define hipsparseXbsrmv hipsparseDbsrmv
#endif

typedef struct {
  const VendorMatrix *matrix;
  hipsparseMatDescr_t general;
} BlockCall;

static PetscErrorCode MultiplyBlocks(void *context)
{
  const BlockCall *call = context;
  const VendorMatrix *m = call->matrix;
  PetscFunctionBeginUser;
  Sparse(hipsparseXbsrmv, m->handle, HIPSPARSE_DIRECTION_ROW, HIPSPARSE_OPERATION_NON_TRANSPOSE, (int)m->packed.lines,
         (int)(m->csr->columns / m->block_size), (int)m->packed.indices, (const void *)&one, call->general, m->value,
         m->start, m->column, m->block_size, m->x, (const void *)&zero, m->y);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeBsrmv(const Settings *settings, VendorMatrix *m, VendorResult *result)
{
  BlockCall call = {.matrix = m};
  PetscFunctionBeginUser;
  PetscCall(UploadBlocks(m, result));
  Sparse(hipsparseCreateMatDescr, &call.general);
  PetscCall(TimeCalls(settings, MultiplyBlocks, &call, &result->seconds));
  Sparse(hipsparseDestroyMatDescr, call.general);
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
static PetscErrorCode TimeBsrmv(const Settings *settings, VendorMatrix *m, VendorResult *result)
{
  (void)settings;
  (void)m;
  result->skipped = not_in_library;
  return PETSC_SUCCESS;
}
#endif

static PetscErrorCode DescribeBsr(VendorMatrix *m, VendorResult *result)
{
  PetscFunctionBeginUser;
#if HM_BACKEND_NVIDIA && CUSPARSE_VERSION >= 12603
  PetscCall(UploadBlocks(m, result));
  Sparse(cusparseCreateBsr, &m->matrix, m->packed.lines, m->csr->columns / m->block_size, m->packed.indices,
         m->block_size, m->block_size, m->start, m->column, m->value, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I,
         HIPSPARSE_INDEX_BASE_ZERO, HM_VENDOR_SCALAR, CUSPARSE_ORDER_ROW);
  m->algorithm = CUSPARSE_SPMV_BSR_ALG1;
#else
  (void)m;
  result->skipped = not_in_library;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorCreate(const Csr *csr, const PetscScalar x[], VendorMatrix **matrix)
{
  const double worth_saving = 1.02;
  VendorMatrix *m;
  PetscFunctionBeginUser;
  PetscCall(PetscNew(&m));
  *matrix = m;
  m->csr = csr;
  m->block_size = find_block_size(csr);
  PetscCall(RequireMemory(plan_slices(csr, false, &m->packed)));
  m->uneven = (double)m->packed.values > worth_saving * (double)csr_entries(csr);

  Sparse(hipsparseCreate, &m->handle);
  Sparse(hipsparseSetStream, m->handle, VendorStream());
  PetscCall(Upload(x, (size_t)csr->columns * sizeof *x, &m->x));
  Runtime(hipMalloc(&m->y, (size_t)csr->rows * sizeof *x + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool VendorApplies(const VendorMatrix *m, VendorKernel kernel)
{
  if (kernel == VENDOR_BSR || kernel == VENDOR_BSRMV) return m->block_size > 1;
  return kernel != VENDOR_SORTED_SELL || m->uneven;
}

#define SPMV_ARGUMENTS(m)                                                                                              \
  (m)->handle, HIPSPARSE_OPERATION_NON_TRANSPOSE, &one, (m)->matrix, (m)->x_vector, &zero, (m)->y_vector,              \
      HM_VENDOR_SCALAR, (m)->algorithm

static PetscErrorCode Multiply(void *context)
{
  const VendorMatrix *m = context;
  PetscFunctionBeginUser;
  Sparse(hipsparseSpMV, SPMV_ARGUMENTS(m), m->buffer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A descriptor keeps the analysis of one algorithm, so each kernel gets new ones. */
static PetscErrorCode Forget(VendorMatrix *m)
{
  PetscFunctionBeginUser;
  if (m->matrix) Sparse(hipsparseDestroySpMat, m->matrix);
  if (m->x_vector) Sparse(hipsparseDestroyDnVec, m->x_vector);
  if (m->y_vector) Sparse(hipsparseDestroyDnVec, m->y_vector);
  m->matrix = NULL;
  m->x_vector = m->y_vector = NULL;
  packed_free(&m->packed);
  PetscCall(Release(&m->buffer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeSpmv(const Settings *settings, VendorMatrix *m, VendorKernel kernel, VendorResult *result)
{
  const bool csr = kernel == VENDOR_CSR_ALG1 || kernel == VENDOR_CSR_ALG2;
  size_t bytes = 0;
  PetscFunctionBeginUser;
  if (csr) PetscCall(DescribeCsr(m, kernel, result));
  else if (kernel == VENDOR_BSR) PetscCall(DescribeBsr(m, result));
  else PetscCall(DescribeSell(m, kernel == VENDOR_SORTED_SELL, result));
  if (result->skipped) PetscFunctionReturn(PETSC_SUCCESS);

  Sparse(hipsparseCreateDnVec, &m->x_vector, m->csr->columns, m->x, HM_VENDOR_SCALAR);
  Sparse(hipsparseCreateDnVec, &m->y_vector, m->csr->rows, m->y, HM_VENDOR_SCALAR);
  Sparse(hipsparseSpMV_bufferSize, SPMV_ARGUMENTS(m), &bytes);
  Runtime(hipMalloc(&m->buffer, bytes + 1));
  /* Only the CSR algorithms have an analysis. */
  if (csr) Sparse(hipsparseSpMV_preprocess, SPMV_ARGUMENTS(m), m->buffer);
  PetscCall(TimeCalls(settings, Multiply, m, &result->seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DownloadProduct(const VendorMatrix *m, PetscScalar y[])
{
  const hm_index rows = m->csr->rows;
  PetscScalar *sorted;
  PetscFunctionBeginUser;
  Runtime(hipMemcpy(y, m->y, (size_t)rows * sizeof *y, hipMemcpyDeviceToHost));
  if (!m->packed.row) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMalloc1(rows, &sorted));
  PetscCall(PetscArraycpy(sorted, y, rows));
  for (hm_index place = 0; place < rows; place++) y[m->packed.row[place]] = sorted[place];
  PetscCall(PetscFree(sorted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorMultiply(const Settings *settings, VendorMatrix *m, VendorKernel kernel, PetscScalar y[],
                              VendorResult *result)
{
  const Csr *a = m->csr;
  const int64_t largest = PetscMax(csr_entries(a), PetscMax(a->rows, a->columns));
  PetscFunctionBeginUser;
  *result = (VendorResult){0};
  PetscCall(Forget(m));
  Runtime(hipMemsetAsync(m->y, 0, (size_t)a->rows * sizeof *y, VendorStream()));

  if (!csr_entries(a)) result->skipped = "the matrix has no entries";
  else if (largest > INT32_MAX) result->skipped = "the matrix needs 64-bit indices";
  else if (kernel == VENDOR_BSRMV) PetscCall(TimeBsrmv(settings, m, result));
  else PetscCall(TimeSpmv(settings, m, kernel, result));
  if (!result->skipped) PetscCall(DownloadProduct(m, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorDestroy(VendorMatrix **matrix)
{
  PetscFunctionBeginUser;
  PetscCall(Forget(*matrix));
  PetscCall(ReleaseArrays(*matrix));
  PetscCall(Release(&(*matrix)->x));
  PetscCall(Release(&(*matrix)->y));
  Sparse(hipsparseDestroy, (*matrix)->handle);
  PetscCall(PetscFree(*matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}
