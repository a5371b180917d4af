/* -mode solve: time to solution of five solves, for each type, on any number of ranks. */
#include "problems.h"
#include "ranks.h"

#include <petscdmda.h>
#include <petscksp.h>

enum {
  UNKNOWNS,
  NONZEROS,
  SET_UP,
  FIRST,
  SECOND,
  ITERATIONS,
  RESIDUAL,
  SPEED_UP,
  SET_UP_SPEED_UP,
  BUS,
  FALLBACKS,
  NEW_VALUES,
  LAUNCHES,
  COLUMNS
};
static const Column columns[COLUMNS] = {
    [UNKNOWNS] = {"unknowns", NULL, 0},
    [NONZEROS] = {"nonzeros", NULL, 0},
    [SET_UP] = {"pc_set_up_ms", "PCSetUp ms", 1},
    [FIRST] = {"first_solve_ms", "1st solve ms", 2},
    [SECOND] = {"second_solve_ms", "2nd solve ms", 2},
    [ITERATIONS] = {"iterations", "iterations", 0},
    [RESIDUAL] = {"relative_residual", " residual", 7},
    [SPEED_UP] = {"speed_up", "speed-up", 3},
    [SET_UP_SPEED_UP] = {"set_up_speed_up", "of setup", 2},
    [BUS] = {"second_solve_bus_kb", "bus kB", 1},
    [FALLBACKS] = {"second_solve_host_fallbacks", "fallbacks", 0},
    [LAUNCHES] = {"second_solve_launches", "launches", 0},
    [NEW_VALUES] = {"new_values_ms", "new values ms", 2},
};

typedef enum { JACOBI, ILU, GAMG, MG, ELASTICITY, SOLVES } Solve;
static const char *const names[SOLVES] = {"jacobi", "ilu", "gamg", "mg", "elasticity"};
static const struct {
  const char *title, *ksp, *pc;
} solves[SOLVES] = {
    {"3D Poisson, CG + Jacobi", KSPCG, PCJACOBI}, {"3D Poisson, GMRES(30) + ILU(0)", KSPGMRES, PCILU},
    {"3D Poisson, CG + GAMG", KSPCG, PCGAMG},     {"3D Poisson, CG + Galerkin multigrid", KSPCG, PCMG},
    {"3D elasticity, CG + GAMG", KSPCG, PCGAMG},
};

static const PetscReal tolerance = HM_SINGLE ? 1e-2 : 1e-6;
static const double poisson_nodes = 161.0 * 161 * 161, elasticity_nodes = 101.0 * 101 * 101;

typedef struct {
  const Subject *subject;
  Solve solve;
  KSPType method;
  PetscInt side, levels;
  Csr csr; /* on the first rank */
  Row *row;
  Mat host, A;
  Vec x, b;
  KSP ksp;
} Trial;

static PetscErrorCode SetUp(void *context)
{
  const Trial *t = context;
  PetscFunctionBeginUser;
  PetscCall(KSPSetUp(t->ksp));
  PetscCall(KSPSetUpOnBlocks(t->ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveOnce(void *context)
{
  const Trial *t = context;
  return KSPSolve(t->ksp, t->b, t->x);
}

static PetscErrorCode SetGrid(const Trial *t, PC pc)
{
  VecType vectors;
  DM grid;
  PetscFunctionBeginUser;
  PetscCall(DMDACreate3d(PETSC_COMM_SELF, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                         t->side, t->side, t->side, 1, 1, 1, 1, 1, NULL, NULL, NULL, &grid));
  PetscCall(GetVectorType(t->subject, t->A, &vectors));
  PetscCall(DMSetMatType(grid, t->subject->type));
  PetscCall(DMSetVecType(grid, vectors));
  PetscCall(DMSetUp(grid));
  PetscCall(PCSetDM(pc, grid));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DMDA would number the nodes in another way, and needs some on every rank of every level. */
static PetscErrorCode SetInterpolations(const Trial *t, PC pc)
{
  PetscFunctionBeginUser;
  for (PetscInt level = t->levels - 1, side = t->side; level > 0; level--, side = side / 2 + 1) {
    Csr csr = {0};
    Mat P;
    if (IsFirstRank()) PetscCall(MakeInterpolation(side, &csr));
    PetscCall(ShareCsr(&csr, 1, &P));
    csr_free(&csr);
    PetscCall(MatConvert(P, t->subject->type, MAT_INPLACE_MATRIX, &P));
    PetscCall(PCMGSetInterpolation(pc, level, P));
    PetscCall(MatDestroy(&P));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetLevels(const Trial *t, PC pc)
{
  PetscFunctionBeginUser;
  PetscCall(PCMGSetLevels(pc, t->levels, NULL));
  PetscCall(PCMGSetGalerkin(pc, PC_MG_GALERKIN_BOTH));
  PetscCall(CountRanks() == 1 ? SetGrid(t, pc) : SetInterpolations(t, pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperator(Trial *t)
{
  PetscFunctionBeginUser;
  if (CountRanks() == 1) PetscFunctionReturn(CreateMatrix(t->subject, &t->csr, &t->A));

  PetscCall(MatDuplicate(t->host, MAT_COPY_VALUES, &t->A));
  if (*t->subject->prefix) PetscCall(MatSetOptionsPrefix(t->A, t->subject->prefix));
  PetscCall(MatConvert(t->A, t->subject->type, MAT_INPLACE_MATRIX, &t->A));
  PetscCall(MatSetFromOptions(t->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* hipgather takes its method from the options, where the user's own choice comes first. */
static PetscErrorCode ReadSolverOptions(const Trial *t)
{
  static const char option[] = "-ksp_hipgather_type";
  PetscBool given = PETSC_TRUE;
  PetscFunctionBeginUser;
  if (t->subject->gathered) PetscCall(PetscOptionsHasName(NULL, NULL, option, &given));
  if (!given) PetscCall(PetscOptionsSetValue(NULL, option, t->method));
  const PetscErrorCode error = KSPSetFromOptions(t->ksp);
  if (!given) PetscCall(PetscOptionsClearValue(NULL, option));
  PetscFunctionReturn(error);
}

static PetscErrorCode CreateSolver(Trial *t)
{
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(CreateOperator(t));
  if (t->solve == ILU) PetscCall(RequireIlu(t->A));
  if (t->solve == ELASTICITY) PetscCall(AttachRigidBodyModes(t->side, t->A));
  PetscCall(MatSetOption(t->A, MAT_SPD, PETSC_TRUE));
  PetscCall(MatCreateVecs(t->A, &t->x, &t->b));
  PetscCall(VecSet(t->b, 1));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)t->A), &t->ksp));
  PetscCall(KSPSetOperators(t->ksp, t->A, t->A));
  PetscCall(KSPSetType(t->ksp, t->subject->gathered ? KSPHIPGATHER : t->method));
  PetscCall(KSPSetNormType(t->ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(t->ksp, tolerance, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPGetPC(t->ksp, &pc));
  PetscCall(PCSetType(pc, t->solve == ILU && CountRanks() > 1 ? PCBJACOBI : solves[t->solve].pc));
  if (t->solve == MG) PetscCall(SetLevels(t, pc));
  PetscCall(ReadSolverOptions(t));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By host aij, so that a wrong multiply cannot vouch for itself. */
static PetscErrorCode CheckResidual(const Trial *t)
{
  const PetscScalar *solution;
  KSPConvergedReason reason;
  PetscReal norm, wanted;
  Vec x, residual;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(t->host, &x, &residual));
  PetscCall(VecGetArrayRead(t->x, &solution));
  PetscCall(FillVector(x, solution));
  PetscCall(VecRestoreArrayRead(t->x, &solution));
  PetscCall(MatMult(t->host, x, residual));
  PetscCall(VecShift(residual, -1));
  PetscCall(VecNorm(residual, NORM_2, &norm));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&residual));
  PetscCall(KSPGetTolerances(t->ksp, &wanted, NULL, NULL, NULL));
  PetscCall(KSPGetConvergedReason(t->ksp, &reason));
  t->row->value[RESIDUAL] = norm / sqrt(t->row->value[UNKNOWNS]);
  if (reason > 0 && t->row->value[RESIDUAL] <= 2 * wanted) PetscFunctionReturn(PETSC_SUCCESS);
  t->row->verdict = WRONG;
  (void)snprintf(t->row->note, sizeof t->row->note, "%s with a true residual of %g, where %g was wanted",
                 KSPConvergedReasons[reason], t->row->value[RESIDUAL], (double)wanted);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscInt64 up, down, fallbacks, launches;
} Traffic;

static PetscErrorCode GetTraffic(Traffic *traffic)
{
  PetscFunctionBeginUser;
  PetscCall(SumCounter("bytes to device", &traffic->up));
  PetscCall(SumCounter("bytes to host", &traffic->down));
  PetscCall(SumCounter("host fallbacks", &traffic->fallbacks));
  PetscCall(SumCounter("kernel launches", &traffic->launches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The new values are written on the host. Their upload, the set-up and the solve are timed together. */
static PetscErrorCode SolveWithNewValues(Trial *t)
{
  double seconds;
  PetscFunctionBeginUser;
  PetscCall(MatCopy(t->host, t->A, SAME_NONZERO_PATTERN));
  PetscCall(TimeOnAllRanks(SolveOnce, t, &seconds));
  t->row->value[NEW_VALUES] = 1e3 * seconds;
  PetscCall(CheckResidual(t));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(void *context)
{
  Trial *t = context;
  double *value = t->row->value, set_up, first, second;
  Traffic before, after;
  PetscInt iterations;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(t));
  PetscCall(TimeOnAllRanks(SetUp, t, &set_up));
  PetscCall(TimeOnAllRanks(SolveOnce, t, &first));
  PetscCall(GetTraffic(&before));
  PetscCall(TimeOnAllRanks(SolveOnce, t, &second));
  PetscCall(GetTraffic(&after));
  PetscCall(KSPGetIterationNumber(t->ksp, &iterations));
  value[SET_UP] = 1e3 * set_up;
  value[FIRST] = 1e3 * first;
  value[SECOND] = 1e3 * second;
  value[ITERATIONS] = (double)iterations;
  if (!t->subject->peer) {
    value[BUS] = (double)(after.up + after.down - before.up - before.down) / 1e3;
    value[FALLBACKS] = (double)(after.fallbacks - before.fallbacks);
    value[LAUNCHES] = (double)(after.launches - before.launches);
  }
  PetscCall(CheckResidual(t));
  if (t->row->verdict == WRONG) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatScale(t->host, 2));
  const PetscErrorCode error = SolveWithNewValues(t);
  PetscCall(MatScale(t->host, 0.5));
  PetscFunctionReturn(error);
}

static PetscErrorCode FillRow(Trial *t)
{
  PetscFunctionBeginUser;
  if (t->solve == MG && t->subject->gathered) {
    t->row->verdict = SKIPPED;
    (void)snprintf(t->row->note, sizeof t->row->note, "the levels of a geometric multigrid cannot move");
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(Attempt(Measure, t, t->row));
  /* An error can leave a solver pointing at vectors that are gone, so such a solver is abandoned. */
  if (t->row->verdict == UNSUPPORTED || t->row->verdict == FAILED) t->ksp = NULL;
  PetscCall(KSPDestroy(&t->ksp));
  PetscCall(VecDestroy(&t->x));
  PetscCall(VecDestroy(&t->b));
  PetscCall(MatDestroy(&t->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* hipmat's types get a second row, with hipcg in the place of cg, unless the user has chosen the method. */
static bool HasFusedRow(const Subject *subject, Solve solve)
{
  PetscBool chosen = PETSC_FALSE;
  (void)PetscOptionsHasName(NULL, NULL, subject->gathered ? "-ksp_hipgather_type" : "-ksp_type", &chosen);
  return !subject->peer && !chosen && !strcmp(solves[solve].ksp, KSPCG);
}

typedef struct {
  char text[sizeof((Subject *)NULL)->label + sizeof KSPHIPCG];
} RowName;

static RowName NameOf(const Subject *subject, bool fused)
{
  RowName name;
  (void)snprintf(name.text, sizeof name.text, "%.95s%s", subject->label, fused ? " " KSPHIPCG : "");
  return name;
}

static PetscErrorCode MeasureSolve(const Settings *settings, Solve solve, Report *report)
{
  Trial t = {.solve = solve};
  PetscInt unknowns;
  MatInfo info;
  PetscFunctionBeginUser;
  Progress(settings, names[solve], "generating");
  if (solve == ELASTICITY) t.side = (PetscInt)fmax(round(cbrt(elasticity_nodes * settings->size.scale)), 3);
  else t.side = MultigridSide(poisson_nodes * settings->size.scale, &t.levels);
  if (IsFirstRank()) PetscCall(solve == ELASTICITY ? MakeElasticity(t.side, &t.csr) : MakePoisson(t.side, &t.csr));
  PetscCall(ShareCsr(&t.csr, solve == ELASTICITY ? 3 : 1, &t.host));
  PetscCall(MatGetSize(t.host, &unknowns, NULL));
  PetscCall(MatGetInfo(t.host, MAT_GLOBAL_SUM, &info));

  for (t.subject = settings->subject; t.subject < settings->subject + settings->subjects; t.subject++) {
    for (int fused = 0; fused <= HasFusedRow(t.subject, solve); fused++) {
      const RowName name = NameOf(t.subject, fused);
      Progress(settings, names[solve], name.text);
      PetscCall(ReportAdd(report, names[solve], name.text, &t.row));
      t.row->peer = t.subject->peer;
      t.row->value[UNKNOWNS] = (double)unknowns;
      t.row->value[NONZEROS] = info.nz_used;
      t.method = fused ? KSPHIPCG : solves[solve].ksp;
      PetscCall(FillRow(&t));
    }
  }
  PetscCall(MatDestroy(&t.host));
  csr_free(&t.csr);
  Progress(settings, NULL, NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetDefault(const char option[], const char value[])
{
  PetscBool given;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, option, &given));
  if (!given) PetscCall(PetscOptionsSetValue(NULL, option, value));
  PetscCall(PetscOptionsHasName(NULL, NULL, option, &given)); /* so that PETSc does not report it as unused */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunSolve(const Settings *settings, Report *report)
{
  const Settings brief = WarmUpSettings(settings);
  PetscBool chosen[SOLVES];
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = SECOND;
  PetscCall(Choose("-solve", names, SOLVES, PETSC_TRUE, chosen));
  /* Unlike SOR, this smoother is the same on any number of ranks. */
  PetscCall(SetDefault("-mg_levels_ksp_type", KSPCHEBYSHEV));
  PetscCall(SetDefault("-mg_levels_pc_type", PCJACOBI));
  for (Solve solve = 0; solve < SOLVES; solve++) {
    Report unused = {0};
    if (!chosen[solve]) continue;
    if (!HM_BACKEND_EMU) PetscCall(MeasureSolve(&brief, solve, &unused));
    PetscCall(ReportDestroy(&unused));
    PetscCall(MeasureSolve(settings, solve, report));
    const double *value = report->row[report->printed]->value;
    printf("\n%s: %s; %.0f unknowns, %.0f nonzeros", names[solve], solves[solve].title, value[UNKNOWNS],
           value[NONZEROS]);
    printf(CountRanks() > 1 ? ", %d ranks\n" : "\n", CountRanks());
    ReportSpeedUps(report, SECOND, SPEED_UP);
    ReportSpeedUps(report, SET_UP, SET_UP_SPEED_UP);
    ReportPrint(report);
  }
  for (const Subject *s = settings->subject; s < settings->subject + settings->subjects; s++)
    for (int fused = 0; fused < 2 && !s->peer; fused++)
      ReportSummarize(report, NameOf(s, fused).text, SPEED_UP, 0, report->rows, "the solves");
  PetscFunctionReturn(PETSC_SUCCESS);
}
