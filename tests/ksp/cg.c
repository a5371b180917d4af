/* hipcg against PETSc's cg on the host: every norm and solution on the way, the reasons, and the launches. */
#include "twins.h"

static const char *const methods[2] = {"-ksp_type cg", "-ksp_type hipcg"};
static const char *const norms[] = {"preconditioned", "unpreconditioned", "natural", "none -ksp_max_it 7"};
static const Shape grid = {.side = 7, .block_size = 1, .division = LAST_EMPTY};

enum { MOST = 512 };
typedef struct {
  PetscReal norm[MOST], x[MOST], r[MOST];
  PetscInt count;
} Trace;

static PetscErrorCode Record(KSP ksp, PetscInt k, PetscReal norm, void *context)
{
  Trace *trace = context;
  Vec x, r;
  PetscFunctionBeginUser;
  PetscCall(KSPBuildSolution(ksp, NULL, &x));
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &r));
  PetscCall(VecNorm(x, NORM_2, trace->x + k));
  PetscCall(VecNorm(r, NORM_2, trace->r + k));
  PetscCall(VecDestroy(&r));
  trace->norm[k] = norm;
  trace->count = k + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rounding errors grow as the method goes on, so they are measured by the first entry too. */
static PetscErrorCode ExpectSameList(const char what[], PetscInt count, const PetscReal got[], const PetscReal wanted[])
{
  PetscFunctionBeginUser;
  for (PetscInt k = 0; k < count; k++)
    Expect(PetscAbsReal(got[k] - wanted[k]) <= 1e-7 * (PetscAbsReal(wanted[k]) + PetscAbsReal(wanted[0])) ||
               (!isfinite(got[k]) && !isfinite(wanted[k])),
           "%s %" PetscInt_FMT " is %g, not %g", what, k, (double)got[k], (double)wanted[k]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without a monitor, which lets x lag, and then with one. */
static PetscErrorCode CompareSolves(Pair *pair, PetscErrorCode (*solve)(KSP, Vec, Vec))
{
  static Trace trace[2];
  PetscFunctionBeginUser;
  PetscCall(PairSolve(pair, solve));

  for (int side = HOST; side <= DEVICE; side++) {
    trace[side].count = 0;
    PetscCall(FillOnHost(pair->x[side], 5));
    PetscCall(KSPMonitorSet(pair->ksp[side], Record, trace + side, NULL));
  }
  PetscCall(PairSolve(pair, solve));
  Expect(trace[DEVICE].count == trace[HOST].count, "The monitor was called %" PetscInt_FMT " times",
         trace[DEVICE].count);
  PetscCall(ExpectSameList("norm", trace[HOST].count, trace[DEVICE].norm, trace[HOST].norm));
  PetscCall(ExpectSameList("solution", trace[HOST].count, trace[DEVICE].x, trace[HOST].x));
  PetscCall(ExpectSameList("residual", trace[HOST].count, trace[DEVICE].r, trace[HOST].r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With each norm. Unless `reason` is zero, the solves with a norm must end for it. */
static PetscErrorCode Compare(Mat A, const char options[], PetscErrorCode (*solve)(KSP, Vec, Vec),
                              KSPConvergedReason reason)
{
  static int turn;
  PetscFunctionBeginUser;
  turn++;
  for (int n = 0; n < LENGTH(norms); n++) {
    char all[256];
    Pair pair;
    KSPConvergedReason found;
    PetscCall(PetscSNPrintf(all, sizeof all, "-ksp_rtol 1e-6 -ksp_norm_type %s %s", norms[n], options));
    PetscCall(PetscInfo(NULL, "%s\n", all));
    PetscCall(TwinsCreate(methods, all, A, (turn + n) % 2 ? MATSELLHIP : MATAIJHIPSPARSE, &pair));
    PetscCall(CompareSolves(&pair, solve));
    PetscCall(KSPGetConvergedReason(pair.ksp[DEVICE], &found));
    Expect(!reason || found == reason || n + 1 == LENGTH(norms), "%s: %s", all, KSPConvergedReasons[found]);
    PetscCall(PairDestroy(&pair));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveForZero(KSP ksp, Vec b, Vec x)
{
  PetscFunctionBeginUser;
  PetscCall(VecSet(b, 0));
  PetscCall(KSPSolve(ksp, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveForNaN(KSP ksp, Vec b, Vec x)
{
  PetscFunctionBeginUser;
  PetscCall(VecShift(b, (PetscReal)NAN));
  PetscCall(KSPSolve(ksp, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* D^H A D, or D A D, for a complex diagonal D. */
static PetscErrorCode MakeComplex(Mat A, PetscBool hermitian)
{
  Vec left, right;
  PetscFunctionBeginUser;
  if (!PetscDefined(USE_COMPLEX)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatCreateVecs(A, &right, &left));
  PetscCall(FillOnHost(right, 3));
  PetscCall(VecShift(right, 30));
  PetscCall(VecScale(right, 0.03));
  PetscCall(VecCopy(right, left));
  if (hermitian) PetscCall(VecConjugate(left));
  PetscCall(MatDiagonalScale(A, left, right));
  PetscCall(VecDestroy(&left));
  PetscCall(VecDestroy(&right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Converging(PetscBool quick)
{
  static const char gamg[] = "-pc_type gamg -hipmat_gamg_setup host -pc_gamg_coarse_eq_limit 10 "
                             "-mg_levels_pc_type jacobi -mg_levels_ksp_max_it 1";
  static const char *const settings[] = {"-pc_type jacobi",
                                         "-pc_type sor -ksp_initial_guess_nonzero",
                                         "-pc_type none",
                                         "-pc_type jacobi -pc_jacobi_type rowmax -ksp_initial_guess_nonzero",
                                         "-pc_type bjacobi",
                                         gamg,
                                         "-pc_type jacobi -ksp_check_norm_iteration 4",
                                         "-pc_type jacobi -ksp_cg_single_reduction"};
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(grid, &A));
  PetscCall(MakeComplex(A, PETSC_TRUE));
  for (int i = 0; i < (quick ? 2 : LENGTH(settings)); i++) PetscCall(Compare(A, settings[i], KSPSolve, 0));
  if (quick) PetscFunctionReturn(MatDestroy(&A));

  PetscCall(Compare(A, "-pc_type jacobi", KSPSolveTranspose, KSP_CONVERGED_RTOL));
  PetscCall(Compare(A, "-pc_type jacobi -ksp_max_it 3", KSPSolve, KSP_DIVERGED_ITS));
  PetscCall(Compare(A, "-pc_type sor -ksp_max_it 1", KSPSolve, KSP_DIVERGED_ITS));
  PetscCall(Compare(A, "-pc_type jacobi", SolveForZero, KSP_CONVERGED_ATOL));
  PetscCall(
      Compare(A, "-ksp_max_it 1 -pc_type ksp -ksp_ksp_type hipcg -ksp_pc_type jacobi -ksp_ksp_rtol 0.1", KSPSolve, 0));
  PetscCall(MatScale(A, -1));
  PetscCall(Compare(A, "-pc_type jacobi", KSPSolve, KSP_CONVERGED_RTOL));
  PetscCall(MatDestroy(&A));
  if (!PetscDefined(USE_COMPLEX)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(CreateGridMatrix(grid, &A));
  PetscCall(MakeComplex(A, PETSC_FALSE));
  PetscCall(Compare(A, "-pc_type jacobi -ksp_cg_type symmetric -ksp_max_it 6", KSPSolve, 0));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Singular(void)
{
  MatNullSpace constants;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix((Shape){.side = 7, .block_size = 1, .singular = PETSC_TRUE}, &A));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(A, constants));
  PetscCall(MatSetTransposeNullSpace(A, constants));
  PetscCall(Compare(A, "-pc_type jacobi", KSPSolve, KSP_CONVERGED_RTOL));
  PetscCall(MatNullSpaceDestroy(&constants));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Breakdowns(void)
{
  Pair pair;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(grid, &A));
  PetscCall(Compare(A, "-pc_type jacobi", SolveForNaN, KSP_DIVERGED_NANORINF));
  PetscCall(Compare(A, "-pc_type sor", SolveForNaN, KSP_DIVERGED_NANORINF));
  if (!PetscDefined(USE_COMPLEX))
    PetscCall(Compare(A,
                      "-pc_type ksp -ksp_ksp_type richardson -ksp_pc_type jacobi -ksp_ksp_max_it 2 -ksp_ksp_norm_type "
                      "none -ksp_ksp_richardson_scale 1.3",
                      KSPSolve, KSP_DIVERGED_INDEFINITE_PC));

  PetscCall(MatShift(A, -1));
  PetscCall(Compare(A, "-pc_type jacobi", KSPSolve, KSP_DIVERGED_INDEFINITE_MAT));
  PetscCall(Compare(A, "-pc_type pbjacobi", KSPSolve, KSP_DIVERGED_INDEFINITE_MAT));
  PetscCall(TwinsCreate(methods, "-pc_type none -ksp_error_if_not_converged", A, MATSELLHIP, &pair));
  PetscCall(ExpectRefusal(pair.ksp[DEVICE], pair.b, pair.x[DEVICE], "the matrix is indefinite"));
  PetscCall(PairDestroy(&pair));

  PetscCall(MatZeroEntries(A));
  PetscCall(Compare(A, "-pc_type none", KSPSolve, KSP_DIVERGED_INDEFINITE_MAT));
  PetscCall(Compare(A, "-pc_type bjacobi", KSPSolve, KSP_DIVERGED_PC_FAILED));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Estimates(Mat A)
{
  enum { STEPS = 8 };
  PetscReal real[2][STEPS], imaginary[STEPS];
  PetscInt count;
  Pair pair;
  PetscFunctionBeginUser;
  PetscCall(TwinsCreate(methods, "-pc_type jacobi -ksp_max_it 8", A, MATSELLHIP, &pair));
  for (int side = HOST; side <= DEVICE; side++) PetscCall(KSPSetComputeEigenvalues(pair.ksp[side], PETSC_TRUE));
  PetscCall(PairSolve(&pair, KSPSolve));
  for (int side = HOST; side <= DEVICE; side++)
    PetscCall(KSPComputeEigenvalues(pair.ksp[side], STEPS, real[side], imaginary, &count));
  Expect(count == STEPS, "There are %" PetscInt_FMT " estimates", count);
  PetscCall(ExpectSameList("eigenvalue", STEPS, real[DEVICE], real[HOST]));
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TrustRegion(PETSC_UNUSED Mat A)
{
  PetscFunctionBeginUser;
#if PETSC_VERSION_GE(3, 19, 0)
  for (int radius = 0; radius < 2; radius++) {
    PetscReal objective[2];
    Pair pair;
    PetscCall(TwinsCreate(methods, radius ? "-pc_type jacobi" : "-pc_type jacobi -ksp_initial_guess_nonzero", A,
                          MATSELLHIP, &pair));
    for (int side = HOST; side <= DEVICE; side++) PetscCall(KSPCGSetRadius(pair.ksp[side], radius));
    PetscCall(PairSolve(&pair, KSPSolve));
    for (int side = HOST; side <= DEVICE; side++) PetscCall(KSPCGGetObjFcn(pair.ksp[side], objective + side));
    PetscCall(ExpectSameList("objective", 1, objective + DEVICE, objective + HOST));
    PetscCall(PairDestroy(&pair));
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An operator that is not ours, and hipgather. */
static PetscErrorCode OtherOperators(Mat A)
{
  Pair pair;
  Mat ours, wrapped;
  PetscFunctionBeginUser;
  PetscCall(TwinsCreate(methods, "-pc_type jacobi", A, MATSELLHIP, &pair));
  PetscCall(KSPGetOperators(pair.ksp[DEVICE], &ours, NULL));
  PetscCall(MatCreateComposite(PETSC_COMM_WORLD, 1, &ours, &wrapped));
  PetscCall(KSPSetOperators(pair.ksp[DEVICE], wrapped, ours));
  PetscCall(CompareSolves(&pair, KSPSolve));
  PetscCall(MatDestroy(&wrapped));
  PetscCall(PairDestroy(&pair));

  static const char *const gathered[2] = {"-ksp_type cg", "-ksp_type hipgather -ksp_hipgather_type hipcg"};
  for (int i = 0; i < 2; i++) {
    PetscCall(TwinsCreate(i ? gathered : methods, "-pc_type jacobi", A, MATAIJ, &pair));
    PetscCall(PairSolve(&pair, KSPSolve));
    PetscCall(PairDestroy(&pair));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  KSP ksp;
  PetscReal norms; /* of the solutions that it has seen */
} Onlooker;

static PetscErrorCode CopyAndLook(PC pc, Vec r, Vec z)
{
  Onlooker *onlooker;
  PetscReal norm;
  Vec x;
  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &onlooker));
  PetscCall(KSPBuildSolution(onlooker->ksp, NULL, &x));
  PetscCall(VecNorm(x, NORM_2, &norm));
  onlooker->norms += norm;
  PetscFunctionReturn(VecCopy(r, z));
}

static PetscErrorCode ShellSeesTheSolution(Mat A)
{
  Onlooker seen[2];
  Pair pair;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(TwinsCreate(methods, "-pc_type shell -ksp_max_it 4", A, MATSELLHIP, &pair));
  for (int side = HOST; side <= DEVICE; side++) {
    seen[side] = (Onlooker){pair.ksp[side], 0};
    PetscCall(KSPGetPC(pair.ksp[side], &pc));
    PetscCall(PCShellSetContext(pc, seen + side));
    PetscCall(PCShellSetApply(pc, CopyAndLook));
  }

  PetscCall(PairSolve(&pair, KSPSolve));
  Expect(PetscAbsReal(seen[DEVICE].norms / seen[HOST].norms - 1) < 1e-10, "The shell saw %g, not %g",
         (double)seen[DEVICE].norms, (double)seen[HOST].norms);
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A second solve moves only sums, and with new values it uses their diagonal. */
static PetscErrorCode StaysOnTheDevice(Mat A)
{
  enum { STEPS = 12, VECTOR_CALLS = 2, AT_THE_ENDS = 5, SUMS = 3 };
  PetscMPIInt ranks;
  Pair pair;
  Mat ours;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(TwinsCreate(methods, "-pc_type jacobi -ksp_max_it 12", A, MATSELLHIP, &pair));
  PetscCall(KSPSolve(pair.ksp[DEVICE], pair.b, pair.x[DEVICE]));

  const PetscInt64 calls = Counter("device Vec calls"), bytes = Counter("bytes to host") + Counter("bytes to device");
  PetscCall(KSPSolve(pair.ksp[DEVICE], pair.b, pair.x[DEVICE]));
  const PetscInt64 made = Counter("device Vec calls") - calls,
                   moved = Counter("bytes to host") + Counter("bytes to device") - bytes;
  Expect(made >= (PetscInt64)VECTOR_CALLS * STEPS && made <= VECTOR_CALLS * STEPS + AT_THE_ENDS, "%d vector calls",
         (int)made);
  Expect(ranks > 1 || moved <= (PetscInt64)sizeof(PetscScalar) * SUMS * (STEPS + 1), "%d bytes moved", (int)moved);

  PetscCall(KSPGetOperators(pair.ksp[DEVICE], &ours, NULL));
  PetscCall(MatShift(A, 3));
  PetscCall(MatShift(ours, 3));
  PetscCall(CompareSolves(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool quick = PETSC_FALSE;
  Mat A;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-quick", &quick, NULL));
  PetscCall(Converging(quick));
  if (!quick) PetscCall(Singular());
  if (!quick) PetscCall(Breakdowns());

  PetscCall(CreateGridMatrix(grid, &A));
  PetscCall(Estimates(A));
  PetscCall(TrustRegion(A));
  PetscCall(ShellSeesTheSolution(A));
  if (!quick) PetscCall(OtherOperators(A));
  PetscCall(MatDestroy(&A));

  /* Long enough for a reduction's blocks to take several tiles each. */
  PetscCall(CreateGridMatrix((Shape){.side = quick ? 35 : 101, .block_size = 1}, &A));
  PetscCall(StaysOnTheDevice(A));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
