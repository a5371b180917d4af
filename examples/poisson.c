/* Solves a 3D Poisson problem. This is a plain PETSc program: the options alone put it on the GPU.

     poisson -n 32 -dll_append libhipmat.so -mat_type sellhip -vec_type hip -hipmat_view */
#include <petscksp.h>

static PetscReal Bump(PetscInt i, PetscInt n)
{
  const PetscReal x = (PetscReal)(i + 1) / (PetscReal)(n + 1);
  return 4 * x * (1 - x);
}

/* The 7-point stencil is exact for the solution, a product of three parabolas, so all error is the solver's. */
static PetscErrorCode Discretize(PetscInt n, Mat A, Vec b, Vec solution)
{
  const PetscReal weight = (PetscReal)(n + 1) * (PetscReal)(n + 1);
  const PetscInt stride[3] = {1, n, n * n};
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    PetscReal u[3];
    PetscCall(MatSetValue(A, row, row, 6 * weight, INSERT_VALUES));
    for (int axis = 0; axis < 3; axis++) {
      const PetscInt i = row / stride[axis] % n;
      u[axis] = Bump(i, n);
      if (i > 0) PetscCall(MatSetValue(A, row, row - stride[axis], -weight, INSERT_VALUES));
      if (i < n - 1) PetscCall(MatSetValue(A, row, row + stride[axis], -weight, INSERT_VALUES));
    }
    PetscCall(VecSetValue(solution, row, u[0] * u[1] * u[2], INSERT_VALUES));
    PetscCall(VecSetValue(b, row, 8 * (u[0] * u[1] + u[1] * u[2] + u[2] * u[0]), INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(b));
  PetscCall(VecAssemblyEnd(b));
  PetscCall(VecAssemblyBegin(solution));
  PetscCall(VecAssemblyEnd(solution));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscInt n = 16, iterations;
  PetscReal error;
  Mat A;
  Vec x, b, solution;
  KSP ksp;
  PC pc;

  PetscCall(PetscInitialize(&argc, &argv, NULL, "Solves a Poisson problem on a cube of -n points a side.\n"));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCheck(n >= 1 && n <= 1000, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-n must be from 1 to 1000");
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, n * n * n, n * n * n));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSeqAIJSetPreallocation(A, 7, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, 7, NULL, 6, NULL));
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecSetSizes(x, PETSC_DECIDE, n * n * n));
  PetscCall(VecSetFromOptions(x));
  PetscCall(VecDuplicate(x, &b));
  PetscCall(VecDuplicate(x, &solution));
  PetscCall(Discretize(n, A, b, solution));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCJACOBI));
  PetscCall(KSPSetTolerances(ksp, PETSC_SMALL, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));

  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecAXPY(x, -1, solution));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "unknowns: %" PetscInt_FMT "\niterations: %" PetscInt_FMT "\nerror: %.2e\n",
                        n * n * n, iterations, (double)error));
  PetscCheck(error < PetscSqrtReal(PETSC_SMALL), PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "The error is too large");

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
