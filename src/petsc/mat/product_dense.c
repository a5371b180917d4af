/* Sparse times dense. The dense matrices live on the host, so their columns go to the device a batch at a time. */
#include "petsc/mat/product.h"

static const int64_t batch_entries = 1 << 26;

typedef struct {
  const PetscScalar *b;
  PetscScalar *c;
  PetscInt b_stride, c_stride;
} Arrays;

static PetscErrorCode MultiplyBatch(Mat C, const Arrays *host, PetscInt first, PetscInt count, HmScratch *scratch)
{
  Mat A = C->product->A, block[2];
  const PetscBool transposed = C->product->type == MATPRODUCT_AtB ? PETSC_TRUE : PETSC_FALSE;
  const size_t n = (size_t)C->product->B->rmap->n, m = (size_t)C->rmap->n;
  PetscScalar *x = NULL, *y = NULL;
  hm_storage *storage;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, NULL));
  PetscErrorCode error = HmMirrorGet(block[HM_DIAGONAL], transposed ? HM_MULTIPLY_TRANSPOSED : HM_MULTIPLY, &storage);
  if (!error) error = HmError(HmScratchNew(scratch, (int64_t)n * count, &x));
  if (!error) error = HmError(HmScratchNew(scratch, (int64_t)m * count, &y));
  for (size_t j = 0; j < (size_t)count && n && !error; j++)
    error = HmError(hm_upload(x + j * n, host->b + ((size_t)first + j) * (size_t)host->b_stride, n * sizeof *x));
  if (!error) error = HmError(hm_storage_multiply_columns(storage, (int32_t)count, x, y));
  if (!error) error = HmLogDeviceFlops(2.0 * storage->csr.entries * count);
  for (size_t j = 0; j < (size_t)count; j++)
    error = HmMatApply(A, transposed, HM_OFF_DIAGONAL_ONLY,
                       &(hm_multiply){.x = x ? x + j * n : NULL, .y = y ? y + j * m : NULL}, error);
  for (size_t j = 0; j < (size_t)count && m && !error; j++)
    error = HmError(hm_download(host->c + ((size_t)first + j) * (size_t)host->c_stride, y + j * m, m * sizeof *y));
  PetscFunctionReturn(error);
}

typedef struct {
  Arrays host;
  PetscInt first, count;
} Batch;

static PetscErrorCode Step(Mat C, void *context)
{
  const Batch *batch = context;
  HmScratch scratch = {.count = 0};
  return HmScratchFree(&scratch, MultiplyBatch(C, &batch->host, batch->first, batch->count, &scratch));
}

PetscErrorCode HmDenseProductNumeric(Mat C)
{
  Mat B = C->product->B;
  const int64_t rows_per_rank =
      (PetscMax(B->rmap->N, C->rmap->N) + B->rmap->size - 1) / B->rmap->size; /* the same on all ranks */
  const PetscInt most = (PetscInt)PetscMax(batch_entries / PetscMax(rows_per_rank, 1), 1);
  PetscErrorCode error = PETSC_SUCCESS;
  PetscBool fits = PETSC_TRUE;
  Batch batch;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(MatDenseGetLDA(B, &batch.host.b_stride));
  PetscCall(MatDenseGetLDA(C, &batch.host.c_stride));
  PetscCall(MatDenseGetArrayRead(B, &batch.host.b));
  PetscCall(MatDenseGetArrayWrite(C, &batch.host.c));
  for (batch.first = 0; batch.first < B->cmap->N && fits && !error; batch.first += batch.count) {
    batch.count = PetscMin(most, B->cmap->N - batch.first);
    error = HmProductTry(C, Step, &batch, &fits);
  }
  PetscCall(MatDenseRestoreArrayWrite(C, &batch.host.c));
  PetscCall(MatDenseRestoreArrayRead(B, &batch.host.b));
  PetscCall(error);
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  if (fits) HmCount(HM_COUNT_PRODUCT);
  else PetscCall(HmProductNumericOnHost(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}
