/* Matrices made from ours: conversions, duplicates, blocks and pieces. */
#include "petsc/mat/mat_impl.h"

static PetscBool StartsWith(const char *text, const char *start)
{
  return strncmp(text, start, strlen(start)) ? PETSC_FALSE : PETSC_TRUE;
}

/* Whether `type` names A's parent class, or a class derived from it, rather than the other of seq and mpi. */
static PetscBool KeepsKind(Mat A, MatType type)
{
  return (HmMatIsPlain(A) || HmMatIsOurs(A)) && !StartsWith(type, HmMatIsParallel(A) ? "seq" : "mpi") ? PETSC_TRUE
                                                                                                      : PETSC_FALSE;
}

/* Some converters insist on a known symmetry, which a duplicate does not have in every version. */
static PetscErrorCode DuplicateToConvert(Mat A, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, B));
  PetscCall(MatPropagateSymmetryOptions(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyInto(Mat A, Mat B) { return MatCopy(A, B, DIFFERENT_NONZERO_PATTERN); }

PetscErrorCode HmMatConvertFrom(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const MatType parent = StartsWith(type, "seq") ? MATSEQAIJ : StartsWith(type, "mpi") ? MATMPIAIJ : MATAIJ;
  Mat plain;
  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) {
    if (KeepsKind(A, type)) PetscFunctionReturn(CopyInto(A, *B));
    PetscCall(MatConvert(A, parent, MAT_INITIAL_MATRIX, &plain));
    PetscCall(CopyInto(plain, *B));
    PetscFunctionReturn(MatDestroy(&plain));
  }
  if (!KeepsKind(A, type)) PetscCall(MatConvert(A, parent, reuse, B));
  else if (reuse == MAT_INITIAL_MATRIX) PetscCall(DuplicateToConvert(A, B));
  PetscCall(HmMatAdopt(*B, strstr(type, "sell") ? HM_SELL_FAMILY : HM_AIJ_FAMILY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc finds converters by exact name, and some build on the object they get, so they get a plain matrix. */
PetscErrorCode HmMatConvertTo(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const PetscBool to_parent =
      !strcmp(type, MATAIJ) || !strcmp(type, HmMatIsParallel(A) ? MATMPIAIJ : MATSEQAIJ) ? PETSC_TRUE : PETSC_FALSE;
  Mat plain = A;
  PetscFunctionBegin;
  if (!strcmp(type, MATSAME) || (to_parent && reuse == MAT_REUSE_MATRIX)) PetscFunctionReturn(CopyInto(A, *B));
  if (reuse != MAT_INPLACE_MATRIX) PetscCall(DuplicateToConvert(A, &plain));
  PetscCall(HmMatDisown(plain));
  if (to_parent) {
    *B = plain;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const PetscErrorCode error = MatConvert(plain, type, reuse, B);
  if (plain != A) PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(error);
}

static PetscErrorCode Duplicate(Mat A, MatDuplicateOption option, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->duplicate(A, option, B));
  PetscCall(HmSettingsInherit(*B, A, HM_DIAGONAL));
  if (A->spptr && (*B)->spptr) ((HmMatState *)(*B)->spptr)->view = ((HmMatState *)A->spptr)->view; /* a DM's */
  PetscCall(HmShareAttachment((PetscObject)A, HM_COO_PLAN, (PetscObject)*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->createsubmatrix(A, rows, columns, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* ASM makes its work vectors from the pieces' vector type by name. */
static PetscErrorCode CreateSubMatrices(Mat A, PetscInt count, const IS rows[], const IS columns[], MatReuse reuse,
                                        Mat *pieces[])
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->createsubmatrices(A, count, rows, columns, reuse, pieces));
  for (PetscInt i = 0; i < count; i++) {
    if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike((*pieces)[i], A));
    if (!HmMatIsOurs((*pieces)[i])) continue;
    PetscCall(HmMatInvalidate((*pieces)[i], HM_NEW_VALUES));
    PetscCall(MatSetVecType((*pieces)[i], HM_NATIVE_VEC_TYPE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Fieldsplit makes dense matrices from a piece's vector type, and a PETSc without HIP fails on "hip" there. */
static PetscErrorCode CreateSequentialSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  Mat *pieces = B;
  PetscFunctionBegin;
  PetscCall(MatCreateSubMatrices(A, 1, &rows, &columns, reuse, &pieces));
  *B = pieces[0];
  if (pieces != B) PetscCall(PetscFree(pieces));
  if (!HM_NATIVE && HmMatIsOurs(*B)) PetscCall(MatSetVecType(*B, VECSTANDARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Permute(Mat A, IS rows, IS columns, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->permute(A, rows, columns, B));
  PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonalBlock(Mat A, Mat *diagonal)
{
  Mat block[2];
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, NULL));
  *diagonal = block[HM_DIAGONAL];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetMultiProcBlock(Mat A, MPI_Comm comm, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->getmultiprocblock(A, comm, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmMatAdoptLike(*B, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmMatSetDerivedOps(Mat A)
{
  A->ops->convertfrom = HmMatConvertFrom;
  A->ops->convert = HmMatConvertTo;
  A->ops->duplicate = Duplicate;
  A->ops->permute = Permute;
  A->ops->createsubmatrices = CreateSubMatrices;
  A->ops->createsubmatrix = HmMatIsParallel(A) ? CreateSubMatrix : CreateSequentialSubMatrix;
  if (!HmMatIsParallel(A)) return;
  A->ops->getdiagonalblock = GetDiagonalBlock;
  A->ops->getmultiprocblock = GetMultiProcBlock;
}
