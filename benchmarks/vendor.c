#include "vendor.h"

#include "backend.h"
#include "device/vendor_scalar.h"

#if HM_BACKEND_NVIDIA && !defined(hipGetDevice)
#define hipGetDevice cudaGetDevice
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

const char vendor_backend[] = HM_BACKEND_NAME;
const char *const vendor_kernel_names[VENDOR_KERNELS] = {"vendor CSR_ALG1", "vendor CSR_ALG2", "vendor SELL"};

static hipStream_t stream;
static hipsparseHandle_t handle;

PetscErrorCode VendorStart(char name[], size_t size)
{
  hipDeviceProp_t properties;
  int ordinal = 0;
  void *ours;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetStream(&ours));
#if HM_BACKEND_EMU
  Runtime(hipStreamCreate(&stream));
#else
  stream = (hipStream_t)ours;
  Runtime(hipGetDevice(&ordinal));
#endif
  Runtime(hipGetDeviceProperties(&properties, ordinal));
  PetscCall(PetscStrncpy(name, properties.name, size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorStop(void)
{
  PetscFunctionBeginUser;
  if (handle) Sparse(hipsparseDestroy, handle);
  handle = NULL;
  if (HM_BACKEND_EMU) Runtime(hipStreamDestroy(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorSynchronize(void)
{
  PetscFunctionBeginUser;
  PetscCall(HipmatSynchronize());
  if (HM_BACKEND_EMU) Runtime(hipStreamSynchronize(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  void *to, *from;
  size_t bytes;
  int kind; /* a hipMemcpyKind */
} Copy;

static PetscErrorCode RunCopy(void *context)
{
  const Copy *c = context;
  PetscFunctionBeginUser;
  if (c->kind == hipMemcpyDeviceToDevice) Runtime(hipMemcpyAsync(c->to, c->from, c->bytes, c->kind, stream));
  else Runtime(hipMemcpy(c->to, c->from, c->bytes, c->kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorCopyBandwidth(const Settings *settings, double *bytes_per_second)
{
  size_t available, total;
  double seconds;
  PetscFunctionBeginUser;
  Runtime(hipMemGetInfo(&available, &total));
  /* Far larger than any cache. */
  Copy c = {.bytes = PetscMin((size_t)1 << (HM_BACKEND_EMU ? 20 : 30), available / 4), .kind = hipMemcpyDeviceToDevice};
  Runtime(hipMalloc(&c.to, c.bytes));
  Runtime(hipMalloc(&c.from, c.bytes));
  Runtime(hipMemsetAsync(c.from, 1, c.bytes, stream));
  PetscCall(TimeCalls(settings, RunCopy, &c, &seconds));
  *bytes_per_second = 2 * (double)c.bytes / seconds;
  Runtime(hipFree(c.to));
  Runtime(hipFree(c.from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorTimeTransfer(const Settings *settings, void *host, size_t bytes, PetscBool up, double *seconds)
{
  void *device;
  PetscFunctionBeginUser;
  Runtime(hipMalloc(&device, bytes + 1));
  Copy upload = {device, host, bytes, hipMemcpyHostToDevice}, download = {host, device, bytes, hipMemcpyDeviceToHost};
  if (!up) PetscCall(RunCopy(&upload));
  PetscCall(TimeSlowCalls(settings, RunCopy, up ? &upload : &download, seconds));
  Runtime(hipFree(device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

struct VendorMatrix {
  const Csr *csr;
  void *start, *column, *value, *x, *y, *buffer;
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

#if HM_BACKEND_NVIDIA ? CUSPARSE_VERSION >= 12100 : HIPSPARSE_HAS_SELL
enum {
  SLICE = 32,
  STAGE_ENTRIES = 1 << 20,
  /* A large matrix that padding makes this many times larger cannot win, and is slow even to build. */
  MOST_PADDING = 3,
  LARGE = 1 << 24,
};

/* Packs a few slices at a time, so that the host never holds the whole padded matrix. */
static PetscErrorCode UploadSlices(VendorMatrix *m, const hm_index *offset, int64_t slices, int64_t widest)
{
  const Csr *a = m->csr;
  int32_t *column;
  PetscScalar *value;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(STAGE_ENTRIES + widest * SLICE, &column, STAGE_ENTRIES + widest * SLICE, &value));
  for (int64_t s = 0, sent = 0; s < slices; s++) {
    const int64_t width = (offset[s + 1] - offset[s]) / SLICE, staged = offset[s + 1] - sent;
    for (int64_t lane = 0, row = s * SLICE; lane < SLICE; lane++, row++) {
      const int64_t length = row < a->rows ? csr_length(a, row) : 0, first = length ? a->start[row] : 0;
      for (int64_t k = 0, at = offset[s] - sent + lane; k < width; k++, at += SLICE) {
        column[at] = k < length ? (int32_t)a->column[first + k] : -1;
        value[at] = k < length ? a->value[first + k] : 0;
      }
    }
    if (staged < STAGE_ENTRIES && s + 1 < slices) continue;
    Runtime(hipMemcpy((int32_t *)m->column + sent, column, (size_t)staged * sizeof *column, hipMemcpyHostToDevice));
    Runtime(hipMemcpy((PetscScalar *)m->value + sent, value, (size_t)staged * sizeof *value, hipMemcpyHostToDevice));
    sent += staged;
  }
  PetscCall(PetscFree2(column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeSell(VendorMatrix *m, VendorResult *result)
{
  const Csr *a = m->csr;
  const int64_t slices = ((int64_t)a->rows + SLICE - 1) / SLICE;
  int64_t padded = 0, widest = 0;
  size_t available, total;
  hm_index *offset;
  PetscFunctionBeginUser;
  PetscCall(ReleaseArrays(m));
  PetscCall(PetscCalloc1(slices + 1, &offset));
  for (int64_t s = 0; s < slices; s++) {
    int64_t width = 0;
    for (int64_t row = s * SLICE; row < (s + 1) * SLICE && row < a->rows; row++)
      width = PetscMax(width, csr_length(a, row));
    widest = PetscMax(widest, width);
    padded += width * SLICE;
    offset[s + 1] = (hm_index)PetscMin(padded, INT32_MAX);
  }
  result->stored_bytes = (double)padded * (sizeof(PetscScalar) + 4) + 4 * (double)slices;
  Runtime(hipMemGetInfo(&available, &total));
  if (padded > INT32_MAX || result->stored_bytes > 0.9 * (double)available)
    result->skipped = "its padding would not fit";
  else if (padded > LARGE && padded > MOST_PADDING * (int64_t)csr_entries(a))
    result->skipped = "padding would more than triple it";
  else {
    PetscCall(UploadIndices(offset, (size_t)slices + 1, &m->start));
    Runtime(hipMalloc(&m->column, (size_t)padded * sizeof(int32_t)));
    Runtime(hipMalloc(&m->value, (size_t)padded * sizeof(PetscScalar)));
    PetscCall(UploadSlices(m, offset, slices, widest));
    Sparse(hipsparseCreateSlicedEll, &m->matrix, a->rows, a->columns, csr_entries(a), padded, SLICE, m->start,
           m->column, m->value, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO, HM_VENDOR_SCALAR);
    m->algorithm = HIPSPARSE_SPMV_SELL_ALG1;
  }
  PetscCall(PetscFree(offset));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
static PetscErrorCode DescribeSell(VendorMatrix *m, VendorResult *result)
{
  (void)m;
  result->skipped = "this version of the vendor's library has none";
  return PETSC_SUCCESS;
}
#endif

PetscErrorCode VendorCreate(const Csr *csr, const PetscScalar x[], VendorMatrix **matrix)
{
  PetscFunctionBeginUser;
  if (!handle) Sparse(hipsparseCreate, &handle);
  Sparse(hipsparseSetStream, handle, stream);
  PetscCall(PetscNew(matrix));
  (*matrix)->csr = csr;
  PetscCall(Upload(x, (size_t)csr->columns * sizeof *x, &(*matrix)->x));
  Runtime(hipMalloc(&(*matrix)->y, (size_t)csr->rows * sizeof *x + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static _Alignas(16) const PetscScalar one = 1, zero = 0;
#define SPMV_ARGUMENTS(m)                                                                                              \
  handle, HIPSPARSE_OPERATION_NON_TRANSPOSE, &one, (m)->matrix, (m)->x_vector, &zero, (m)->y_vector, HM_VENDOR_SCALAR, \
      (m)->algorithm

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
  PetscCall(Release(&m->buffer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorMultiply(const Settings *settings, VendorMatrix *m, VendorKernel kernel, PetscScalar y[],
                              VendorResult *result)
{
  const Csr *a = m->csr;
  const int64_t largest = PetscMax(csr_entries(a), PetscMax(a->rows, a->columns));
  size_t bytes = 0;
  PetscFunctionBeginUser;
  *result = (VendorResult){0};
  PetscCall(Forget(m));
  if (!csr_entries(a)) result->skipped = "the matrix has no entries";
  else if (largest > INT32_MAX) result->skipped = "the matrix needs 64-bit indices";
  else PetscCall(kernel == VENDOR_SELL ? DescribeSell(m, result) : DescribeCsr(m, kernel, result));
  if (result->skipped) PetscFunctionReturn(PETSC_SUCCESS);
  Runtime(hipMemsetAsync(m->y, 0, (size_t)a->rows * sizeof *y, stream));
  Sparse(hipsparseCreateDnVec, &m->x_vector, a->columns, m->x, HM_VENDOR_SCALAR);
  Sparse(hipsparseCreateDnVec, &m->y_vector, a->rows, m->y, HM_VENDOR_SCALAR);
  Sparse(hipsparseSpMV_bufferSize, SPMV_ARGUMENTS(m), &bytes);
  Runtime(hipMalloc(&m->buffer, bytes + 1));
  /* Only the CSR algorithms have an analysis. */
  if (kernel != VENDOR_SELL) Sparse(hipsparseSpMV_preprocess, SPMV_ARGUMENTS(m), m->buffer);
  PetscCall(TimeCalls(settings, Multiply, m, &result->seconds));
  Runtime(hipMemcpy(y, m->y, (size_t)a->rows * sizeof *y, hipMemcpyDeviceToHost));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorDestroy(VendorMatrix **matrix)
{
  PetscFunctionBeginUser;
  PetscCall(Forget(*matrix));
  PetscCall(ReleaseArrays(*matrix));
  PetscCall(Release(&(*matrix)->x));
  PetscCall(Release(&(*matrix)->y));
  PetscCall(PetscFree(*matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}
