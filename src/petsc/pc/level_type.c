#include "petsc/pc/level_type.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/multiply.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/vectors.h"
#include "petsc/pc/level_arrays.h"
#include "petsc/pc/level_forward.h"
#include "petsc/pc/level_host.h"
#include "petsc/pc/level_sor.h"
#include "petsc/pc/ranks.h"
#include "petsc/runtime/counters.h"
#include "petsc/vec/operands.h"

static PetscErrorCode Multiply(Mat A, PetscBool transposed, const hm_multiply *m, PetscErrorCode error)
{
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  hm_matrix *const *block = level->matrix.block;

  if (block[HM_OFF_DIAGONAL]) PetscFunctionReturn(HmSplitMultiply(block, &level->ghosts, transposed, m, error));
  PetscFunctionReturn(error ? error : HmMatrixMultiply(block[HM_DIAGONAL], transposed, m));
}

static PetscErrorCode Apply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  return HmUnlockAfterError(x, HmMatApply(Multiply, A, transposed, x, addend, y, PETSC_FALSE));
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y) { return Apply(A, PETSC_FALSE, x, NULL, y); }
static PetscErrorCode MultAdd(Mat A, Vec x, Vec z, Vec y) { return Apply(A, PETSC_FALSE, x, z, y); }
static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y) { return Apply(A, PETSC_TRUE, x, NULL, y); }
static PetscErrorCode MultTransposeAdd(Mat A, Vec x, Vec z, Vec y) { return Apply(A, PETSC_TRUE, x, z, y); }

HmArrayMultiply HmLevelArrayMultiply(Mat A) { return A->ops->mult == Mult ? Multiply : NULL; }

static PetscErrorCode Residual(Mat A, Vec b, Vec x, Vec r)
{
  PetscFunctionBegin;
  PetscCheck(x != r && x->map->n == A->cmap->n && r->map->n == A->rmap->n && b->map->n == A->rmap->n, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ, "The vectors of MatResidual() must have the matrix's local sizes, and x may not be r");
  PetscCall(HmMatApply(Multiply, A, PETSC_FALSE, x, b, r, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonal(Mat A, Vec v)
{
  HmOperands operands = {.operation = "MatGetDiagonal"};
  PetscScalar *out;
  HmLevel *level;
  PetscFunctionBegin;
  if (A->rmap->N != A->cmap->N || v->map->n != A->rmap->n) {
    PetscCall(HmLevelBecomeAIJ(A));
    PetscFunctionReturn(MatGetDiagonal(A, v));
  }

  PetscCall(HmMatGetLevel(A, &level));
  PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &out));
  PetscCall(HmVecRelease(&operands, HmMatrixGetDiagonal(level->matrix.block[HM_DIAGONAL], out)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetInfo(Mat A, MatInfoType type, MatInfo *info)
{
  double entries = 0;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  for (int b = 0; b < 2 && level->matrix.block[b]; b++)
    entries += hm_structure_size(hm_matrix_structure(level->matrix.block[b])).entries;
  if (type != MAT_LOCAL)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPI_DOUBLE, type == MAT_GLOBAL_SUM ? MPI_SUM : MPI_MAX,
                               PetscObjectComm((PetscObject)A)));

  *info = (MatInfo){.block_size = 1, .nz_allocated = entries, .nz_used = entries};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* -ksp_view describes every level, which must not bring them all to the host. */
static PetscErrorCode View(Mat A, PetscViewer viewer)
{
  PetscBool summary;
  PetscFunctionBegin;
  PetscCall(HmViewerWantsSummary(viewer, &summary));
  if (summary) PetscFunctionReturn(PetscViewerASCIIPrintf(viewer, "built by hipmat on the device\n"));

  PetscCall(HmLevelBecomeAIJ(A));
  PetscUseTypeMethod(A, view, viewer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonalBlock(Mat A, Mat *block)
{
  PetscFunctionBegin;
  if (A->rmap->size > 1) PetscFunctionReturn(HmLevelGetDiagonalBlock(A, block));
  PetscCall(HmLevelBecomeAIJ(A));
  PetscCall(MatGetDiagonalBlock(A, block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetGhosts(Mat A, PetscInt *count, const PetscInt *ghosts[])
{
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  if (count) *count = level->ghosts.count;
  if (ghosts) *ghosts = level->ghost_columns;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Mat A)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(A->data));
  PetscCall(HmLevelRemoveForwarding(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status FindLongestRow(const HmLevel *level, int32_t *length)
{
  hm_csr pattern;
  if (level->parallel) return HM_OK;
  HM_TRY(hm_structure_csr(hm_matrix_structure(level->matrix.block[HM_DIAGONAL]), &pattern));
  return hm_csr_longest_row(&pattern, length);
}

static PetscErrorCode SetUpLevel(Mat A, Mat model, hm_parallel_matrix *matrix)
{
  const hm_size size = hm_structure_size(hm_matrix_structure(matrix->block[HM_DIAGONAL]));
  int32_t longest_row = 0;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(MatSetSizes(A, size.rows, size.columns, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(A, matrix->row_block, matrix->column_block));
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  PetscCall(HmMatAttachLevel(A, matrix, model));
  PetscCall(HmSettingsInherit(A, model, HM_DIAGONAL));

  PetscCall(HmMatGetLevel(A, &level));
  PetscCall(HmLevelSetForwardingOps(A, &HmMatParentOf(level->parallel)->ops));
  A->ops->mult = Mult;
  A->ops->multadd = MultAdd;
  A->ops->multtranspose = MultTranspose;
  A->ops->multtransposeadd = MultTransposeAdd;
  A->ops->residual = Residual;
  A->ops->sor = HmLevelSOR;
  A->ops->getdiagonal = GetDiagonal;
  A->ops->getinfo = GetInfo;
  A->ops->getghosts = GetGhosts;
  A->ops->view = View;
  A->ops->getvecs = HmMatCreateVecs;
  A->ops->getrow = HmLevelGetRow;
  A->ops->getvalues = HmLevelGetValues;
  A->ops->getdiagonalblock = GetDiagonalBlock;
  A->ops->destroy = Destroy;
  HmCall(FindLongestRow(level, &longest_row));
  PetscCall(HmLevelSetStandIn(A, longest_row));

  PetscCall(PetscObjectChangeTypeName((PetscObject)A, HM_LEVEL));
  A->preallocated = A->assembled = PETSC_TRUE;
  A->nonzerostate = 1 << 30; /* AIJ takes it over, and must not think that it has seen this pattern */
  HmSetBoundToCPU(A, PETSC_FALSE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelCreate(Mat model, hm_parallel_matrix *matrix, Mat *A)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)model), A));
  const PetscErrorCode error = SetUpLevel(*A, model, matrix);
  if (error) PetscCall(MatDestroy(A));
  PetscFunctionReturn(error);
}

static PetscErrorCode GetOperands(Mat C, hm_arena *arena, hm_parallel_matrix *a, hm_parallel_matrix *p)
{
  const PetscErrorCode error = HmMatGetParallelMatrix(C->product->A, arena, a);
  return error ? error : HmMatGetParallelMatrix(C->product->B, arena, p);
}

/* The temporary product knows how to do without the device's memory. */
static PetscErrorCode ComputeAsAIJ(Mat C)
{
  Mat D;
  PetscFunctionBegin;
  HmFallback("GAMG's Galerkin product", 0, hm_error_text());
  PetscCall(HmLevelBecomeAIJ(C->product->A));
  PetscCall(HmLevelBecomeAIJ(C->product->B));
  PetscCall(HmLevelBecomeAIJ(C));
  PetscCall(MatPtAP(C->product->A, C->product->B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &D));
  PetscCall(MatCopy(D, C, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&D));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ComputeGalerkin(Mat C)
{
  HM_ARENA(arena);
  MPI_Comm comm = PetscObjectComm((PetscObject)C);
  hm_parallel_matrix a, p;
  HmLevel *level;
  HmRanks ranks;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(C, &level));
  PetscCall(HmRanksInitialize(comm, &ranks));
  PetscCall(HmShareError(comm, GetOperands(C, &arena, &a, &p)));

  const hm_status computed = hm_amg_galerkin_again(level->coarsening, &ranks.table, &a, &p, &level->matrix);
  const hm_status status = HmRanksShareStatus(&ranks, computed);
  if (HmHostCanTakeOver(status)) PetscFunctionReturn(ComputeAsAIJ(C));
  HmCall(status);

  PetscCall(HmLevelRefreshHost(C));
  HmCount(HM_COUNT_PRODUCT);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelSetGalerkin(Mat coarse, Mat A, Mat P, hm_amg **coarsening)
{
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(coarse, &level));
  level->coarsening = *coarsening;
  *coarsening = NULL;

  PetscCall(MatProductCreateWithMat(A, P, NULL, coarse));
  PetscCall(MatProductSetType(coarse, MATPRODUCT_PtAP));
  coarse->ops->productnumeric = ComputeGalerkin;
  if (A->symmetric != PETSC_BOOL3_TRUE) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatSetOption(coarse, MAT_SYMMETRIC, PETSC_TRUE));
  coarse->spd = A->spd;
  PetscFunctionReturn(PETSC_SUCCESS);
}
