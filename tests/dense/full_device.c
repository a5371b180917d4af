/* Dense matrices, and a basis if there is SLEPc, for which the first rank's device has no room. */
#include "backend.h"
#include "support.h"

#if WITH_SLEPC
#include <slepcbv.h>
#else
#define SlepcInitialize PetscInitialize
#define SlepcFinalize PetscFinalize
#endif

enum { ROWS = 60, COLUMNS = 4 };

/* X becomes 2 X (X^T X) with the first column shifted, and y a combination of its columns. */
static PetscErrorCode UseMatrix(Mat X, Vec y, PetscReal *norm)
{
  Mat gram, next;
  Vec column, factors;
  PetscFunctionBeginUser;
  PetscCall(MatTransposeMatMult(X, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &gram));
  PetscCall(MatMatMult(X, gram, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &next));
  PetscCall(MatCopy(next, X, SAME_NONZERO_PATTERN));
  PetscCall(MatAXPY(X, 1, next, SAME_NONZERO_PATTERN));
  PetscCall(MatDenseGetColumnVec(X, 0, &column));
  PetscCall(VecShift(column, 1));
  PetscCall(MatDenseRestoreColumnVec(X, 0, &column));
  PetscCall(MatNorm(X, NORM_FROBENIUS, norm));

  PetscCall(MatCreateVecs(X, &factors, NULL));
  PetscCall(FillOnHost(factors, 2));
  PetscCall(MatMult(X, factors, y));
  PetscCall(VecDestroy(&factors));
  PetscCall(MatDestroy(&gram));
  PetscCall(MatDestroy(&next));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseBasis(PETSC_UNUSED Mat X, PETSC_UNUSED int side)
{
  PetscFunctionBeginUser;
#if WITH_SLEPC
  BV bv;
  Mat A;
  PetscCall(BVCreateFromMat(X, &bv));
  PetscCall(BVSetType(bv, side ? BVHIP : BVCONTIGUOUS));
  PetscCall(BVOrthogonalize(bv, NULL));
  PetscCall(BVGetMat(bv, &A));
  PetscCall(MatCopy(A, X, SAME_NONZERO_PATTERN));
  PetscCall(BVRestoreMat(bv, &A));
  PetscCall(BVDestroy(&bv));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscReal norm[2];
  Mat X[2];
  Vec y[2];

  PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatSynchronize());
  if (!PetscGlobalRank) hm_emu_limit_memory((size_t)Counter("device memory in use") + 1);

  BOTH(side)
  {
    PetscCall(
        (side ? MatCreateDenseHIP : MatCreateDense)(WORLD, ROWS, PETSC_DECIDE, PETSC_DECIDE, COLUMNS, NULL, X + side));
    PetscCall(MatCreateVecs(X[side], NULL, y + side));
    PetscCall(FillDense(X[side], 1));
    PetscCall(UseMatrix(X[side], y[side], norm + side));
    PetscCall(UseBasis(X[side], side));
  }
  Expect(PetscGlobalRank || Counter("host fallbacks"), "the device had room after all");

  PetscCall(ExpectClose(norm[OURS], norm[HOST], norm[HOST]));
  PetscCall(ExpectSameVec(y[OURS], y[HOST]));
  PetscCall(ExpectSameDense(X[OURS], X[HOST]));
  BOTH(side) PetscCall(MatDestroy(X + side));
  BOTH(side) PetscCall(VecDestroy(y + side));
  PetscCall(SlepcFinalize());
  return 0;
}
