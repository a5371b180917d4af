/* Solvers above KSP give aij's results, and a new Jacobian reuses what was built for the last. */
#include "problem.h"

#include <petscsnes.h>
#include <petsctao.h>

/* A u + u^3 = b, which is also where 1/2 u.Au + 1/4 sum(u^4) - b.u is least. */
typedef struct {
  DM dm;
  Mat A, J;
  Vec b, work;
  int jacobians;
} Problem;

static PetscErrorCode CreateProblem(int side, PetscInt fields, Problem *p, Vec *u)
{
  *p = (Problem){0};
  PetscCall(CreateDM(side, 9, fields, &p->dm));
  PetscCall(DMCreateMatrix(p->dm, &p->A));
  PetscCall(DMCreateMatrix(p->dm, &p->J));
  PetscCall(FillOperator(p->dm, NULL, p->A));
  PetscCall(DMCreateGlobalVector(p->dm, &p->b));
  PetscCall(VecDuplicate(p->b, &p->work));
  PetscCall(VecDuplicate(p->b, u));
  PetscCall(FillVec(p->b, 1));
  PetscCall(VecRealPart(p->b));
  return VecSet(*u, 0);
}

static PetscErrorCode DestroyProblem(Problem *p)
{
  PetscCall(VecDestroy(&p->b));
  PetscCall(VecDestroy(&p->work));
  PetscCall(MatDestroy(&p->A));
  PetscCall(MatDestroy(&p->J));
  return DMDestroy(&p->dm);
}

static PetscErrorCode Residual(PETSC_UNUSED SNES snes, Vec u, Vec f, void *context)
{
  const Problem *p = context;
  PetscCall(VecPointwiseMult(p->work, u, u));
  PetscCall(VecPointwiseMult(p->work, p->work, u));
  PetscCall(VecAXPY(p->work, -1, p->b));
  return MatMultAdd(p->A, u, p->work, f);
}

static PetscErrorCode Jacobian(PETSC_UNUSED SNES snes, Vec u, Mat J, Mat P, void *context)
{
  Problem *p = context;
  PetscBool gamg;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-pc_gamg_reuse_interpolation", &gamg));
  /* GAMG moves its coarsest level to one rank, and so starts that product afresh in its second set-up. */
  if (++p->jacobians == (gamg && setting.ranks > 1 ? 3 : 2)) PetscCall(Mark());
  PetscCall(FillOperator(p->dm, u, P));
  return J == P ? PETSC_SUCCESS : Assemble(J);
}

static PetscErrorCode SameSolution(Vec u[2], const PetscInt iterations[2], PetscReal tolerance)
{
  EXPECT_COUNT("device MatMult calls", >, 0);
  CHECK(iterations[HOST] == iterations[DEVICE], "%d iterations, aij takes %d", (int)iterations[DEVICE],
        (int)iterations[HOST]);
  EXPECT(iterations[HOST] > 1);
  PetscCall(SameVec(u[HOST], u[DEVICE], tolerance));
  BOTH (side) PetscCall(VecDestroy(&u[side]));
  return PETSC_SUCCESS;
}

/* With a Jacobian, Since() then tells what all steps but the first cost. */
static PetscErrorCode Newton(const char options[], PetscInt fields, PetscReal tolerance)
{
  PetscInt iterations[2];
  Vec u[2];
  PetscCall(UseOptions("-snes_max_it 3 -snes_rtol 1e-12 -ksp_rtol 1e-2 %s", options));
  BOTH (side) {
    Problem p;
    SNES snes;
    PetscCall(CreateProblem(side, fields, &p, &u[side]));
    /* It reaches the matrix-free operator too, which PETSc's own types do not survive. */
    if (side == DEVICE) PetscCall(PetscOptionsSetValue(NULL, "-mat_type", TypeOf(side)));
    PetscCall(SNESCreate(WORLD, &snes));
    PetscCall(SNESSetDM(snes, p.dm));
    PetscCall(SNESSetFunction(snes, NULL, Residual, &p));
    PetscCall(SNESSetJacobian(snes, p.J, p.J, Jacobian, &p));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(Mark());
    PetscCall(SNESSolve(snes, NULL, u[side]));
    PetscCall(SNESGetIterationNumber(snes, &iterations[side]));
    PetscCall(SNESDestroy(&snes));
    PetscCall(PetscOptionsClearValue(NULL, "-mat_type"));
    PetscCall(DestroyProblem(&p));
  }
  return SameSolution(u, iterations, tolerance);
}

static PetscErrorCode Reuses(const char options[], PetscInt fields, const char repeated[])
{
  PetscCall(Newton(options, fields, 1000 * TOLERANCE));
  EXPECT_COUNT(repeated, >, 0);
  EXPECT_COUNT("layout builds", ==, 0);
  EXPECT_COUNT("device symbolic products", ==, 0);
  EXPECT_COUNT("factor analyses", ==, 0);
  return PETSC_SUCCESS;
}

static PetscErrorCode NewtonReusesWhatItBuilt(void)
{
  static const struct {
    const char *options, *repeated;
    PetscInt fields;
  } runs[] = {{"-pc_type bjacobi -ksp_type bicg", "device MatMultTranspose calls", 1},
              {"-pc_type asm", "device factorisations", 1},
              {"-pc_type fieldsplit", "device factorisations", 2},
              {"-pc_type mg -pc_mg_levels 2 -pc_mg_galerkin both -mg_levels_pc_type jacobi", "device products", 2},
              {"-pc_type gamg -pc_gamg_reuse_interpolation -mg_levels_pc_type jacobi", "device products", 1}};
  for (int r = 0; r < LENGTH(runs); r++)
    CALL_AND_SAY(Reuses(runs[r].options, runs[r].fields, runs[r].repeated), "with %s", runs[r].options);
  return PETSC_SUCCESS;
}

static PetscErrorCode QuasiNewton(void)
{
  PetscCall(Newton("-snes_type qn -snes_qn_type lbfgs", 1, 1000 * TOLERANCE));
  return Newton("-snes_type qn -snes_qn_type broyden", 1, 1000 * TOLERANCE);
}

/* Differences keep half of the digits. */
static PetscErrorCode MatrixFree(void)
{
  return Newton("-snes_mf_operator -pc_type jacobi", 1, 1000 * PETSC_SQRT_MACHINE_EPSILON);
}

static PetscErrorCode SchurComplement(void)
{
  PetscCall(
      Newton("-snes_max_it 2 -pc_type fieldsplit -pc_fieldsplit_type schur -pc_fieldsplit_schur_precondition selfp "
             "-fieldsplit_0_ksp_type preonly -fieldsplit_1_ksp_type preonly",
             2, 1000 * TOLERANCE));
  PetscCall(
      Newton("-snes_max_it 2 -pc_type fieldsplit -pc_fieldsplit_type schur -pc_fieldsplit_schur_precondition full "
             "-fieldsplit_0_ksp_type preonly -fieldsplit_1_ksp_type preonly -fieldsplit_1_pc_type jacobi",
             2, 1000 * TOLERANCE));
  return Newton(
      "-snes_max_it 2 -ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur -fieldsplit_0_ksp_type preonly "
      "-fieldsplit_1_ksp_max_it 2",
      2, 1000 * TOLERANCE);
}

static PetscErrorCode ManyRightHandSides(void)
{
  Pair A, X, B;
  PetscCall(CreateGrid(6, 0.25, A));
  PetscCall(CreateRandom(36, 3, 3, 1, B));
  PetscCall(MatConvert(B[HOST], MATDENSE, MAT_INPLACE_MATRIX, &B[HOST]));
  for (int direct = 0; direct < 2; direct++) {
    PetscCall(UseOptions("-ksp_type %s -ksp_max_it 4", direct ? "preonly" : "gmres"));
    PetscCall(Mark());
    BOTH (side) {
      KSP ksp;
      PetscCall(MatDuplicate(B[HOST], MAT_DO_NOT_COPY_VALUES, &X[side]));
      PetscCall(KSPCreate(WORLD, &ksp));
      PetscCall(KSPSetOperators(ksp, A[side], A[side]));
      PetscCall(KSPSetFromOptions(ksp));
      PetscCall(KSPMatSolve(ksp, B[HOST], X[side]));
      PetscCall(KSPDestroy(&ksp));
    }
    EXPECT_COUNT("device MatSolve calls", >, 0);
    PetscCall(SameEntries(X));
    PetscCall(DestroyPair(X));
  }
  PetscCall(DestroyPair(A));
  return DestroyPair(B);
}

#if !defined(PETSC_USE_COMPLEX)
static PetscErrorCode Objective(PETSC_UNUSED Tao tao, Vec u, PetscReal *f, Vec gradient, void *context)
{
  const Problem *p = context;
  PetscReal ug, ub, quartic;
  PetscCall(Residual(NULL, u, gradient, context));
  PetscCall(VecDot(u, gradient, &ug));
  PetscCall(VecDot(u, p->b, &ub));
  PetscCall(VecDot(u, p->work, &quartic));
  *f = (ug - ub) / 2 - (quartic + ub) / 4;
  return PETSC_SUCCESS;
}

static PetscErrorCode Hessian(PETSC_UNUSED Tao tao, Vec u, Mat H, Mat P, void *context)
{
  return Jacobian(NULL, u, H, P, context);
}

static PetscErrorCode Optimisation(void)
{
  const TaoType types[] = {TAOLMVM, TAONLS, TAOBQNLS};
  for (int t = 0; t < LENGTH(types); t++) {
    PetscInt iterations[2];
    Vec u[2];
    PetscCall(Mark());
    BOTH (side) {
      Problem p;
      Tao tao;
      PetscCall(CreateProblem(side, 1, &p, &u[side]));
      PetscCall(TaoCreate(WORLD, &tao));
      PetscCall(TaoSetType(tao, types[t]));
      PetscCall(TaoSetSolution(tao, u[side]));
      PetscCall(TaoSetObjectiveAndGradient(tao, NULL, Objective, &p));
      PetscCall(TaoSetHessian(tao, p.J, p.J, Hessian, &p));
      PetscCall(TaoSetMaximumIterations(tao, 3));
      PetscCall(TaoSolve(tao));
      PetscCall(TaoGetIterationNumber(tao, &iterations[side]));
      PetscCall(TaoDestroy(&tao));
      PetscCall(DestroyProblem(&p));
    }
    PetscCall(SameSolution(u, iterations, 1000 * TOLERANCE));
  }
  return PETSC_SUCCESS;
}
#endif

enum { SELL_GRID = SELL_ONLY | NO_IDLE_RANK };
const Case solver_cases[] = {CASE(NewtonReusesWhatItBuilt, TYPES_ONLY | NO_IDLE_RANK),
                             CASE(QuasiNewton, SELL_GRID),
                             CASE(MatrixFree, TYPES_ONLY | NO_IDLE_RANK),
                             CASE(SchurComplement, SELL_GRID),
                             CASE(ManyRightHandSides, TYPES_ONLY),
#if !defined(PETSC_USE_COMPLEX)
                             CASE(Optimisation, SELL_GRID),
#endif
                             {0}};
