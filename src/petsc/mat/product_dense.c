#include "petsc/mat/product_dense.h"

#include "petsc/mat/attempt.h"
#include "petsc/mat/block_multiply.h"
#include "petsc/mat/dense/operand.h"
#include "petsc/mat/dense/product.h"
#include "petsc/mat/dense/state.h"
#include "petsc/mat/names.h"
#include "petsc/mat/product_host.h"
#include "petsc/runtime/counters.h"

#define ANY_TYPE "MatProductSetFromOptions_anytype_C"

/* Half a gigabyte of doubles for each of the two dense matrices. */
static const int64_t batch_entries = 1 << 26;

typedef struct {
  Mat A, B;
  PetscBool transposed;
  PetscInt first, count; /* of the columns */
} Batch;

static PetscErrorCode MultiplyBatch(Mat C, void *context)
{
  const Batch *batch = context;
  HmDenseOperand x = {.first = 0}, y = {.first = 0};
  HM_ARENA(arena);

  PetscErrorCode error = HmDenseAcquire(batch->B, batch->first, batch->count, HM_READ, &arena, &x);
  if (!error) error = HmDenseAcquire(C, batch->first, batch->count, HM_WRITE, &arena, &y);
  x.panel.columns = (int32_t)batch->count;

  const size_t staged_rows = (size_t)(x.staged ? x.panel.rows : 0) + (size_t)(y.staged ? y.panel.rows : 0);
  if (!error && staged_rows)
    HmFallback("MatProduct with a dense matrix on the host", staged_rows * (size_t)batch->count * sizeof(PetscScalar),
               HmDenseIsOurs(batch->B) && HmDenseIsOurs(C) ? NULL : "if it is the program's own, make it densehip");
  return HmDenseWritten(&y, HmMatMultiplyPanel(batch->A, batch->transposed, x.panel, y.panel, error));
}

/* The same on all ranks. A multiple of eight, which the kernel takes at once, unless there is room for fewer. */
static PetscInt ColumnsInBatch(Mat B, Mat C)
{
  const int64_t rows = PetscMax(B->rmap->N, C->rmap->N);
  const int64_t rows_per_rank = PetscMax((rows + B->rmap->size - 1) / B->rmap->size, 1);
  const int64_t columns = PetscMax(batch_entries / rows_per_rank, 1);

  if (HmDenseIsOurs(B) && HmDenseIsOurs(C)) return (PetscInt)PetscMax(columns / 8 * 8, 8);
  return (PetscInt)(columns < 8 ? columns : columns / 8 * 8);
}

static PetscErrorCode MultiplySparse(PetscBool transposed, Mat A, Mat B, Mat C)
{
  Batch batch = {A, B, transposed, 0, 0};
  PetscBool fits = PETSC_TRUE;
  PetscFunctionBegin;
  for (; batch.first < B->cmap->N && fits; batch.first += batch.count) {
    batch.count = PetscMin(ColumnsInBatch(B, C), B->cmap->N - batch.first);
    PetscCall(HmAttemptOnDevice(C, MultiplyBatch, &batch, &fits));
  }
  if (!fits) PetscFunctionReturn(HmProductNumericOnHost(C));

  HmCount(HM_COUNT_PRODUCT);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMultiplyEachColumn(PetscBool transposed, Mat A, Mat B, Mat C)
{
  Vec x, y;
  PetscFunctionBegin;
  for (PetscInt j = 0; j < B->cmap->N; j++) {
    PetscCall(MatDenseGetColumnVecRead(B, j, &x));
    PetscCall(MatDenseGetColumnVecWrite(C, j, &y));
    const PetscErrorCode error = (transposed ? MatMultTranspose : MatMult)(A, x, y);
    PetscCall(MatDenseRestoreColumnVecWrite(C, j, &y));
    PetscCall(MatDenseRestoreColumnVecRead(B, j, &x));
    PetscCall(error);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool AreAlikeDense(Mat A, Mat B)
{
  return HmMatIsDense(A) && HmMatIsDense(B) && HmDenseIsParallel(A) == HmDenseIsParallel(B) ? PETSC_TRUE : PETSC_FALSE;
}

/* The operands may have been replaced since the symbolic phase, so the choice is made here. */
static PetscErrorCode Multiply(MatProductType type, Mat A, Mat B, Mat C)
{
  const PetscBool transposed = type == MATPRODUCT_AtB ? PETSC_TRUE : PETSC_FALSE, was_local = C->nooffprocentries;
  PetscFunctionBegin;
  if (AreAlikeDense(A, B) && AreAlikeDense(A, C)) {
    PetscCall(HmDenseMultiply(type, A, B, C));
  } else {
    PetscCheck(type != MATPRODUCT_ABt, PetscObjectComm((PetscObject)C), PETSC_ERR_SUP,
               "The matrices of this product ABt must be all sequential or all parallel dense ones");
    PetscCall((HmMatIsOurs(A) && !HmIsBoundToCPU(A) ? MultiplySparse : HmMultiplyEachColumn)(transposed, A, B, C));
  }

  C->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  C->nooffprocentries = was_local;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyAB(Mat A, Mat B, Mat C) { return Multiply(MATPRODUCT_AB, A, B, C); }
static PetscErrorCode MultiplyAtB(Mat A, Mat B, Mat C) { return Multiply(MATPRODUCT_AtB, A, B, C); }
static PetscErrorCode MultiplyABt(Mat A, Mat B, Mat C) { return Multiply(MATPRODUCT_ABt, A, B, C); }

PetscErrorCode HmDenseProductNumeric(Mat C) { return Multiply(C->product->type, C->product->A, C->product->B, C); }

PetscErrorCode HmDenseProductSymbolic(Mat C)
{
  const MatProductType type = C->product->type;
  Mat A = C->product->A, B = C->product->B;
  const PetscLayout rows = type == MATPRODUCT_AtB ? A->cmap : A->rmap,
                    inner = type == MATPRODUCT_AtB ? A->rmap : A->cmap;
  const PetscLayout columns = type == MATPRODUCT_ABt ? B->rmap : B->cmap;
  PetscFunctionBegin;
  PetscCheck(!HmProductHasLostItsType(C->product), PetscObjectComm((PetscObject)C), PETSC_ERR_SUP,
             "This PETSc cannot reuse a triple product for these matrices: use MAT_INITIAL_MATRIX");
  PetscCheck(type == MATPRODUCT_ABt || inner->n == B->rmap->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The local sizes of the product's matrices do not match: %" PetscInt_FMT " against %" PetscInt_FMT,
             inner->n, B->rmap->n);
  PetscCall(MatSetSizes(C, rows->n, columns->n, rows->N, columns->N));
  MatType like_b = HmDenseIsParallel(B) ? MATMPIDENSEHIP : MATSEQDENSEHIP;
  if (HmDenseIsNative(B)) like_b = ((PetscObject)B)->type_name;
  if (!HmMatIsDense(C) && !HmDenseIsNative(C)) PetscCall(MatSetType(C, like_b));
  PetscCall(MatSetUp(C));

  C->ops->productsymbolic = HmDenseProductSymbolic;
  C->ops->productnumeric = HmDenseProductNumeric;
  /* Older versions call these for the last step of a triple product. */
  if (type == MATPRODUCT_AB) C->ops->matmultnumeric = MultiplyAB;
  if (type == MATPRODUCT_AtB) C->ops->transposematmultnumeric = MultiplyAtB;
  if (type == MATPRODUCT_ABt) C->ops->mattransposemultnumeric = MultiplyABt;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseForDense(Mat C)
{
  const Mat_Product *product = C->product;
  const bool simple =
      product->type == MATPRODUCT_AB || product->type == MATPRODUCT_AtB || product->type == MATPRODUCT_ABt;
  PetscFunctionBegin;
  PetscCall(HmDenseParentOps(product->A)->productsetfromoptions(C));
  if (simple && HmDenseIsOurs(product->A) && AreAlikeDense(product->A, product->B))
    C->ops->productsymbolic = HmDenseProductSymbolic;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc asks only the first operand that has such a function. Its last resort would make a host matrix. */
static PetscErrorCode ChooseForAnyType(Mat C)
{
  const Mat_Product *product = C->product;
  const Mat operands[3] = {product->A, product->B, product->type == MATPRODUCT_ABC ? product->C : NULL};
  PetscErrorCode (*choose)(Mat) = NULL;
  PetscFunctionBegin;
  for (int i = 0; i < 3 && operands[i] && !choose; i++)
    if (!HmDenseIsOurs(operands[i])) PetscCall(PetscObjectQueryFunction((PetscObject)operands[i], ANY_TYPE, &choose));
  if (choose) PetscCall(choose(C));

  const bool by_columns = product->type == MATPRODUCT_AB || product->type == MATPRODUCT_AtB;
  if (!C->ops->productsymbolic && by_columns && HmDenseIsOurs(product->B))
    C->ops->productsymbolic = HmDenseProductSymbolic;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseComposeProducts(Mat A, PetscBool ours)
{
  static const char *const with_host_dense[] = {"MatProductSetFromOptions_seqdense_seqdense_C",
                                                "MatProductSetFromOptions_mpidense_mpidense_C"};
  PetscFunctionBegin;
  if (ours) A->ops->productsetfromoptions = ChooseForDense;
  for (int i = 0; i < 2; i++)
    PetscCall(PetscObjectComposeFunction((PetscObject)A, with_host_dense[i], ours ? ChooseForDense : NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, ANY_TYPE, ours ? ChooseForAnyType : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
