#include "petsc/mat/convert.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/mirror.h"

#include <dlfcn.h>

static PetscBool StartsWith(const char *text, const char *start)
{
  return strncmp(text, start, strlen(start)) ? PETSC_FALSE : PETSC_TRUE;
}

static PetscErrorCode HaveSamePattern(Mat A, Mat B, int *same)
{
  uint64_t a = 0, b = 0;
  PetscFunctionBegin;
  PetscErrorCode error = HmMatGetFingerprint(A, &a);
  if (!error) error = HmMatGetFingerprint(B, &b);
  PetscCall(HmShareError(PetscObjectComm((PetscObject)B), error));

  *same = a == b;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, same, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)B)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc builds a new matrix for this, and moves it into the old one's place. */
static PetscErrorCode CopyOtherPattern(Mat A, Mat B)
{
  const MatNullSpace spaces[3] = {B->nullsp, B->transnullsp, B->nearnullsp};
  PetscObjectList composed = NULL;
  PetscFunctionBegin;
  PetscCall(PetscObjectListDuplicate(((PetscObject)B)->olist, &composed));
  B->nullsp = B->transnullsp = B->nearnullsp = NULL;

  const PetscErrorCode error = MatCopy(A, B, DIFFERENT_NONZERO_PATTERN);

  B->nullsp = spaces[0];
  B->transnullsp = spaces[1];
  B->nearnullsp = spaces[2];
  PetscCall(PetscObjectListDuplicate(composed, &((PetscObject)B)->olist));
  PetscCall(PetscObjectListDestroy(&composed));
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatCopyEntries(Mat A, Mat B)
{
  PetscBool subset;
  int same;
  PetscFunctionBegin;
  if (!HmMatIsAIJ(A) || !HmMatIsAIJ(B) || !B->assembled) PetscFunctionReturn(CopyOtherPattern(A, B));

  PetscCall(HaveSamePattern(A, B, &same));
  if (same) PetscFunctionReturn(MatCopy(A, B, SAME_NONZERO_PATTERN));

  PetscCall(HmHostIsSubset(A, B, &subset));
  if (!subset) PetscFunctionReturn(CopyOtherPattern(A, B));

  PetscCall(MatZeroEntries(B));
  PetscCall(HmHostAddSubset(B, 1, A));
  PetscCall(MatAssemblyBegin(B, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(B, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether `type` names A's parent class, or a class derived from it, rather than the other of seq and mpi. */
static PetscBool KeepsKind(Mat A, MatType type)
{
  if (!HmMatIsAIJ(A)) return PETSC_FALSE;
  return StartsWith(type, HmMatIsParallel(A) ? "seq" : "mpi") ? PETSC_FALSE : PETSC_TRUE;
}

static MatType PlainTypeFor(MatType type)
{
  if (StartsWith(type, "seq")) return MATSEQAIJ;
  return StartsWith(type, "mpi") ? MATMPIAIJ : MATAIJ;
}

/* Some converters insist on a known symmetry, which a duplicate does not have in every version. */
static PetscErrorCode DuplicateToConvert(Mat A, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, B));
  PetscCall(MatPropagateSymmetryOptions(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refill(Mat A, MatType type, Mat B)
{
  Mat plain;
  PetscFunctionBegin;
  if (KeepsKind(A, type)) PetscFunctionReturn(HmMatCopyEntries(A, B));

  PetscCall(MatConvert(A, PlainTypeFor(type), MAT_INITIAL_MATRIX, &plain));
  const PetscErrorCode error = HmMatCopyEntries(plain, B);
  PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(error);
}

static PetscErrorCode ConvertFrom(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) PetscFunctionReturn(Refill(A, type, *B));

  if (!KeepsKind(A, type)) PetscCall(MatConvert(A, PlainTypeFor(type), reuse, B));
  else if (reuse == MAT_INITIAL_MATRIX) PetscCall(DuplicateToConvert(A, B));
  PetscCheck(HmMatIsAIJ(*B), PetscObjectComm((PetscObject)A), PETSC_ERR_SUP,
             "PETSc converts %s to %s where aij is asked for, so it cannot become %s", ((PetscObject)A)->type_name,
             ((PetscObject)*B)->type_name, type);
  PetscCall(HmMatAdopt(*B, strstr(type, "sell") ? HM_SELL_FAMILY : HM_AIJ_FAMILY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Given a type whose name begins with "sell", newer versions of MatSetType() convert to PETSc's own SELL first, which
   loses all but the entries. A second conversion follows, so this one can be left out. Only the address of the name,
   which is then a constant in PETSc's library, tells it from one that the program asks for. */
static PetscBool IsDetourThroughSELL(MatType type, MatReuse reuse)
{
  Dl_info name, petsc;
  if (reuse != MAT_INPLACE_MATRIX || strcmp(type, MATSELL) != 0) return PETSC_FALSE;
  if (!dladdr(type, &name) || !dladdr((void *)MatSetType, &petsc)) return PETSC_FALSE;
  return name.dli_fbase == petsc.dli_fbase ? PETSC_TRUE : PETSC_FALSE;
}

/* PETSc finds converters by exact name, and some build on the object they get, so they get a plain matrix. */
static PetscErrorCode ConvertTo(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const bool to_parent = !strcmp(type, MATAIJ) || !strcmp(type, HmMatParentType(HmMatIsParallel(A)));
  Mat plain = A;
  PetscFunctionBegin;
  if (IsDetourThroughSELL(type, reuse)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!strcmp(type, MATSAME) || (to_parent && reuse == MAT_REUSE_MATRIX)) PetscFunctionReturn(HmMatCopyEntries(A, *B));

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

void HmMatSetConvertOps(struct _MatOps *ops)
{
  ops->convertfrom = ConvertFrom;
  ops->convert = ConvertTo;
}
