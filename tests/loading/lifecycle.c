/* Starts and ends PETSc twice, loading the plugin again each time. It is not linked with hipmat, so PETSc's own
   loader opens and closes the library. */
#include <petscmat.h>

#include <dlfcn.h>

static PetscErrorCode CountMultiplies(PetscInt64 *count)
{
  PetscErrorCode (*get)(const char[], PetscInt64 *);
  PetscFunctionBeginUser;
  *(void **)&get = dlsym(dlopen(NULL, RTLD_LAZY), "HipmatGetCounter");
  PetscCheck(get, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat is not loaded");
  PetscCall(get("device MatMult calls", count));
  PetscFunctionReturn(0);
}

static PetscErrorCode MultiplyAroundSecondLoad(const char *plugin)
{
  enum { ROWS = 70 };
  Mat A;
  Vec x, y;
  PetscFunctionBeginUser;
  PetscCall(PetscDLLibraryAppend(PETSC_COMM_WORLD, &PetscDLLibrariesLoaded, plugin));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, ROWS, ROWS, PETSC_DECIDE, PETSC_DECIDE));
  PetscCall(MatSetType(A, "sellhip"));
  PetscCall(MatSetUp(A));
  for (PetscInt i = 0; i < ROWS; i++) PetscCall(MatSetValue(A, i, ROWS - 1 - i, i + 1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &x, &y));
  for (int round = 1; round <= 2; round++) {
    PetscReal sum;
    PetscInt64 count = 0;
    PetscCall(VecSet(x, 2 * round));
    PetscCall(MatMult(A, x, y));
    PetscCall(VecNorm(y, NORM_1, &sum));
    PetscCheck(sum == round * ROWS * (ROWS + 1), PETSC_COMM_SELF, PETSC_ERR_PLIB, "Wrong product: %g", (double)sum);
    PetscCall(CountMultiplies(&count));
    PetscCheck(count == round, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%d device multiplies, not %d", (int)count, round);
    /* A list of its own, or PETSc would see the name and not call the plugin again. */
    PetscDLLibrary again = NULL;
    PetscCall(PetscDLLibraryOpen(PETSC_COMM_WORLD, plugin, &again));
    PetscCall(PetscDLLibraryClose(again));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  if (argc != 2 || MPI_Init(&argc, &argv) != MPI_SUCCESS) return 2;
  for (int life = 0; life < 2; life++) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MultiplyAroundSecondLoad(argv[1]));
    PetscCall(PetscFinalize());
  }
  return MPI_Finalize();
}
