/* Functions of PETSc that test for AIJ's exact name, in a program that is not linked with hipmat and so calls PETSc's
   own. */
#include "petsc_test.h"

#include <petscksp.h>

enum { HOST, DEVICE, ROWS = 900 };

static PetscErrorCode ExpectSequential(Mat A)
{
  PetscMPIInt ranks;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)A), &ranks));
  Expect(ranks == 1, "the local rows are on %d ranks", ranks);
  return 0;
}

static PetscErrorCode CompareAndDestroy(Mat B[2])
{
  PetscBool same;
  PetscCall(MatMultEqual(B[HOST], B[DEVICE], 3, &same));
  Expect(same, "the products differ");
  PetscCall(MatDestroy(B + HOST));
  return MatDestroy(B + DEVICE);
}

static PetscErrorCode LocalRows(Mat A[2])
{
  Mat local[2];
  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatAIJGetLocalMat(A[side], local + side));
  PetscCall(ExpectSequential(local[DEVICE]));
  PetscCall(CompareAndDestroy(local));
  if (PetscGlobalSize == 1) return 0;

  for (int side = HOST; side <= DEVICE; side++)
    PetscCall(MatMPIAIJGetLocalMatCondensed(A[side], MAT_INITIAL_MATRIX, NULL, NULL, local + side));
  return CompareAndDestroy(local);
}

static PetscErrorCode Kaij(Mat A[2])
{
  const PetscScalar S[] = {1, 2, 3, 4}, T[] = {5, 6, 7, 9};
  Mat K[2];
  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatCreateKAIJ(A[side], 2, 2, S, T, K + side));
  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatScale(A[side], 3));
  return CompareAndDestroy(K);
}

/* The level belongs to the preconditioner. */
static PetscErrorCode CreateLevel(Mat A, PC *created, Mat *level)
{
  PetscBool on_device;
  PetscInt levels;
  KSP smoother;
  PC pc;
  PetscCall(PetscOptionsInsertString(NULL, "-hipmat_gamg_host_limit 0 -pc_gamg_process_eq_limit 1"));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCall(PCMGGetSmoother(pc, levels - 2, &smoother));
  PetscCall(KSPGetOperators(smoother, level, NULL));
  PetscCall(PetscObjectTypeCompare((PetscObject)*level, "hiplevelaij", &on_device));
  Expect(on_device, "the level was built on the host");
  *created = pc;
  return 0;
}

static PetscErrorCode Maij(Mat A[2])
{
  Mat M[2];
  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatCreateMAIJ(A[side], 2, M + side));
  return CompareAndDestroy(M);
}

static PetscErrorCode OfALevel(Mat A, PetscErrorCode (*compare)(Mat[2]))
{
  Mat level[2];
  PC pc[2];
  for (int side = HOST; side <= DEVICE; side++) PetscCall(CreateLevel(A, pc + side, level + side));
  PetscCall(MatConvert(level[HOST], MATAIJ, MAT_INITIAL_MATRIX, level + HOST));
  PetscCall(compare(level));
  PetscCall(MatDestroy(level + HOST));
  for (int side = HOST; side <= DEVICE; side++) PetscCall(PCDestroy(pc + side));
  return 0;
}

static PetscErrorCode LocalRowsOfALevel(Mat A)
{
  Mat level, local;
  PC pc;
  PetscCall(CreateLevel(A, &pc, &level));
  if (PetscGlobalSize > 1) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode error = MatAIJGetLocalMat(level, &local);
    PetscCall(PetscPopErrorHandler());
    Expect(error == PETSC_ERR_SUP, "the level was not refused");
    PetscCall(MatAssemblyBegin(level, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(level, MAT_FINAL_ASSEMBLY));
  }
  PetscCall(MatAIJGetLocalMat(level, &local));
  PetscCall(ExpectSequential(local));
  PetscCall(MatDestroy(&local));
  return PCDestroy(&pc);
}

int main(int argc, char **argv)
{
  const MatType types[] = {"sellhip", "aijhipsparse"};
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  /* A PETSc with HIP keeps its own aijhipsparse. */
  for (int t = 0; t < (PetscDefined(HAVE_HIP) ? 1 : 2); t++) {
    Mat A[2];
    PetscCall(CreateTridiagonal(MATAIJ, ROWS, 2, 1, A + HOST));
    PetscCall(CreateTridiagonal(types[t], ROWS, 2, 1, A + DEVICE));
    PetscCall(LocalRows(A));
    PetscCall(Kaij(A));
    PetscCall(LocalRowsOfALevel(A[DEVICE]));
    PetscCall(OfALevel(A[DEVICE], Kaij));
    PetscCall(OfALevel(A[DEVICE], Maij));
    PetscCall(CompareAndDestroy(A));
  }
#if PETSC_VERSION_GE(3, 20, 0)
  Mat dense;
  PetscCall(MatCreateDenseFromVecType(PETSC_COMM_WORLD, VECHIP, 3, PETSC_DECIDE, PETSC_DECIDE, 2, -1, NULL, &dense));
  PetscCall(MatDestroy(&dense));
#endif
  return PetscFinalize();
}
