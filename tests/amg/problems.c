#include "equations.h"

static const PetscReal tolerance = PetscDefined(USE_REAL_SINGLE) ? 1e-3 : 1e-8;

static PetscErrorCode ReplaceOptions(const char options[])
{
  char *all, *rest;
  PetscBool given;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  for (const char *word = strtok_r(all, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    if (!strncmp(word, "-s_", 3)) PetscCall(PetscOptionsClearValue(NULL, word));
  PetscCall(PetscFree(all));

  PetscCall(PetscOptionsPrefixPush(NULL, "s_"));
  PetscCall(PetscOptionsInsertString(NULL, "-mg_levels_pc_type jacobi -hipmat_gamg_host_limit 0"));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(PetscOptionsHasName(NULL, "s_", "-hipmat_gamg_host_limit", &given)); /* aij leaves it unread */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeBody(const Problem *problem, Vec coordinates, const Solver *s)
{
  const PetscScalar *x;
  MatNullSpace modes;
  PetscInt count, block;
  PetscReal *real;
  PetscFunctionBeginUser;
  if (!problem->by_coordinates) {
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
    PetscCall(MatSetNearNullSpace(s->A, modes));
    PetscFunctionReturn(MatNullSpaceDestroy(&modes));
  }

  PetscCall(VecGetLocalSize(coordinates, &count));
  PetscCall(VecGetBlockSize(coordinates, &block));
  PetscCall(PetscMalloc1(count + 1, &real));
  PetscCall(VecGetArrayRead(coordinates, &x));
  for (PetscInt i = 0; i < count; i++) real[i] = PetscRealPart(x[i]);
  PetscCall(VecRestoreArrayRead(coordinates, &x));
  PetscCall(PCSetCoordinates(s->pc, block, count / block, real));
  PetscCall(PetscFree(real));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateSolver(const Problem *problem, const char options[], Solver *s)
{
  const bool symmetric = problem->equation != CONVECTION && problem->equation != IDENTITY_ROWS;
  char type[64] = MATSELLHIP;
  MatNullSpace constants;
  Vec coordinates;
  PetscFunctionBeginUser;
  PetscCall(ReplaceOptions(options));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-type", type, sizeof type, NULL));
  PetscCall(PetscOptionsGetString(NULL, "s_", "-type", type, sizeof type, NULL));
  PetscCall(Assemble(problem, type, &s->A, &coordinates));
  if (symmetric) PetscCall(MatSetOption(s->A, problem->equation == SINGULAR ? MAT_SYMMETRIC : MAT_SPD, PETSC_TRUE));
  if (problem->equation == SINGULAR) {
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(s->A, constants));
    PetscCall(MatNullSpaceDestroy(&constants));
  }

  PetscCall(MatCreateVecs(s->A, &s->x, &s->b));
  PetscCall(FillOnHost(s->x, 1));
  PetscCall(MatMult(s->A, s->x, s->b));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &s->ksp));
  PetscCall(KSPSetOptionsPrefix(s->ksp, "s_"));
  PetscCall(KSPSetOperators(s->ksp, s->A, s->A));
  PetscCall(KSPSetType(s->ksp, symmetric ? KSPCG : KSPGMRES));
  PetscCall(KSPSetNormType(s->ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(s->ksp, tolerance, PETSC_DEFAULT, PETSC_DEFAULT, 300));
  PetscCall(KSPGetPC(s->ksp, &s->pc));
  PetscCall(PCSetType(s->pc, PCGAMG));
  PetscCall(PCGAMGSetReuseInterpolation(s->pc, PETSC_TRUE));
  PetscCall(KSPSetFromOptions(s->ksp));
  if (coordinates) PetscCall(DescribeBody(problem, coordinates, s));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Solve(Solver *s, PetscInt *iterations)
{
  PetscReal left, norm;
  Vec residual;
  PetscFunctionBeginUser;
  PetscCall(KSPSolve(s->ksp, s->b, s->x));
  PetscCall(KSPGetIterationNumber(s->ksp, iterations));
  PetscCall(VecDuplicate(s->b, &residual));
  PetscCall(MatResidual(s->A, s->b, s->x, residual));
  PetscCall(VecNorm(residual, NORM_2, &left));
  PetscCall(VecNorm(s->b, NORM_2, &norm));
  PetscCall(VecDestroy(&residual));
  Expect(left <= 2 * tolerance * norm, "A residual of %g is left after %d iterations", (double)(left / norm),
         (int)*iterations);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DestroySolver(Solver *s)
{
  PetscFunctionBeginUser;
  PetscCall(KSPDestroy(&s->ksp));
  PetscCall(VecDestroy(&s->x));
  PetscCall(VecDestroy(&s->b));
  PetscCall(MatDestroy(&s->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetLevel(const Solver *s, PetscInt level, Mat *A, Mat *P)
{
  PetscInt levels;
  KSP smoother;
  PetscFunctionBeginUser;
  PetscCall(PCMGGetLevels(s->pc, &levels));
  PetscCall(PCMGGetSmoother(s->pc, levels - 1 - level, &smoother));
  PetscCall(KSPGetOperators(smoother, NULL, A));
  if (P) PetscCall(PCMGGetInterpolation(s->pc, levels - 1 - level, P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetComplexity(const Solver *s, PetscReal *complexity)
{
  PetscLogDouble all = 0;
  PetscInt levels;
  MatInfo info = {0};
  PetscFunctionBeginUser;
  PetscCall(PCMGGetLevels(s->pc, &levels));
  for (PetscInt level = levels - 1; level >= 0; level--) {
    Mat A;
    PetscCall(GetLevel(s, level, &A, NULL));
    PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
    all += info.nz_used;
  }
  *complexity = (PetscReal)(all / info.nz_used);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An unknown whose column of P is zero is left out. */
static PetscErrorCode ExpectProduct(Mat A, Mat P, Mat coarse)
{
  PetscReal error, norm;
  Vec x, y, z, fine, product;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(P, &x, &fine));
  PetscCall(MatCreateVecs(P, &y, &product));
  PetscCall(VecDuplicate(x, &z));
  PetscCall(FillOnHost(fine, 2));
  PetscCall(MatMultTranspose(P, fine, x));
  PetscCall(MatMult(coarse, x, y));

  PetscCall(MatMult(P, x, fine));
  PetscCall(MatMult(A, fine, product));
  PetscCall(MatMultTranspose(P, product, z));
  PetscCall(VecNorm(z, NORM_2, &norm));
  PetscCall(VecAXPY(y, -1, z));
  PetscCall(VecNorm(y, NORM_2, &error));
  Expect(norm > 0 && error <= 100 * PETSC_SMALL * norm, "A coarse operator is off by %g of %g", (double)error,
         (double)norm);

  Vec *all[] = {&x, &y, &z, &fine, &product};
  for (int i = 0; i < LENGTH(all); i++) PetscCall(VecDestroy(all[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectGalerkin(const Solver *s)
{
  PetscInt levels;
  PetscFunctionBeginUser;
  PetscCall(PCMGGetLevels(s->pc, &levels));
  for (PetscInt level = 0; level < levels - 1; level++) {
    Mat A, P, coarse;
    PetscCall(GetLevel(s, level, &A, &P));
    PetscCall(GetLevel(s, level + 1, &coarse, NULL));
    PetscCall(ExpectProduct(A, P, coarse));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
