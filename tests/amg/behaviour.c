/* What a program can rely on when GAMG's levels are built on the device. */
#include "problems.h"

static const Problem poisson = {POISSON, 2200}, plate = {ELASTICITY_2D, 900};

static PetscInt64 BytesMoved(void) { return Counter("bytes to device") + Counter("bytes to host"); }

static PetscErrorCode SolveOnce(const Problem *problem, const char options[], PetscInt *iterations, Vec *x)
{
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(problem, options, &s));
  PetscCall(Solve(&s, iterations));
  if (x) PetscCall(PetscObjectReference((PetscObject)(*x = s.x)));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameSolution(const Problem *problem, const char first[], const char second[],
                                         PetscReal tolerance)
{
  PetscInt iterations[2];
  Vec x[2];
  PetscFunctionBeginUser;
  PetscCall(SolveOnce(problem, first, iterations, x));
  PetscCall(SolveOnce(problem, second, iterations + 1, x + 1));
  Expect(iterations[0] == iterations[1], "'%s' takes %d iterations, '%s' %d", first, (int)iterations[0], second,
         (int)iterations[1]);
  PetscCall(ExpectSameEntries(first, x[0], x[1], tolerance));
  PetscCall(VecDestroy(x));
  PetscCall(VecDestroy(x + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By coordinates, since the host's BLAS may round the rigid body modes according to their addresses. */
static PetscErrorCode SameBitsEachTime(void)
{
  /* PetscSF adds the parts from two other ranks in either order. */
  const PetscReal tolerance = VectorsAreOurs() || PetscGlobalSize < 3 ? 0 : 1e5 * PETSC_MACHINE_EPSILON;
  return ExpectSameSolution(&(Problem){ELASTICITY_2D, 900, EVEN, PETSC_TRUE}, "", "", tolerance);
}

static PetscErrorCode HostSetUpIsPetscs(void)
{
  const PetscInt64 levels = Counter("device AMG levels");
  PetscFunctionBeginUser;
  PetscCall(ExpectSameSolution(&poisson, "-hipmat_gamg_setup host", "-type aij", 1e4 * PETSC_MACHINE_EPSILON));
  Expect(Counter("device AMG levels") == levels, "The device built a level");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix is on the device already, and the limit leaves all but the first level to PETSc. */
static PetscErrorCode LargeLevelsStayOnDevice(void)
{
  PetscInt iterations;
  MatInfo info;
  Solver s;
  Mat A, P;
  PetscFunctionBeginUser;
  PetscCall(
      CreateSolver(&(Problem){POISSON, 27000}, "-pc_gamg_process_eq_limit 1 -pc_gamg_aggressive_coarsening 0", &s));
  const PetscInt64 before = Counter("bytes to host");
  PetscCall(KSPSetUp(s.ksp));
  const PetscInt64 fetched = Counter("bytes to host") - before;

  PetscCall(GetLevel(&s, 0, &A, &P));
  PetscCall(MatGetInfo(P, MAT_LOCAL, &info));
  PetscCall(Solve(&s, &iterations));
  if (PetscGlobalSize == 1)
    Expect(fetched < info.nz_used * sizeof(PetscScalar) / 4, "Set-up fetched %g bytes, and P has %g entries",
           (double)fetched, info.nz_used);

  PetscCall(GetLevel(&s, 1, &A, NULL));
  for (Mat *M = (Mat[]){P, A, NULL}; *M; M++) {
    MatType type;
    PetscCall(MatGetType(*M, &type));
    Expect(!strcmp(type, "hiplevelaij"), "A large level has become %s", type);
  }
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportMentions(const char text[], PetscBool *found)
{
  char *report = NULL;
  size_t size;
  PetscViewer viewer;
  FILE *file = open_memstream(&report, &size);
  PetscFunctionBeginUser;
  PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  PetscCall(HipmatView(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  Expect(!fclose(file), "Cannot close the report");
  *found = PetscGlobalRank || strstr(report, text) ? PETSC_TRUE : PETSC_FALSE;
  free(report);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OtherChoicesGoToPetsc(void)
{
  static const char *const choices[][2] = {
    {"-pc_gamg_asm_use_agg", ""},
    {PETSC_VERSION_LT(3, 22, 0) ? "-s_mat_coarsen_type" : "-s_pc_gamg_mat_coarsen_type", "mis"},
#if !defined(PETSC_USE_COMPLEX)
    {"-pc_gamg_type", "classical -pc_gamg_threshold 0.25"},
#endif
  };
  PetscFunctionBeginUser;
  for (int c = 0; c < LENGTH(choices); c++) {
    const PetscInt64 levels = Counter("device AMG levels");
    const char *name = choices[c][0] + (strncmp(choices[c][0], "-s_", 3) ? 1 : 3);
    char options[128];
    PetscInt iterations;
    PetscBool named;
    PetscCall(PetscSNPrintf(options, sizeof options, "-%s %s", name, choices[c][1]));
    PetscCall(SolveOnce(&(Problem){POISSON, 1000}, options, &iterations, NULL));
    PetscCall(ReportMentions(name, &named));
    Expect(named && Counter("device AMG levels") == levels, "%s was ignored, or is not in the report", name);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SettersCount(void)
{
  PetscReal complexity[3];
  PetscFunctionBeginUser;
  for (int c = 0; c < 3; c++) {
    Solver s;
    PetscCall(CreateSolver(&poisson, "", &s));
    if (c == 1) PetscCall(PCGAMGSetAggressiveLevels(s.pc, 0));
    if (c == 2) PetscCall(PCGAMGSetNSmooths(s.pc, 0));
    PetscCall(KSPSetUp(s.ksp));
    PetscCall(GetComplexity(&s, complexity + c));
    PetscCall(DestroySolver(&s));
  }
  Expect(complexity[2] < complexity[0] && complexity[0] < complexity[1], "A setter had no effect");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChangeValues(const Solver *s)
{
  Vec diagonal;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(s->A, &diagonal, NULL));
  PetscCall(FillOnHost(diagonal, 3));
  PetscCall(VecAbs(diagonal));
  PetscCall(VecScale(diagonal, 0.01));
  PetscCall(MatScale(s->A, 3));
  PetscCall(MatDiagonalSet(s->A, diagonal, ADD_VALUES));
  PetscCall(VecDestroy(&diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With smoothers that leave the levels on the device, and with those that need them as AIJ. */
static PetscErrorCode NewValuesKeepProlongators(void)
{
  static const char *const options[] = {"",
                                        "-mg_levels_pc_type sor",
                                        "-mg_levels_pc_type bjacobi -ksp_type gmres",
                                        "-mg_levels_pc_type asm -ksp_type gmres",
                                        "-mg_levels_pc_type pbjacobi",
                                        "-hipmat_gamg_host_limit 9000",
                                        "-pc_gamg_reuse_interpolation 0"};
  PetscFunctionBeginUser;
  for (int c = 0; c < LENGTH(options); c++) {
    PetscInt first, again;
    Solver s;
    PetscCall(CreateSolver(c % 2 ? &poisson : &plate, options[c], &s));
    PetscCall(Solve(&s, &first));
    const PetscInt64 levels = Counter("device AMG levels"), symbolic = Counter("device symbolic products");

    for (int round = 0; round < 2; round++) {
      PetscCall(ChangeValues(&s));
      PetscCall(Solve(&s, &again));
      PetscCall(ExpectGalerkin(&s));
    }
    const bool rebuilt = Counter("device AMG levels") > levels;
    Expect(rebuilt == (c == LENGTH(options) - 1), "With '%s' the levels were %s", options[c],
           rebuilt ? "rebuilt" : "kept");
    Expect(again <= first + 2, "With '%s' new values take %d iterations, not %d", options[c], (int)again, (int)first);
    if (!c && PetscGlobalSize == 1)
      Expect(Counter("device symbolic products") == symbolic, "A pattern was computed again");
    PetscCall(DestroySolver(&s));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Point-block Jacobi inverts the blocks of that matrix, whether the device or PETSc's driver made the level. */
static PetscErrorCode DiagonalBlocksKeepBlockSize(void)
{
  static const char *const options[] = {"", "-hipmat_gamg_setup host"};
  PetscFunctionBeginUser;
  for (int c = 0; c < LENGTH(options); c++) {
    PetscInt size;
    Mat A, block;
    Solver s;
    PetscCall(CreateSolver(&plate, options[c], &s));
    PetscCall(KSPSetUp(s.ksp));
    PetscCall(GetLevel(&s, 1, &A, NULL));
    PetscCall(MatGetDiagonalBlock(A, &block));
    PetscCall(MatGetBlockSize(block, &size));
    Expect(size == 3, "With '%s' a level's diagonal block has the block size %d", options[c], (int)size);
    PetscCall(DestroySolver(&s));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps a vector's norm until the vector's state is raised. */
static PetscErrorCode MultipliesForgetOldNorms(void)
{
  PetscReal norm;
  Solver s;
  Mat A, P;
  Vec x, y;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&poisson, "-pc_gamg_process_eq_limit 1", &s));
  PetscCall(KSPSetUp(s.ksp));
  PetscCall(GetLevel(&s, 0, &A, &P));
  PetscCall(MatCreateVecs(P, &x, &y));
  PetscCall(VecSet(x, 1));
  PetscCall(VecSet(y, 0));
  PetscCall(VecNorm(y, NORM_2, &norm));
  PetscCall(MatMult(P, x, y));
  PetscCall(VecNorm(y, NORM_2, &norm));
  Expect(norm > 0, "After a level's multiply, the result has its old norm");
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NewPatternRebuilds(void)
{
  PetscInt iterations, last;
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&poisson, "", &s));
  PetscCall(Solve(&s, &iterations));
  PetscCall(MatGetSize(s.A, &last, NULL));
  PetscCall(MatSetOption(s.A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  const PetscInt ends[] = {0, last - 1};
  if (!PetscGlobalRank) PetscCall(MatSetValues(s.A, 2, ends, 2, ends, (PetscScalar[]){1, -1, -1, 1}, ADD_VALUES));
  PetscCall(MatAssemblyBegin(s.A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(s.A, MAT_FINAL_ASSEMBLY));
  PetscCall(Solve(&s, &iterations));
  PetscCall(ExpectGalerkin(&s));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NewNonzerosInProlongatorCount(void)
{
  PetscInt iterations, rows, columns;
  Solver s;
  Mat A, P;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&poisson, "", &s));
  PetscCall(KSPSetUp(s.ksp));
  PetscCall(GetLevel(&s, 0, &A, &P));
  PetscCall(MatGetSize(P, &rows, &columns));
  PetscCall(MatSetOption(P, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  if (!PetscGlobalRank) PetscCall(MatSetValue(P, 0, columns - 1, 0.1, ADD_VALUES));
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY));
  PetscCall(ChangeValues(&s));
  PetscCall(Solve(&s, &iterations));
  PetscCall(ExpectGalerkin(&s));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The second mode is zero on half of the domain. PETSc computes a level's product again when it leaves some ranks. */
static PetscErrorCode DependentModesLeaveNoZeroRow(void)
{
  PetscInt iterations, first, end;
  PetscScalar *entries;
  MatNullSpace space;
  Vec mode;
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&poisson,
                         "-pc_gamg_coarse_eq_limit 1000 -mg_coarse_pc_type redundant -ksp_error_if_not_converged", &s));
  PetscCall(VecDuplicate(s.b, &mode));
  PetscCall(VecGetOwnershipRange(mode, &first, &end));
  PetscCall(VecGetArrayWrite(mode, &entries));
  for (PetscInt i = first; i < end; i++) entries[i - first] = (i < 1000) * (i % 2 ? 1 : -1);
  PetscCall(VecRestoreArrayWrite(mode, &entries));
  PetscCall(VecNormalize(mode, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 1, &mode, &space));
  PetscCall(MatSetNearNullSpace(s.A, space));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&mode));
  PetscCall(Solve(&s, &iterations));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HybridMultigridTakesLevels(void)
{
  const PetscInt64 levels = Counter("device AMG levels");
  PetscInt iterations;
  PetscFunctionBeginUser;
  PetscCall(SolveOnce(
      &plate,
      "-pc_type hmg -pc_hmg_use_subspace_coarsening -hmg_inner_pc_type gamg -hmg_inner_hipmat_gamg_host_limit 0",
      &iterations, NULL));
  Expect(Counter("device AMG levels") > levels, "The device built no level");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyByRows(Mat A, Mat *copy)
{
  PetscInt first, end, m, n;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(A, &m, &n));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, m, n, PETSC_DECIDE, PETSC_DECIDE, PetscMin(n, 200), NULL, 200, NULL, copy));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscScalar *values;
    const PetscInt *columns;
    PetscCall(MatGetRow(A, i, &n, &columns, &values));
    PetscCall(MatSetValues(*copy, 1, &i, n, columns, values, INSERT_VALUES));
    PetscCall(MatRestoreRow(A, i, &n, &columns, &values));
  }
  PetscCall(MatAssemblyBegin(*copy, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*copy, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameArrays(Mat A, Mat copy)
{
  const PetscScalar *got, *expected;
  PetscInt longest[2];
  PetscFunctionBeginUser;
  PetscCall(MatSeqAIJGetMaxRowNonzeros(A, longest));
  PetscCall(MatSeqAIJGetMaxRowNonzeros(copy, longest + 1));
  PetscCall(MatSeqAIJGetArrayRead(A, &got));
  PetscCall(MatSeqAIJGetArrayRead(copy, &expected));
  Expect(longest[0] == longest[1] && !memcmp(got, expected, (size_t)longest[0] * sizeof *got),
         "A level's array is not its rows");
  PetscCall(MatSeqAIJRestoreArrayRead(copy, &expected));
  PetscCall(MatSeqAIJRestoreArrayRead(A, &got));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { VIEW, DUPLICATE, CONVERT, TRANSPOSE, PRODUCT, FACTOR, ARRAY, SYMMETRY, USES } Use;

/* Gives a matrix that must multiply as A does. */
static PetscErrorCode UseAsAIJ(Use use, Mat A, Mat copy, Mat *same)
{
  PetscViewer viewer;
  PetscBool symmetric = PETSC_TRUE;
  Mat other = NULL;
  PetscFunctionBeginUser;
  *same = NULL;
  if (use == DUPLICATE) PetscCall(MatDuplicate(A, MAT_COPY_VALUES, same));
  if (use == CONVERT) PetscCall(MatConvert(A, MATDENSE, MAT_INITIAL_MATRIX, same));
  if (use == TRANSPOSE) PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, same));
  if (use == PRODUCT) PetscCall(MatMatMult(copy, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &other));
  if (use == FACTOR && PetscGlobalSize == 1) PetscCall(MatGetFactor(A, MATSOLVERPETSC, MAT_FACTOR_LU, &other));
  if (use == ARRAY && PetscGlobalSize == 1) PetscCall(ExpectSameArrays(A, copy));
  if (use == SYMMETRY) PetscCall(MatIsSymmetric(A, 1e3 * PETSC_SMALL, &symmetric));
  Expect(symmetric, "A level is not symmetric");
  if (use == VIEW) {
    PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, "/dev/null", &viewer));
    PetscCall(MatView(A, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
  }
  PetscCall(MatDestroy(&other));
  if (!*same) PetscCall(PetscObjectReference((PetscObject)(*same = A)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LevelsBehaveAsAIJ(void)
{
  PetscFunctionBeginUser;
  for (Use use = 0; use < USES; use++) {
    PetscInt before, after;
    PetscBool equal;
    Mat A, copy, same;
    Solver s;
    PetscCall(CreateSolver(&poisson, "-pc_gamg_process_eq_limit 1 -pc_gamg_coarse_eq_limit 20", &s));
    PetscCall(Solve(&s, &before));
    PetscCall(GetLevel(&s, 1, &A, NULL));
    PetscCall(CopyByRows(A, &copy));
    PetscCall(UseAsAIJ(use, A, copy, &same));
    PetscCall(MatMultEqual(same, copy, 2, &equal));
    Expect(equal, "After use %d, a level is not what its rows say", use);
    PetscCall(MatDestroy(&same));
    PetscCall(MatDestroy(&copy));

    PetscCall(Solve(&s, &after));
    Expect(after == before, "Use %d of a level changed the iterations from %d to %d", use, (int)before, (int)after);
    PetscCall(ChangeValues(&s));
    PetscCall(Solve(&s, &after));
    PetscCall(ExpectGalerkin(&s));
    PetscCall(DestroySolver(&s));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first solve builds what the smoothers need. The coarse solve moves a few hundred bytes. */
static PetscErrorCode SmoothersStayOnDevice(void)
{
  static const char *const smoothers[] = {"-mg_levels_pc_type jacobi", "-mg_levels_pc_type sor"};
  PetscFunctionBeginUser;
  for (int c = 0; c < LENGTH(smoothers) && PetscGlobalSize == 1; c++) {
    PetscInt iterations, rows;
    Solver s;
    PetscCall(CreateSolver(&(Problem){POISSON, 8000}, smoothers[c], &s));
    PetscCall(MatGetSize(s.A, &rows, NULL));
    PetscCall(Solve(&s, &iterations));
    PetscCall(MatScale(s.A, 2));
    const PetscInt64 before = BytesMoved();
    PetscCall(Solve(&s, &iterations));
    Expect(BytesMoved() - before < rows * (PetscInt64)sizeof(PetscScalar) / 2,
           "With %s, a new set-up and solve moved %g bytes", smoothers[c], (double)(BytesMoved() - before));
    PetscCall(DestroySolver(&s));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rounded levels change the path to the solution a little, and the solution not at all. */
static PetscErrorCode SingleLevelsKeepFullAccuracy(void)
{
  static const char *const methods[] = {"-ksp_type cg", "-ksp_type richardson",
                                        "-ksp_type preonly -pc_mg_multiplicative_cycles 25"};
  PetscFunctionBeginUser;
  for (int k = 0; k < LENGTH(methods); k++) {
    PetscInt iterations[2];
    PetscReal largest;
    PetscBool same;
    Vec x[2];
    for (int single = 0; single < 2; single++) {
      char options[256];
      Solver s;
      PetscCall(PetscSNPrintf(options, sizeof options,
                              "%s -ksp_rtol 1e-12 -mg_levels_pc_type jacobi -hipmat_gamg_precision %s", methods[k],
                              single ? "single" : "full"));
      PetscCall(CreateSolver(&poisson, options, &s));
      PetscCall(PetscOptionsSetValue(NULL, "-mat_sell_compress_values", "0"));
      PetscCall(MatSetFromOptions(s.A));
      PetscCall(PetscOptionsClearValue(NULL, "-mat_sell_compress_values"));
      PetscCall(MatScale(s.A, 0.1)); /* so that rounding changes the matrix */
      PetscCall(KSPSolve(s.ksp, s.b, s.x));
      PetscCall(KSPGetIterationNumber(s.ksp, iterations + single));
      PetscCall(PetscObjectReference((PetscObject)(x[single] = s.x)));
      PetscCall(DestroySolver(&s));
    }

    PetscCall(VecEqual(x[0], x[1], &same));
    Expect(!same, "With %s, single precision changed no bit", methods[k]);
    Expect(iterations[1] <= iterations[0] + 1, "Single precision takes %d iterations, not %d", (int)iterations[1],
           (int)iterations[0]);
    PetscCall(VecNorm(x[0], NORM_INFINITY, &largest));
    PetscCall(ExpectSameEntries(methods[k], x[0], x[1], 1e-10 * largest));
    PetscCall(VecDestroy(x));
    PetscCall(VecDestroy(x + 1));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  static PetscErrorCode (*const tests[])(void) = {SameBitsEachTime,
                                                  HostSetUpIsPetscs,
                                                  LargeLevelsStayOnDevice,
                                                  OtherChoicesGoToPetsc,
                                                  SettersCount,
                                                  NewValuesKeepProlongators,
                                                  NewPatternRebuilds,
                                                  LevelsBehaveAsAIJ,
                                                  SmoothersStayOnDevice,
                                                  NewNonzerosInProlongatorCount,
                                                  DependentModesLeaveNoZeroRow,
                                                  HybridMultigridTakesLevels,
                                                  DiagonalBlocksKeepBlockSize,
                                                  MultipliesForgetOldNorms,
                                                  SingleLevelsKeepFullAccuracy};
  PetscInt only = -1;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-only", &only, NULL));
  for (int t = 0; t < LENGTH(tests); t++)
    if (only < 0 || only == t) PetscCall(tests[t]());
  PetscCall(PetscFinalize());
  return 0;
}
