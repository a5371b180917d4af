/* Replaces MatSeqAIJKron() and the methods of a parallel KAIJ matrix, so that our matrices pose as AIJ in them. The
   set-up of the time stepper irk, which makes a KAIJ matrix of the Jacobian, is replaced in the same way.

   Each only reads the host's arrays, but tests for the exact name seqaij. Without this hook they refuse our types. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/adopt.h"
#include "petsc/mat/parent.h"

#include <petsc/private/tsimpl.h>

static struct {
  HmMatMethod create_aij, create_kaij;
  PetscErrorCode (*kron)(Mat, Mat, MatReuse, Mat *);
  struct _MatOps kaij;
  PetscErrorCode (*get_diagonal_block)(Mat, Mat *);
  PetscErrorCode (*convert)(Mat, MatType, MatReuse, Mat *);
  PetscErrorCode (*create_irk)(TS), (*set_up_irk)(TS);
} parent;

static PetscErrorCode Kron(Mat A, Mat B, MatReuse reuse, Mat *C)
{
  PetscFunctionBegin;
  PetscCall(HM_POSING(B, parent.kron(A, B, reuse, C)));
  if (reuse == MAT_INITIAL_MATRIX && HmMatIsOurs(A)) PetscCall(HmMatAdoptLike(*C, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateAIJ(Mat A)
{
  PetscFunctionBegin;
  PetscCall(parent.create_aij(A));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatSeqAIJKron_C", &parent.kron));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatSeqAIJKron_C", Kron));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Mat Inner(Mat K)
{
  Mat A = NULL;
  return MatKAIJGetAIJ(K, &A) ? NULL : A;
}

/* Each of these makes new KAIJ matrices of the two blocks if the AIJ matrix has changed. */
static PetscErrorCode SetUp(Mat K) { return HM_POSING(Inner(K), parent.kaij.setup(K)); }
static PetscErrorCode Mult(Mat K, Vec x, Vec y) { return HM_POSING(Inner(K), parent.kaij.mult(K, x, y)); }
static PetscErrorCode MultAdd(Mat K, Vec x, Vec y, Vec z)
{
  return HM_POSING(Inner(K), parent.kaij.multadd(K, x, y, z));
}
static PetscErrorCode InvertBlockDiagonal(Mat K, const PetscScalar **values)
{
  return HM_POSING(Inner(K), parent.kaij.invertblockdiagonal(K, values));
}
static PetscErrorCode GetRow(Mat K, PetscInt row, PetscInt *count, PetscInt **columns, PetscScalar **values)
{
  return HM_POSING(Inner(K), parent.kaij.getrow(K, row, count, columns, values));
}
static PetscErrorCode GetDiagonalBlock(Mat K, Mat *block)
{
  return HM_POSING(Inner(K), parent.get_diagonal_block(K, block));
}
static PetscErrorCode Convert(Mat K, MatType type, MatReuse reuse, Mat *B)
{
  return HM_POSING(Inner(K), parent.convert(K, type, reuse, B));
}

static PetscErrorCode CreateKAIJ(Mat K)
{
  PetscFunctionBegin;
  PetscCall(parent.create_kaij(K));
  if (!HmMatIsParallel(K)) PetscFunctionReturn(PETSC_SUCCESS);

  parent.kaij = *K->ops;
  K->ops->setup = SetUp;
  K->ops->mult = Mult;
  K->ops->multadd = MultAdd;
  K->ops->invertblockdiagonal = InvertBlockDiagonal;
  K->ops->getrow = GetRow;

  PetscCall(PetscObjectQueryFunction((PetscObject)K, "MatGetDiagonalBlock_C", &parent.get_diagonal_block));
  PetscCall(PetscObjectComposeFunction((PetscObject)K, "MatGetDiagonalBlock_C", GetDiagonalBlock));
  PetscCall(PetscObjectQueryFunction((PetscObject)K, "MatConvert_mpikaij_mpiaij_C", &parent.convert));
  PetscCall(PetscObjectComposeFunction((PetscObject)K, "MatConvert_mpikaij_mpiaij_C", Convert));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpIRK(TS ts)
{
  Mat jacobian;
  PetscFunctionBegin;
  PetscCall(TSGetIJacobian(ts, &jacobian, NULL, NULL, NULL));
  PetscCall(HM_POSING(jacobian, parent.set_up_irk(ts)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateIRK(TS ts)
{
  PetscFunctionBegin;
  PetscCall(parent.create_irk(ts));
  parent.set_up_irk = ts->ops->setup;
  ts->ops->setup = SetUpIRK;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmKroneckerRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapMat(MATSEQAIJ, CreateAIJ, &parent.create_aij));
  PetscCall(PetscFunctionListFind(MatList, MATMPIKAIJ, &parent.create_kaij));
  PetscCall(MatRegister(MATMPIKAIJ, CreateKAIJ));
  PetscCall(MatRegister(MATKAIJ, CreateKAIJ));

  PetscCall(TSInitializePackage());
  PetscCall(PetscFunctionListFind(TSList, TSIRK, &parent.create_irk));
  PetscCall(TSRegister(TSIRK, CreateIRK));
  PetscFunctionReturn(PETSC_SUCCESS);
}
