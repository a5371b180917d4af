/* Functions of PETSc that test for AIJ's exact name, in a program that is not linked with hipmat and so calls PETSc's
   own. */
#include <petscksp.h>

#define Expect(condition) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_USER, "Expected %s", #condition)

enum { HOST, DEVICE, ROWS = 900 };

static PetscErrorCode CreateLaplacian(MatType type, Mat *A)
{
  PetscInt first, end;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - 1, i, i + 1 < ROWS ? i + 1 : -1};
    const PetscScalar values[] = {-1, 2 + (PetscReal)i / ROWS, -1};
    PetscCall(MatSetValues(*A, 1, &i, 3, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode ExpectSequential(Mat A)
{
  PetscMPIInt ranks;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)A), &ranks));
  Expect(ranks == 1);
  return 0;
}

static PetscErrorCode CompareAndDestroy(Mat B[2])
{
  PetscBool same;
  PetscCall(MatMultEqual(B[HOST], B[DEVICE], 3, &same));
  Expect(same);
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

static PetscErrorCode LocalRowsOfALevel(Mat A)
{
  PetscBool on_device;
  PetscInt levels;
  Mat level, local;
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
  PetscCall(KSPGetOperators(smoother, &level, NULL));
  PetscCall(PetscObjectTypeCompare((PetscObject)level, "hiplevelaij", &on_device));
  Expect(on_device);

  if (PetscGlobalSize > 1) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode error = MatAIJGetLocalMat(level, &local);
    PetscCall(PetscPopErrorHandler());
    Expect(error == PETSC_ERR_SUP);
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
    PetscCall(CreateLaplacian(MATAIJ, A + HOST));
    PetscCall(CreateLaplacian(types[t], A + DEVICE));
    PetscCall(LocalRows(A));
    PetscCall(Kaij(A));
    PetscCall(LocalRowsOfALevel(A[DEVICE]));
    PetscCall(CompareAndDestroy(A));
  }
  return PetscFinalize();
}
