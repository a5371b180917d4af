/* A program that asks for none of hipmat's types. It prints what must not depend on the library being loaded, and the
   seconds that its ghosted vectors took. */
#include <petscksp.h>

#include <stdlib.h>
#include <time.h>

enum { ROWS = 10, VECTORS = 20000 };

static void ShowChildEnvironment(const char when[])
{
  char command[160];
  (void)snprintf(command, sizeof command, "echo %s: $(env | grep -Ev '^(_|OMPI|PMIX?|ORTE|MPI)[_=]' | sort | cksum)",
                 when);
  (void)fflush(stdout);
  // NOLINTNEXTLINE(cert-env33-c): a child process is the point
  if (system(command) != 0) exit(1);
}

static PetscErrorCode TimeGhostedVectors(void)
{
  const PetscInt ghost = 0;
  Vec *vectors;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(VECTORS, &vectors));
  const clock_t start = clock();
  for (int i = 0; i < VECTORS; i++)
    PetscCall(VecCreateGhost(PETSC_COMM_WORLD, ROWS, PETSC_DECIDE, 1, &ghost, vectors + i));
  (void)fprintf(stderr, "seconds: %g\n", (double)(clock() - start) / CLOCKS_PER_SEC);

  for (int i = 0; i < VECTORS; i++) PetscCall(VecDestroy(vectors + i));
  PetscCall(PetscFree(vectors));
  PetscFunctionReturn(0);
}

/* A solver that hipmat wraps, on a vector that changes its type and gets ghosts, and whose array is out. */
static PetscErrorCode Solve(void)
{
  const PetscInt ghost = 0;
  const PetscScalar *array;
  Vec b, x;
  KSP ksp;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, ROWS, ROWS, PETSC_DECIDE, PETSC_DECIDE, 2, NULL, 0, NULL, &A));
  for (PetscInt i = 0; i < ROWS; i++) PetscCall(MatSetValue(A, i, i, 2 + i, INSERT_VALUES));
  for (PetscInt i = 0; i < ROWS; i++) PetscCall(MatSetValue(A, i, (i + 3) % ROWS, 1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(A, &b, NULL));
  PetscCall(VecSetType(b, VECMPI));
  PetscCall(VecMPISetGhost(b, 1, &ghost));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecSet(b, 1));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPFBCGSR));
  PetscCall(VecGetArrayRead(b, &array));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecRestoreArrayRead(b, &array));
  PetscCall(VecGetArrayRead(x, &array));
  for (int i = 0; i < ROWS; i++) printf("%a\n", (double)PetscRealPart(array[i]));
  PetscCall(VecRestoreArrayRead(x, &array));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscErrorCode (*constructor)(Vec);
  char plugin[PETSC_MAX_PATH_LEN] = "";
  ShowChildEnvironment("before");
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-load_here", plugin, sizeof plugin, NULL));
  if (*plugin) PetscCall(PetscDLLibraryAppend(PETSC_COMM_SELF, &PetscDLLibrariesLoaded, plugin));
  PetscCall(VecInitializePackage());
  PetscCall(PetscFunctionListFind(VecList, "hip", &constructor));
  (void)fprintf(stderr, "loaded: %d\n", constructor != NULL);

  ShowChildEnvironment("during");
  if (PetscGlobalSize == 1) PetscCall(Solve());
  if (PetscGlobalSize == 1) PetscCall(TimeGhostedVectors());
  PetscCall(PetscFinalize());
  ShowChildEnvironment("after");
  return 0;
}
