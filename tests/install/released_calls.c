/* A program of the release's time, which released.py compiles against that release's header. Keep its calls as they
   are: they stand for users' programs. */
#include <hipmat.h>

enum { N = 5 };

#define Expect(condition) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s", #condition)

static PetscErrorCode ExpectSum(Vec v, PetscScalar expected)
{
  PetscScalar sum;
  PetscFunctionBeginUser;
  PetscCall(VecSum(v, &sum));
  Expect(sum == expected);
  PetscFunctionReturn(0);
}

/* Makes A twice the identity, and multiplies ones by it. */
static PetscErrorCode FillAndMultiply(Mat A, Vec x, Vec y)
{
  PetscInt64 before, after;
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < N; i++) PetscCall(MatSetValue(A, i, i, 2, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecSet(x, 1));

  PetscCall(HipmatGetCounter("device MatMult calls", &before));
  PetscCall(MatMult(A, x, y));
  PetscCall(HipmatGetCounter("device MatMult calls", &after));
  Expect(after > before);
  PetscCall(ExpectSum(y, 2 * N));
  PetscFunctionReturn(0);
}

static PetscErrorCode UseSell(Vec x, Vec y)
{
  PetscReal fill, mean, variance;
  PetscInt widest;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(MatCreateSeqSELLHIP(PETSC_COMM_SELF, N, N, 1, NULL, &A));
  PetscCall(MatSeqSELLSetSliceHeight(A, 4));
  PetscCall(FillAndMultiply(A, x, y));
  PetscCall(MatSeqSELLGetFillRatio(A, &fill));
  PetscCall(MatSeqSELLGetMaxSliceWidth(A, &widest));
  PetscCall(MatSeqSELLGetAvgSliceWidth(A, &mean));
  PetscCall(MatSeqSELLGetVarSliceSize(A, &variance));
  Expect(fill >= 0 && fill < 1 && widest == 1 && mean == 1 && variance >= 0);
  PetscCall(MatDestroy(&A));

  PetscCall(MatCreateSELLHIP(PETSC_COMM_SELF, N, N, N, N, 1, NULL, 0, NULL, &A));
  PetscCall(FillAndMultiply(A, x, y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

/* With no kernel of its own, the program reaches device memory by wrapping it in a vector. */
static PetscErrorCode UseAij(Vec x, Vec y)
{
  const PetscScalar *read;
  PetscScalar *values;
  const int *i, *j;
  Vec wrapper;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJHIPSPARSE(PETSC_COMM_SELF, N, N, N, N, 1, NULL, 0, NULL, &A));
  PetscCall(MatHIPSPARSESetFormat(A, MAT_HIPSPARSE_ALL, MAT_HIPSPARSE_HYB));
  PetscCall(MatHIPSPARSESetUseCPUSolve(A, PETSC_TRUE));
  PetscCall(FillAndMultiply(A, x, y));
  PetscCall(MatDestroy(&A));

  PetscCall(MatCreateSeqAIJHIPSPARSE(PETSC_COMM_SELF, N, N, 1, NULL, &A));
  PetscCall(FillAndMultiply(A, x, y));
  PetscCall(MatSeqAIJHIPSPARSEGetIJ(A, PETSC_FALSE, &i, &j));
  Expect(i && j);
  PetscCall(MatSeqAIJHIPSPARSERestoreIJ(A, PETSC_FALSE, &i, &j));

  PetscCall(MatSeqAIJHIPSPARSEGetArray(A, &values));
  PetscCall(VecCreateSeqHIPWithArray(PETSC_COMM_SELF, 1, N, values, &wrapper));
  PetscCall(VecScale(wrapper, 3));
  PetscCall(VecDestroy(&wrapper));
  PetscCall(MatSeqAIJHIPSPARSERestoreArray(A, &values));
  PetscCall(MatMult(A, x, y));
  PetscCall(ExpectSum(y, 6 * N));

  PetscCall(MatSeqAIJHIPSPARSEGetArrayRead(A, &read));
  PetscCall(VecCreateMPIHIPWithArray(PETSC_COMM_SELF, 1, N, N, read, &wrapper));
  PetscCall(ExpectSum(wrapper, 6 * N));
  PetscCall(VecDestroy(&wrapper));
  PetscCall(MatSeqAIJHIPSPARSERestoreArrayRead(A, &read));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

static PetscErrorCode UseVectors(Vec x)
{
  const PetscScalar *read;
  PetscScalar *written;
  Vec other;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPIHIP(PETSC_COMM_SELF, N, N, &other));
  PetscCall(VecHIPGetArrayWrite(x, &written));
  PetscCall(VecHIPPlaceArray(other, written));
  PetscCall(VecSet(other, 7));
  PetscCall(VecHIPResetArray(other));
  PetscCall(VecHIPRestoreArrayWrite(x, &written));
  PetscCall(ExpectSum(x, 7 * N));

  PetscCall(VecHIPGetArrayRead(x, &read));
  PetscCall(VecHIPPlaceArray(other, read));
  PetscCall(ExpectSum(other, 7 * N));
  PetscCall(VecHIPResetArray(other));
  PetscCall(VecHIPRestoreArrayRead(x, &read));
  PetscCall(VecDestroy(&other));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  void *stream;
  Vec x, y;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(VecCreateSeqHIP(PETSC_COMM_SELF, N, &x));
  PetscCall(VecDuplicate(x, &y));

  PetscCall(UseSell(x, y));
  PetscCall(UseAij(x, y));
  PetscCall(UseVectors(x));
  PetscCall(HipmatGetStream(&stream));
  PetscCall(HipmatSynchronize());
  PetscCall(HipmatView(PETSC_VIEWER_STDOUT_SELF));

  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(PetscFinalize());
  return 0;
}
