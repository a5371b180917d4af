#include "petsc/mat/product_dense.h"

#include "petsc/mat/attempt.h"
#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/multiply.h"
#include "petsc/mat/product_host.h"
#include "petsc/runtime/counters.h"

/* Half a gigabyte of doubles for each of the two dense matrices. */
static const int64_t batch_entries = 1 << 26;

typedef struct {
  const PetscScalar *b; /* on the host */
  PetscScalar *c;
  PetscInt b_stride, c_stride;
  PetscInt first, count; /* of the columns */
} Batch;

static PetscBool IsTransposed(Mat C) { return C->product->type == MATPRODUCT_AtB ? PETSC_TRUE : PETSC_FALSE; }

static PetscErrorCode MultiplyDiagonalBlock(Mat C, const Batch *batch, hm_arena *arena, PetscScalar **x,
                                            PetscScalar **y)
{
  const size_t n = (size_t)C->product->B->rmap->n, m = (size_t)C->rmap->n, count = (size_t)batch->count;
  hm_matrix *mirror;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(C->product->A, &blocks));
  PetscCall(HmMatGetMirror(blocks.block[HM_DIAGONAL], &mirror));
  HmCall(HM_TEMPORARY(arena, n * count, x));
  HmCall(HM_TEMPORARY(arena, m * count, y));

  for (size_t j = 0; j < count && n; j++)
    HmCall(hm_upload(*x + j * n, batch->b + ((size_t)batch->first + j) * (size_t)batch->b_stride, n * sizeof **x));
  PetscCall(HmMatrixMultiplyColumns(mirror, IsTransposed(C), batch->count, *x, *y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyBatch(Mat C, void *context)
{
  const Batch *batch = context;
  const size_t n = (size_t)C->product->B->rmap->n, m = (size_t)C->rmap->n, count = (size_t)batch->count;
  PetscScalar *x = NULL, *y = NULL;
  HM_ARENA(arena);
  PetscErrorCode error = MultiplyDiagonalBlock(C, batch, &arena, &x, &y);

  for (size_t j = 0; j < count; j++) {
    const hm_multiply column = {.x = x ? x + j * n : NULL, .y = y ? y + j * m : NULL};
    const PetscErrorCode later = HmMatMultiply(C->product->A, IsTransposed(C), HM_OFF_DIAGONAL_ONLY, &column, error);
    if (!error) error = later;
  }

  for (size_t j = 0; j < count && m && !error; j++) {
    PetscScalar *column = batch->c + ((size_t)batch->first + j) * (size_t)batch->c_stride;
    error = HmError(hm_download(column, y + j * m, m * sizeof *y));
  }
  return error;
}

/* The same on all ranks. */
static PetscInt ColumnsInBatch(Mat B, Mat C)
{
  const int64_t rows = PetscMax(B->rmap->N, C->rmap->N);
  const int64_t rows_per_rank = PetscMax((rows + B->rmap->size - 1) / B->rmap->size, 1);
  return (PetscInt)PetscMax(batch_entries / rows_per_rank, 1);
}

PetscErrorCode HmDenseProductNumeric(Mat C)
{
  Mat B = C->product->B;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscBool fits = PETSC_TRUE;
  Batch batch;
  PetscFunctionBegin;
  if (!HmMatIsOurs(C->product->A)) PetscFunctionReturn(HmProductNumericOnHost(C));

  PetscCall(MatDenseGetLDA(B, &batch.b_stride));
  PetscCall(MatDenseGetLDA(C, &batch.c_stride));
  PetscCall(MatDenseGetArrayRead(B, &batch.b));
  PetscCall(MatDenseGetArrayWrite(C, &batch.c));
  for (batch.first = 0; batch.first < B->cmap->N && fits && !error; batch.first += batch.count) {
    batch.count = PetscMin(ColumnsInBatch(B, C), B->cmap->N - batch.first);
    error = HmAttemptOnDevice(C, MultiplyBatch, &batch, &fits);
  }
  PetscCall(MatDenseRestoreArrayWrite(C, &batch.c));
  PetscCall(MatDenseRestoreArrayRead(B, &batch.b));
  PetscCall(error);

  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  if (fits) HmCount(HM_COUNT_PRODUCT);
  else PetscCall(HmProductNumericOnHost(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}
