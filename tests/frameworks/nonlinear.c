static const char help[] =
    "Quasi-Newton and bounded solvers give the host's answers, and their iterations move no vectors.\n"
    "  -only TEXT  the cases whose options hold it\n";
#include "problem.h"

#include <petsctao.h>

enum { FEW = 3, MANY = 7 };

/* The energy x'Ax / 2 - b'x + sum of x^4 / 4, between bounds. */
typedef struct {
  Mat A, hessian;
  Vec b, x, work, lower, upper;
} Problem;

typedef struct {
  const char *options;
  PetscErrorCode (*solve)(Problem *p, PetscInt iterations, PetscInt *done);
  bool bounded;
  bool reduced; /* its outer iterations work on the host, and only the linear solves are measured */
} Case;

static PetscErrorCode Gradient(const Problem *p, Vec x, Vec g)
{
  PetscFunctionBeginUser;
  PetscCall(VecPointwiseMult(p->work, x, x));
  PetscCall(VecPointwiseMult(p->work, p->work, x));
  PetscCall(MatMultAdd(p->A, x, p->work, g));
  PetscCall(VecAXPY(g, -1, p->b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Residual(PETSC_UNUSED SNES snes, Vec x, Vec f, void *p) { return Gradient(p, x, f); }

/* That of the quadratic part will do. */
static PetscErrorCode Jacobian(PETSC_UNUSED SNES snes, PETSC_UNUSED Vec x, PETSC_UNUSED Mat J, PETSC_UNUSED Mat P,
                               PETSC_UNUSED void *p)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode SolveWithSNES(Problem *p, PetscInt iterations, PetscInt *done)
{
  SNES snes;
  Vec f;
  PetscFunctionBeginUser;
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(VecDuplicate(p->x, &f));
  PetscCall(SNESSetFunction(snes, f, Residual, p));
  PetscCall(VecDestroy(&f));
  PetscCall(SNESSetJacobian(snes, p->A, p->A, Jacobian, p));
  if (p->lower) PetscCall(SNESVISetVariableBounds(snes, p->lower, p->upper));
  PetscCall(SNESSetTolerances(snes, 0, 0, 0, iterations, PETSC_DEFAULT));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, NULL, p->x));
  PetscCall(SNESGetIterationNumber(snes, done));
  PetscCall(SNESDestroy(&snes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if !defined(PETSC_USE_COMPLEX)
static PetscErrorCode Energy(PETSC_UNUSED Tao tao, Vec x, PetscReal *energy, Vec g, void *context)
{
  const Problem *p = context;
  PetscReal dots[3];
  PetscFunctionBeginUser;
  PetscCall(Gradient(p, x, g));
  PetscCall(VecMDot(x, 3, (Vec[]){g, p->b, p->work}, dots));
  *energy = dots[0] / 2 - dots[1] / 2 - dots[2] / 4;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Hessian(PETSC_UNUSED Tao tao, Vec x, Mat H, Mat P, void *p) { return Jacobian(NULL, x, H, P, p); }

static PetscErrorCode SolveWithTao(Problem *p, PetscInt iterations, PetscInt *done)
{
  Tao tao;
  PetscFunctionBeginUser;
  PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
  PetscCall(TaoSetSolution(tao, p->x));
  PetscCall(TaoSetObjectiveAndGradient(tao, NULL, Energy, p));
  if (p->hessian) PetscCall(TaoSetHessian(tao, p->hessian, p->hessian, Hessian, p));
  if (p->lower) PetscCall(TaoSetVariableBounds(tao, p->lower, p->upper));
  PetscCall(TaoSetMaximumIterations(tao, iterations));
  PetscCall(TaoSetFromOptions(tao));
  PetscCall(TaoSolve(tao));
  PetscCall(TaoGetIterationNumber(tao, done));
  PetscCall(TaoDestroy(&tao));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

#define INNER " -ksp_type cg -pc_type jacobi -ksp_max_it 4 -ksp_convergence_test skip"
static const Case cases[] = {
    {"-snes_type qn -snes_linesearch_type cp", SolveWithSNES, false, false},
    {"-snes_type qn -snes_qn_type broyden -snes_qn_m 3 -snes_linesearch_type cp", SolveWithSNES, false, false},
#if !defined(PETSC_USE_COMPLEX)
    {"-tao_type lmvm", SolveWithTao, false, false},
    {"-tao_type lmvm -tao_lmvm_mat_type lmvmdfp -tao_lmvm_mat_lmvm_hist_size 2", SolveWithTao, false, false},
    {"-tao_type bqnls", SolveWithTao, true, false},
    {"-tao_type bqnls", SolveWithTao, false, false},
    {"-tao_type blmvm", SolveWithTao, true, false},
    {"-tao_type bnls -tao_bnk_ksp_max_it 4 -tao_bnk_pc_type lmvm", SolveWithTao, true, true},
    {"-tao_type tron -tao_ksp_max_it 4" INNER, SolveWithTao, true, true},
    {"-tao_type tron -tao_subset_type matrixfree -tao_ksp_max_it 4 -tao_pc_type none" INNER " -pc_type none",
     SolveWithTao, true, true},
    {"-snes_type vinewtonrsls" INNER, SolveWithSNES, true, true},
#endif
};

/* Entries with two bounds, either, neither, and no freedom. */
static PetscErrorCode CreateBounds(Problem *p)
{
  const PetscReal lower[] = {-0.3, PETSC_NINFINITY, -0.2, PETSC_NINFINITY, 0.1};
  const PetscReal upper[] = {0.4, 0.2, PETSC_INFINITY, PETSC_INFINITY, 0.1};
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(p->A, &p->lower, &p->upper));
  PetscCall(VecGetOwnershipRange(p->x, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(VecSetValue(p->lower, i, lower[i % LENGTH(lower)], INSERT_VALUES));
    PetscCall(VecSetValue(p->upper, i, upper[i % LENGTH(upper)], INSERT_VALUES));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(VecAssemblyBegin(i ? p->upper : p->lower));
    PetscCall(VecAssemblyEnd(i ? p->upper : p->lower));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double Total(const char counter[])
{
  double total = (double)Counter(counter);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD);
  return total;
}

static double InLinearIterations(void)
{
  return Total("bytes moved in those iterations") / (ROWS * sizeof(PetscScalar));
}

static PetscErrorCode SolveOnce(const Case *c, Problem *p, PetscInt iterations, double *moved)
{
  double (*measure)(void) = c->reduced ? InLinearIterations : VectorsMoved;
  PetscInt done;
  PetscFunctionBeginUser;
  PetscCall(VecSet(p->x, 0));
  *moved = -measure();
  PetscCall(c->solve(p, iterations, &done));
  *moved += measure();
  Expect(done == iterations, "%s took %" PetscInt_FMT " iterations", c->options, done);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(const Case *c, Side side, Vec *answer)
{
  Problem p = {NULL};
  double few, many;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(TypeFor(side), 0.1, &p.A));
  PetscCall(MatCreateVecs(p.A, &p.x, &p.b));
  PetscCall(VecDuplicate(p.x, &p.work));
  PetscCall(FillOnHost(p.b, 1));
  PetscCall(VecScale(p.b, 0.2));
  if (c->bounded) PetscCall(CreateBounds(&p));
  if (c->bounded) p.hessian = p.A;

  PetscCall(SolveOnce(c, &p, 1, &few));
  const double linear_iterations = Total("measured solver iterations");
  PetscCall(SolveOnce(c, &p, FEW, &few));
  double each = few / (Total("measured solver iterations") - linear_iterations);
  if (!c->reduced) {
    PetscCall(SolveOnce(c, &p, MANY, &many));
    each = (many - few) / (MANY - FEW);
  }
  if (side == OURS) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.3f vectors: %.70s\n", each, c->options));
  Expect(side == HOST || each < MOST_VECTORS || !VectorsAreOurs(), "%s is not on the device", c->options);

  *answer = p.x;
  Vec *const others[] = {&p.b, &p.work, &p.lower, &p.upper};
  for (int i = 0; i < LENGTH(others); i++) PetscCall(VecDestroy(others[i]));
  PetscCall(MatDestroy(&p.A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  for (const Case *c = cases; c < cases + LENGTH(cases); c++) {
    Vec answer[2];
    if (!IsChosen(c->options)) continue;

    PetscCall(UseOptions(c->options));
    for (Side side = HOST; side <= OURS; side++) PetscCall(Run(c, side, answer + side));
    PetscCall(ExpectSameEntries(c->options, answer[OURS], answer[HOST], TOLERANCE));
    for (Side side = HOST; side <= OURS; side++) PetscCall(VecDestroy(answer + side));
  }
  PetscCall(PetscFinalize());
  return 0;
}
