/* What densehip is for: which operations leave it on the device. And what it says when it is misused. */
#include "support.h"

#include <petscksp.h>

enum { ROWS = 2000, COLUMNS = 9 };

static PetscInt64 VectorBytes(void) { return LocalRows(ROWS, 0) * (PetscInt64)sizeof(PetscScalar); }

#define ExpectError(call)                                                                                              \
  do {                                                                                                                 \
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));                                                   \
    const PetscErrorCode error_of_call = (call);                                                                       \
    PetscCall(PetscPopErrorHandler());                                                                                 \
    Expect(error_of_call, "%s should have failed", #call);                                                             \
  } while (0)

static PetscErrorCode CreateOperator(MatType type, Mat *A) { return CreateTridiagonal(type, ROWS, 2.1, 0, A); }

static PetscErrorCode CreateBlock(PetscBool ours, Mat *X)
{
  PetscFunctionBeginUser;
  PetscCall((ours ? MatCreateDenseHIP : MatCreateDense)(WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, COLUMNS, NULL, X));
  PetscCall(FillDense(*X, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The step of a block method: X becomes (AX) (X^T A^T A X), scaled, plus A^T X. */
static PetscErrorCode BlockStep(Mat A, Mat X)
{
  Mat AX, gram, next, AtX;
  PetscReal norm;
  PetscFunctionBeginUser;
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &AX));
  PetscCall(MatTransposeMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &AtX));
  PetscCall(MatTransposeMatMult(AX, AX, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &gram));
  PetscCall(MatMatMult(AX, gram, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &next));
  PetscCall(MatNorm(next, NORM_FROBENIUS, &norm));
  PetscCall(MatScale(next, 1 / norm));
  PetscCall(MatAXPY(next, 1, AtX, SAME_NONZERO_PATTERN));
  PetscCall(MatCopy(next, X, SAME_NONZERO_PATTERN));

  Mat *made[] = {&AX, &gram, &next, &AtX};
  for (int i = 0; i < LENGTH(made); i++) PetscCall(MatDestroy(made[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BlockMethodStaysOnDevice(void)
{
  PetscInt64 before = 0;
  Mat A[2], X[2];
  PetscFunctionBeginUser;
  BOTH(side)
  {
    PetscCall(CreateOperator(side ? MATSELLHIP : MATAIJ, A + side));
    PetscCall(CreateBlock(side == OURS, X + side));
    PetscCall(BlockStep(A[side], X[side]));
    before = BytesMoved();
    PetscCall(BlockStep(A[side], X[side]));
  }
  Expect(BytesMoved() - before < VectorBytes() / 2, "%" PetscInt64_FMT " bytes crossed", BytesMoved() - before);

  PetscCall(ExpectSameDense(X[OURS], X[HOST]));
  BOTH(side) PetscCall(MatDestroy(A + side));
  BOTH(side) PetscCall(MatDestroy(X + side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostCodeMovesOnlyItsColumn(void)
{
  Vec column;
  Mat X;
  PetscFunctionBeginUser;
  PetscCall(CreateBlock(PETSC_TRUE, &X));
  PetscCall(MatScale(X, 2));

  const PetscInt64 before = BytesMoved();
  PetscCall(MatDenseGetColumnVec(X, 3, &column));
  PetscCall(FillOnHost(column, 2));
  PetscCall(MatDenseRestoreColumnVec(X, 3, &column));
  PetscCall(MatScale(X, 2));
  Expect(BytesMoved() - before <= 2 * VectorBytes(), "%" PetscInt64_FMT " bytes crossed", BytesMoved() - before);
  PetscCall(MatDestroy(&X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const char options[], Mat A, Mat B, Mat X, PetscInt64 *bytes, PetscInt *iterations)
{
  KSP ksp;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(KSPCreate(WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPMatSolve(ksp, B, X));

  const PetscInt64 before = BytesMoved();
  PetscCall(KSPMatSolve(ksp, B, X));
  *bytes = BytesMoved() - before;
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareSolves(const char options[], PetscBool ours)
{
  Mat A[2], B[2], X[2];
  PetscInt iterations;
  PetscInt64 bytes;
  PetscFunctionBeginUser;
  BOTH(side)
  {
    PetscCall(CreateOperator(side ? MATSELLHIP : MATAIJ, A + side));
    PetscCall(CreateBlock(side && ours, B + side));
    PetscCall(MatDuplicate(B[side], MAT_DO_NOT_COPY_VALUES, X + side));
    PetscCall(Solve(options, A[side], B[side], X[side], &bytes, &iterations));
  }
  const double vectors = (double)bytes / (double)VectorBytes() / COLUMNS / (double)iterations;
  PetscCall(PetscPrintf(WORLD, "%s, %s: %.4f vectors for each column and iteration\n", options,
                        ours ? "densehip" : "dense", vectors));
  Expect(vectors < 0.1, "the columns cross the bus");

  PetscCall(ExpectSameDense(X[OURS], X[HOST]));
  BOTH(side)
  {
    PetscCall(MatDestroy(A + side));
    PetscCall(MatDestroy(B + side));
    PetscCall(MatDestroy(X + side));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolvesStayOnDevice(void)
{
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_max_it 40 -ksp_rtol 1e-30 -options_left 0"));
  PetscCall(CompareSolves("-ksp_type cg -pc_type jacobi", PETSC_FALSE));
  PetscCall(CompareSolves("-ksp_type richardson -pc_type jacobi", PETSC_FALSE));
  PetscCall(CompareSolves("-ksp_type cg -pc_type jacobi -ksp_max_it 4", PETSC_TRUE));
  PetscCall(CompareSolves("-ksp_type richardson -pc_type jacobi", PETSC_TRUE));
  PetscCall(CompareSolves("-ksp_type preonly -pc_type bjacobi -ksp_matsolve_batch_size 4", PETSC_TRUE));
  PetscCall(PetscOptionsClearValue(NULL, "-ksp_matsolve_batch_size"));
  if (PetscGlobalSize == 1)
    PetscCall(CompareSolves("-ksp_type preonly -pc_type gamg -hipmat_gamg_setup host", PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Its one iteration is a whole cycle, with products on each level. */
static PetscErrorCode HostBlocksCrossOnce(void)
{
  const double halos = PetscGlobalSize == 1 ? 0.01 : 0.3; /* and the coarsest level, beside so few rows */
  PetscInt iterations;
  PetscInt64 bytes;
  Mat A, B[2], X[2];
  PetscFunctionBeginUser;
  PetscCall(CreateOperator(MATSELLHIP, &A));
  BOTH(side)
  {
    PetscCall(CreateBlock(side == OURS, B + side));
    PetscCall(MatDuplicate(B[side], MAT_DO_NOT_COPY_VALUES, X + side));
    PetscCall(Solve("-ksp_type preonly -pc_type gamg -hipmat_gamg_setup device -hipmat_gamg_host_limit 500", A, B[side],
                    X[side], &bytes, &iterations));
    const double vectors = (double)bytes / (double)VectorBytes() / COLUMNS;
    Expect(vectors < (side ? 0 : 2) + halos, "%g vectors crossed for each column", vectors);
  }

  PetscCall(ExpectSameDense(X[OURS], X[HOST]));
  BOTH(side) PetscCall(MatDestroy(B + side));
  BOTH(side) PetscCall(MatDestroy(X + side));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The second matrix stands on the device array of the first. */
static PetscErrorCode DeviceArrays(void)
{
  PetscScalar *array;
  Mat host, X, alias;
  PetscFunctionBeginUser;
  PetscCall(CreateBlock(PETSC_FALSE, &host));
  PetscCall(CreateBlock(PETSC_TRUE, &X));
  ExpectError(MatDenseHIPGetArray(host, &array));

  PetscCall(MatDenseHIPGetArray(X, &array));
  PetscCall(MatCreateDenseHIP(WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, COLUMNS, array, &alias));
  PetscCall(MatScale(alias, 3));
  PetscCall(MatDestroy(&alias));
  PetscCall(MatDenseHIPRestoreArray(X, &array));

  PetscCall(MatScale(host, 3));
  PetscCall(ExpectSameDense(X, host));
  PetscCall(MatDestroy(&host));
  PetscCall(MatDestroy(&X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Released programs got a host matrix for the name, and may ask for its name or for the type once more. */
static PetscErrorCode KeepsTheHostsName(void)
{
  PetscBool dense;
  Mat host, X;
  PetscFunctionBeginUser;
  PetscCall(CreateBlock(PETSC_FALSE, &host));
  PetscCall(CreateBlock(PETSC_FALSE, &X));
  for (int i = 0; i < 2; i++) PetscCall(MatSetType(X, MATDENSEHIP));
  PetscCall(MatScale(X, -1));
  PetscCall(MatSetType(X, MATDENSEHIP));
  PetscCall(MatScale(X, -1));

  PetscCall(PetscObjectTypeCompareAny((PetscObject)X, &dense, MATSEQDENSE, MATMPIDENSE, ""));
  Expect(dense, "the name is another");
  PetscCall(ExpectSameDense(X, host));
  PetscCall(MatSetType(X, MATAIJ));
  PetscCall(MatDestroy(&host));
  PetscCall(MatDestroy(&X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MisuseIsRefused(void)
{
  PetscScalar *array;
  Vec column, other;
  Mat X, part;
  PetscFunctionBeginUser;
  PetscCall(CreateBlock(PETSC_TRUE, &X));
  PetscCall(MatDenseGetColumnVec(X, 0, &column));
  ExpectError(MatDenseGetColumnVec(X, 1, &other));
  ExpectError(MatDenseGetSubMatrix(X, 0, ROWS, 0, 1, &part));
  ExpectError(MatDenseResetArray(X));
  PetscCall(MatDenseRestoreColumnVec(X, 0, &column));
  ExpectError(MatDenseRestoreColumnVec(X, 0, &column));
  PetscCall(MatDestroy(&X));

  PetscCall(CreateBlock(PETSC_FALSE, &X));
  PetscCall(MatDenseGetArray(X, &array));
  PetscCall(MatConvert(X, MATDENSEHIP, MAT_INPLACE_MATRIX, &X));
  PetscCall(MatScale(X, 2));
  ExpectError(MatDenseRestoreArray(X, &array));
  PetscCall(MatDestroy(&X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc runs the plain product's code for this one, which reads the host's array. */
static PetscErrorCode SymmetricBlocksTransposed(void)
{
  Mat A, X[2], Y[2];
  PetscFunctionBeginUser;
  PetscCall(CreateOperator(MATAIJ, &A));
  PetscCall(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(MatConvert(A, MATSBAIJ, MAT_INPLACE_MATRIX, &A));
  for (int ours = 0; ours < 2; ours++) {
    PetscCall(CreateBlock((PetscBool)ours, X + ours));
    PetscCall(MatScale(X[ours], 3));
    PetscCall(MatTransposeMatMult(A, X[ours], MAT_INITIAL_MATRIX, PETSC_DEFAULT, Y + ours));
  }
  PetscCall(ExpectSameDense(Y[1], Y[0]));

  for (int ours = 0; ours < 2; ours++) {
    PetscCall(MatDestroy(X + ours));
    PetscCall(MatDestroy(Y + ours));
  }
  PetscFunctionReturn(MatDestroy(&A));
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(BlockMethodStaysOnDevice());
  PetscCall(HostCodeMovesOnlyItsColumn());
  PetscCall(DeviceArrays());
  PetscCall(KeepsTheHostsName());
  PetscCall(MisuseIsRefused());
  PetscCall(SolvesStayOnDevice());
  PetscCall(HostBlocksCrossOnce());
  if (PetscGlobalSize == 1) PetscCall(SymmetricBlocksTransposed());
  PetscCall(PetscFinalize());
  return 0;
}
