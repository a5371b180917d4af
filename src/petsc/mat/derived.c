#include "petsc/mat/derived.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/coo.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/vectors.h"

static PetscErrorCode Duplicate(Mat A, MatDuplicateOption option, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.duplicate(A, option, B));
  if (!HmMatIsOurs(*B)) PetscFunctionReturn(PETSC_SUCCESS); /* A is posing */

  PetscCall(HmSettingsInherit(*B, A, HM_DIAGONAL));
  if (A->spptr && (*B)->spptr) ((HmMatState *)(*B)->spptr)->view = ((HmMatState *)A->spptr)->view; /* a DM's */
  PetscCall(HmShareAttachment((PetscObject)A, HM_COO_PLAN, (PetscObject)*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.createsubmatrix(A, rows, columns, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* ASM makes its work vectors from the pieces' vector type by name. */
static PetscErrorCode CreateSubMatrices(Mat A, PetscInt count, const IS rows[], const IS columns[], MatReuse reuse,
                                        Mat *pieces[])
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.createsubmatrices(A, count, rows, columns, reuse, pieces));

  for (PetscInt i = 0; i < count; i++) {
    if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike((*pieces)[i], A));
    if (!HmMatIsOurs((*pieces)[i])) continue;
    PetscCall(HmMatInvalidate((*pieces)[i], HM_NEW_VALUES));
    PetscCall(MatSetVecType((*pieces)[i], HmDeviceVecType()));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For GASM. PETSc replaces some of the pieces even when it is asked to reuse them. */
static PetscErrorCode CreateSubMatricesMPI(Mat A, PetscInt count, const IS rows[], const IS columns[], MatReuse reuse,
                                           Mat *pieces[])
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.createsubmatricesmpi(A, count, rows, columns, reuse, pieces));

  for (PetscInt i = 0; i < count; i++) {
    if (HmMatIsOurs((*pieces)[i])) PetscCall(HmMatInvalidate((*pieces)[i], HM_NEW_VALUES));
    else PetscCall(HmMatAdoptLike((*pieces)[i], A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fieldsplit makes dense matrices from a piece's vector type. */
static PetscErrorCode CreateSequentialSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  Mat *pieces = B;
  PetscFunctionBegin;
  PetscCall(MatCreateSubMatrices(A, 1, &rows, &columns, reuse, &pieces));
  *B = pieces[0];
  if (pieces != B) PetscCall(PetscFree(pieces));
  if (HmMatIsOurs(*B)) PetscCall(HmMatHideVecType(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Permute(Mat A, IS rows, IS columns, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.permute(A, rows, columns, B));
  PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonalBlock(Mat A, Mat *diagonal)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  *diagonal = blocks.block[HM_DIAGONAL];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetMultiProcBlock(Mat A, MPI_Comm comm, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.getmultiprocblock(A, comm, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmMatSetDerivedOps(struct _MatOps *ops, PetscBool parallel)
{
  ops->duplicate = Duplicate;
  ops->permute = Permute;
  ops->createsubmatrices = CreateSubMatrices;
  ops->createsubmatrix = parallel ? CreateSubMatrix : CreateSequentialSubMatrix;
  if (!parallel) return;

  ops->createsubmatricesmpi = CreateSubMatricesMPI;
  ops->getdiagonalblock = GetDiagonalBlock;
  ops->getmultiprocblock = GetMultiProcBlock;
}
