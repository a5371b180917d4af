static const char help[] =
    "Solves with host vectors and compound operators give the host's answers, and their iterations "
    "move no vectors.\n  -only TEXT  the cases whose name or options hold it\n";
#include "problem.h"

#include <petsc/private/kspimpl.h>

enum { FEW = 2, MANY = 5 };

typedef struct {
  Mat A;
  Vec b, x; /* host vectors, unless the builder has made them */
} System;

typedef struct {
  const char *name;
  PetscErrorCode (*build)(Mat L, System *s);
  const char *options;
  enum { PLAIN, SET_UP_FIRST, TRANSPOSED, IN_PLACE } use;
} Case;

static PetscErrorCode Assembled(Mat L, System *s)
{
  s->A = L;
  return PetscObjectReference((PetscObject)L);
}

static PetscErrorCode CreateGhosted(Vec *v)
{
  const PetscInt ghost = ROWS - 1;
  PetscInt n = PETSC_DECIDE, N = ROWS;
  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &n, &N));
  PetscCall(VecCreateGhost(PETSC_COMM_WORLD, n, N, 1, &ghost, v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Ghosted(Mat L, System *s)
{
  PetscFunctionBeginUser;
  PetscCall(Assembled(L, s));
  PetscCall(CreateGhosted(&s->b));
  PetscCall(VecDuplicate(s->b, &s->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WithNullSpace(Mat L, System *s)
{
  MatNullSpace space;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(Assembled(L, s));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ROWS, &v));
  PetscCall(FillOnHost(v, 5));
  PetscCall(VecNormalize(v, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &v, &space));
  PetscCall(MatSetNullSpace(L, space));
  PetscCall(MatSetTransposeNullSpace(L, space));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ShellMult(Mat shell, Vec x, Vec y)
{
  Mat L;
  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(shell, &L));
  PetscCall(MatMult(L, x, y));
  PetscCall(VecAXPY(y, 0.5, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Shell(Mat L, System *s)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS, L, &s->A));
  PetscCall(MatShellSetOperation(s->A, MATOP_MULT, (void *)ShellMult));
  PetscCall(MatScale(s->A, 2));
  PetscCall(MatCreateVecs(s->A, &s->x, &s->b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Normal(Mat L, System *s) { return MatCreateNormal(L, &s->A); }
static PetscErrorCode Transposed(Mat L, System *s) { return MatCreateTranspose(L, &s->A); }
static PetscErrorCode Sum(Mat L, System *s) { return MatCreateComposite(PETSC_COMM_WORLD, 2, (Mat[]){L, L}, &s->A); }

static PetscErrorCode ProductOfCompounds(Mat L, System *s)
{
  Mat T;
  PetscFunctionBeginUser;
  PetscCall(MatCreateTranspose(L, &T));
  PetscCall(MatCreateComposite(PETSC_COMM_WORLD, 2, (Mat[]){T, L}, &s->A));
  PetscCall(MatCompositeSetType(s->A, MAT_COMPOSITE_MULTIPLICATIVE));
  PetscCall(MatDestroy(&T));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCoupling(Mat L, Mat *B)
{
  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(L, MAT_COPY_VALUES, B));
  PetscCall(MatScale(*B, 0.3));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Schur(Mat L, System *s)
{
  Mat B;
  KSP inner;
  PetscFunctionBeginUser;
  PetscCall(CreateCoupling(L, &B));
  PetscCall(MatCreateSchurComplement(L, L, B, B, L, &s->A));
  PetscCall(MatSchurComplementGetKSP(s->A, &inner));
  PetscCall(KSPSetOptionsPrefix(inner, "inner_"));
  PetscCall(KSPSetFromOptions(inner));
  PetscCall(MatDestroy(&B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Nest(Mat L, System *s)
{
  Mat B, T;
  PetscFunctionBeginUser;
  PetscCall(CreateCoupling(L, &B));
  PetscCall(MatCreateTranspose(B, &T));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, (Mat[]){L, B, T, L}, &s->A));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&T));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As DOLFINx makes them. */
static PetscErrorCode NestOfGhosted(Mat L, System *s)
{
  Vec parts[2];
  PetscFunctionBeginUser;
  PetscCall(Nest(L, s));
  for (int i = 0; i < 2; i++) PetscCall(CreateGhosted(parts + i));
  PetscCall(VecCreateNest(PETSC_COMM_WORLD, 2, NULL, parts, &s->b));
  PetscCall(VecDuplicate(s->b, &s->x));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(parts + i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpLate(KSP ksp) { return KSPSetWorkVecs(ksp, 1); }

static PetscErrorCode SolveLate(KSP ksp)
{
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  for (ksp->its = 0; ksp->its < ksp->max_it; ksp->its++) {
    PetscCall(MatResidual(A, ksp->vec_rhs, ksp->vec_sol, ksp->work[0]));
    PetscCall(VecAXPY(ksp->vec_sol, 0.1, ksp->work[0]));
  }
  ksp->reason = KSP_CONVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A method of the program's own, which is registered after hipmat's. */
static PetscErrorCode CreateLate(KSP ksp)
{
  ksp->ops->setup = SetUpLate;
  ksp->ops->solve = SolveLate;
  return KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1);
}

#define SPLIT                                                                                                          \
  "-pc_type fieldsplit -fieldsplit_0_ksp_type preonly -fieldsplit_0_pc_type jacobi -fieldsplit_1_ksp_type preonly "    \
  "-fieldsplit_1_pc_type jacobi "
static const Case cases[] = {
    {"host vectors", Assembled, "-ksp_type cg -pc_type jacobi", PLAIN},
    {"host vectors", Assembled, "-ksp_type cg -ksp_cg_single_reduction -pc_type jacobi", SET_UP_FIRST},
    {"host vectors", Assembled, "-ksp_type gmres -pc_type jacobi", TRANSPOSED},
    {"host vectors", Assembled, "-ksp_type bcgs -pc_type none", IN_PLACE},
    {"host vectors", Assembled, "-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.1,2 -pc_type jacobi", PLAIN},
    {"host vectors", Assembled, "-pc_type composite -pc_composite_pcs jacobi,none -pc_composite_type multiplicative",
     PLAIN},
    {"host vectors", Assembled, "-ksp_type hipcg -pc_type jacobi", PLAIN},
    {"late type", Assembled, "-ksp_type late -pc_type jacobi", PLAIN},
    {"gasm", Assembled, "-pc_type gasm -pc_gasm_overlap 1 -sub_pc_type jacobi", TRANSPOSED},
    /* With several subdomains on a rank, PETSc 3.26's own restricted type gives results that vary. */
    {"gasm", Assembled, "-pc_type gasm -pc_gasm_total_subdomains 4 -pc_gasm_type basic -sub_pc_type jacobi", PLAIN},
    {"gasm", Assembled, "-pc_type gasm -pc_gasm_total_subdomains 1 -pc_gasm_type basic -sub_pc_type jacobi", PLAIN},
    {"ghosted", Ghosted, "-ksp_type cg -pc_type jacobi -ksp_initial_guess_nonzero", PLAIN},
    {"null space", WithNullSpace, "-ksp_type gmres -pc_type jacobi", PLAIN},
    {"shell", Shell, "-ksp_type gmres -pc_type none", SET_UP_FIRST},
    {"normal", Normal, "-ksp_type cg -pc_type none", PLAIN},
    {"transposed", Transposed, "-ksp_type lsqr -pc_type none", SET_UP_FIRST},
    {"sum", Sum, "-ksp_type cg -pc_type jacobi", PLAIN},
    {"product", ProductOfCompounds, "-ksp_type cg -pc_type none", PLAIN},
    {"schur", Schur, "-pc_type none -inner_ksp_type preonly -inner_pc_type jacobi", PLAIN},
    {"nest", Nest, SPLIT "-pc_fieldsplit_type schur", SET_UP_FIRST},
    {"nested vectors", NestOfGhosted, SPLIT "-pc_fieldsplit_type multiplicative", PLAIN},
    {"nested vectors", NestOfGhosted, SPLIT "-ksp_type minres -pc_fieldsplit_type additive", PLAIN},
};

static PetscErrorCode Build(const Case *c, Mat L, System *s)
{
  PetscInt rows;
  PetscFunctionBeginUser;
  PetscCall(c->build(L, s));
  PetscCall(MatGetLocalSize(s->A, &rows, NULL));
  if (!s->b) PetscCall(VecCreateMPI(PETSC_COMM_WORLD, rows, PETSC_DETERMINE, &s->b));
  if (!s->x) PetscCall(VecDuplicate(s->b, &s->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveOnce(const Case *c, KSP ksp, const System *s, PetscInt iterations, double *moved)
{
  PetscInt done;
  Vec solution;
  PetscFunctionBeginUser;
  PetscCall(FillOnHost(s->b, 1));
  PetscCall(FillOnHost(s->x, 2));
  PetscCall(KSPSetTolerances(ksp, 0, 0, PETSC_DEFAULT, iterations));

  *moved = -VectorsMoved();
  if (c->use == TRANSPOSED) PetscCall(KSPSolveTranspose(ksp, s->b, s->x));
  else PetscCall(KSPSolve(ksp, c->use == IN_PLACE ? s->x : s->b, s->x));
  *moved += VectorsMoved();

  PetscCall(KSPGetIterationNumber(ksp, &done));
  PetscCall(KSPGetSolution(ksp, &solution));
  Expect(done == iterations, "%s took %" PetscInt_FMT " iterations", c->name, done);
  Expect(solution == s->x || c->use == IN_PLACE, "%s: the solver has another solution vector", c->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectVectorsOn(Side side, Mat A)
{
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &v, NULL));
  Expect(IsDeviceVector(v) == (side == OURS), "An operator's vectors do not follow its parts");
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt64 DeviceCalls(void)
{
  if (VectorsAreOurs()) return Counter("device Vec calls");
  return Counter("device MatMult calls") + Counter("device MatMultTranspose calls");
}

static PetscErrorCode Run(const Case *c, Side side, Vec *answer)
{
  System s = {NULL};
  double few, many;
  KSP ksp;
  Mat L;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(TypeFor(side), 0.01, &L));
  PetscCall(Build(c, L, &s));
  const bool follows = c->build == Normal || c->build == Transposed || c->build == Nest;
  if (follows && VectorsAreOurs()) PetscCall(ExpectVectorsOn(side, s.A));
  const PetscBool was_on_device = IsDeviceVector(s.x);

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, s.A, s.A));
  PetscCall(KSPSetFromOptions(ksp));
  if (c->use == SET_UP_FIRST) PetscCall(KSPSetUp(ksp));
  PetscCall(SolveOnce(c, ksp, &s, 1, &few));
  PetscCall(MatShift(L, 0.01));
  PetscCall(SolveOnce(c, ksp, &s, 1, &few));
  PetscCall(SolveOnce(c, ksp, &s, FEW, &few));
  const PetscInt64 calls = DeviceCalls();
  PetscCall(SolveOnce(c, ksp, &s, MANY, &many));

  const double each = (many - few) / (MANY - FEW);
  if (side == OURS) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.3f vectors, %s: %.70s\n", each, c->name, c->options));
  Expect(side == HOST || DeviceCalls() > calls, "%s is not on the device", c->name);
  Expect(side == HOST || each < MOST_VECTORS || !VectorsAreOurs(), "%s moves vectors", c->name);
  Expect(IsDeviceVector(s.x) == was_on_device, "%s changed the type of the solution", c->name);

  *answer = s.x;
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&s.b));
  PetscCall(MatDestroy(&s.A));
  PetscCall(MatDestroy(&L));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MaijOfLevel(void)
{
  PetscReal norm[2];
  Mat A, P, interlaced;
  PetscInt levels;
  MatType type;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(UseOptions("-pc_type gamg -hipmat_gamg_host_limit 1000"));
  PetscCall(CreateLaplacian(MATSELLHIP, 0.01, &A));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCall(PCMGGetInterpolation(pc, levels - 1, &P));
  PetscCall(MatGetType(P, &type));
  Expect(strstr(type, "hiplevel"), "The prolongator has the type %s", type);

  PetscCall(MatCreateMAIJ(P, 4, &interlaced));
  for (int i = 0; i < 2; i++) {
    Vec x, y;
    PetscCall(MatCreateVecs(i ? interlaced : P, &x, &y));
    PetscCall(VecSet(x, 1));
    PetscCall(MatMult(i ? interlaced : P, x, y));
    PetscCall(VecNorm(y, NORM_2, norm + i));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
  }
  Expect(PetscAbsReal(norm[1] / norm[0] - 2) < TOLERANCE, "Four copies of a level multiply wrongly");

  PetscCall(MatDestroy(&interlaced));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(KSPRegister("late", CreateLate));
  for (const Case *c = cases; c < cases + LENGTH(cases); c++) {
    Vec answer[2];
    if (!IsChosen(c->name) && !IsChosen(c->options)) continue;

    PetscCall(UseOptions(c->options));
    for (Side side = HOST; side <= OURS; side++) PetscCall(Run(c, side, answer + side));
    PetscCall(ExpectSameEntries(c->name, answer[OURS], answer[HOST], TOLERANCE));
    for (Side side = HOST; side <= OURS; side++) PetscCall(VecDestroy(answer + side));
  }
  if (IsChosen("maij")) PetscCall(MaijOfLevel());
  PetscCall(PetscFinalize());
  return 0;
}
