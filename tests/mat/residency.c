/* After set-up, a solve moves only scalars, halos and the coarsest level. */
#include "problem.h"

enum { GRID = 17, ITERATIONS = 3 };

static PetscErrorCode SolveTwice(int side, PetscInt fields, Vec *x)
{
  KSP ksp;
  DM dm;
  Vec b;
  PetscCall(CreateSolver(side, GRID, fields, &ksp));
  PetscCall(KSPSetTolerances(ksp, 1e-30, 1e-30, PETSC_DEFAULT, ITERATIONS));
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(DMCreateGlobalVector(dm, &b));
  PetscCall(VecDuplicate(b, x));
  PetscCall(FillVec(b, 1));
  PetscCall(KSPSolve(ksp, b, *x));
  PetscCall(Mark());
  PetscCall(KSPSolve(ksp, b, *x));
  PetscCall(Freeze());
  PetscCall(VecDestroy(&b));
  return KSPDestroy(&ksp);
}

/* `halos` bounds the exchanges of an iteration, in units of the fine grid's halo. On one rank there is no halo, so
   any one vector of the fine grid that crossed the bus in the whole solve would be too much. */
static PetscErrorCode Stays(const char options[], PetscInt fields, PetscInt64 halos)
{
  const PetscInt64 line = GRID * fields * (PetscInt64)sizeof(PetscScalar), halo = 2 * (setting.ranks - 1) * line;
  Vec x[2];
  PetscCall(UseOptions("%s", options));
  BOTH (side) PetscCall(SolveTwice(side, fields, &x[side]));
  /* In parallel PETSc gathers the coarsest level on the host, with three reads on each rank for each cycle, and places
   * its array in other vectors. */
  const int coarse_reads = setting.ranks > 1 && strstr(options, "-pc_type mg") ? 3 * setting.ranks : 0;
  EXPECT_COUNT("device MatMult calls", >=, ITERATIONS * setting.ranks);
  EXPECT_COUNT("host fallbacks", <=, (ITERATIONS + 1) * coarse_reads);
  EXPECT_COUNT("host reads of vectors", <=, (ITERATIONS + 1) * coarse_reads);
  EXPECT_COUNT("layout builds", ==, 0);
  EXPECT_COUNT("matrix value uploads", ==, 0);
  EXPECT_COUNT("bytes to device", <, (ITERATIONS + 2) * halos * halo + GRID * line / 2);
  EXPECT_COUNT("bytes to host", <, (ITERATIONS + 2) * halos * halo + GRID * line / 2);
  PetscCall(SameVec(x[HOST], x[DEVICE], 1000 * TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&x[side]));
  return PETSC_SUCCESS;
}

#define STAYS(options, fields, halos) CALL_AND_SAY(Stays(options, fields, halos), "with %s", options)

static PetscErrorCode KrylovMethods(void)
{
  STAYS("-ksp_type cg -pc_type jacobi", 1, 1);
  STAYS("-ksp_type gmres -pc_type jacobi", 1, 1);
  STAYS("-ksp_type fgmres -pc_type jacobi", 1, 1);
  STAYS("-ksp_type bcgs -pc_type jacobi", 1, 2);
  STAYS("-ksp_type pipecg -pc_type jacobi", 1, 1);
  STAYS("-ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.1,2 -pc_type jacobi", 1, 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode PointBlockJacobi(void)
{
  STAYS("-pc_type pbjacobi", 2, 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode BlockJacobi(void)
{
  STAYS("-pc_type bjacobi -sub_pc_type ilu", 1, 1);
  STAYS("-pc_type bjacobi -sub_pc_type icc -ksp_type cg", 1, 1);
  STAYS("-pc_type bjacobi -pc_bjacobi_local_blocks 3 -sub_pc_type ilu", 1, 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode AdditiveSchwarz(void)
{
  STAYS("-pc_type asm -sub_pc_type ilu", 1, 2);
  STAYS("-pc_type asm -pc_asm_type basic -pc_asm_local_blocks 2 -mat_partitioning_type current -sub_pc_type icc", 1, 3);
  return PETSC_SUCCESS;
}

static PetscErrorCode FieldSplit(void)
{
  STAYS("-pc_type fieldsplit -pc_fieldsplit_type additive", 2, 1);
  STAYS("-pc_type fieldsplit -pc_fieldsplit_type multiplicative", 2, 2);
  return PETSC_SUCCESS;
}

#define SMOOTHER " -ksp_type cg -mg_levels_pc_type jacobi -mg_levels_ksp_max_it 1"

static PetscErrorCode AlgebraicMultigrid(void)
{
  STAYS("-pc_type gamg -pc_gamg_coarse_eq_limit 20" SMOOTHER, 1, 12);
  return PETSC_SUCCESS;
}

static PetscErrorCode GalerkinMultigrid(void)
{
  STAYS("-pc_type mg -pc_mg_levels 3 -pc_mg_galerkin both" SMOOTHER, 1, 8);
  STAYS("-pc_type mg -pc_mg_levels 3 -pc_mg_galerkin both" SMOOTHER, 2, 8);
  return PETSC_SUCCESS;
}

static PetscErrorCode RediscretisedMultigrid(void)
{
  STAYS("-pc_type mg -pc_mg_levels 3" SMOOTHER, 1, 8);
  STAYS("-pc_type mg -pc_mg_levels 3" SMOOTHER, 2, 8);
  return PETSC_SUCCESS;
}

/* A solver's work vectors are duplicates of those that it is given. */
static PetscErrorCode GhostedVectors(void)
{
  const PetscInt ghosts[] = {0, GRID * GRID - 1};
  Vec x[2], b;
  Pair A;
  PetscCall(CreateGrid(GRID, 0.25, A));
  PetscCall(UseOptions("-pc_type jacobi -ksp_max_it %d", ITERATIONS));
  BOTH (side) {
    KSP ksp;
    PetscCall(VecCreateGhost(WORLD, LocalSize(GRID * GRID), GRID * GRID, LENGTH(ghosts), ghosts, &b));
    PetscCall(FillVec(b, 1));
    if (side == DEVICE) PetscCall(VecSetType(b, VECHIP));
    PetscCall(VecDuplicate(b, &x[side]));
    PetscCall(KSPCreate(WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A[side], A[side]));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, b, x[side]));
    PetscCall(Mark());
    PetscCall(KSPSolve(ksp, b, x[side]));
    PetscCall(VecGhostUpdateBegin(x[side], INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecGhostUpdateEnd(x[side], INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecGhostUpdateBegin(x[side], ADD_VALUES, SCATTER_REVERSE));
    PetscCall(VecGhostUpdateEnd(x[side], ADD_VALUES, SCATTER_REVERSE));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&b));
  }
  EXPECT_COUNT("device MatMult calls", >=, ITERATIONS * setting.ranks);
  if (IsCounted("Vec")) EXPECT_COUNT("host fallbacks", ==, 0);
  EXPECT_COUNT("bytes to host", <, GRID * GRID * sizeof(PetscScalar) * (setting.ranks > 1 ? 2 : 1));
  PetscCall(SameVec(x[HOST], x[DEVICE], 1000 * TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&x[side]));
  return DestroyPair(A);
}

enum { GRIDS = TYPES_ONLY | NO_IDLE_RANK };
const Case residency_cases[] = {CASE(KrylovMethods, SELL_ONLY | NO_IDLE_RANK),
                                CASE(GhostedVectors, SELL_ONLY | NO_IDLE_RANK),
                                CASE(PointBlockJacobi, GRIDS),
                                CASE(BlockJacobi, GRIDS),
                                CASE(AdditiveSchwarz, GRIDS),
                                CASE(FieldSplit, GRIDS),
                                CASE(AlgebraicMultigrid, GRIDS),
                                CASE(GalerkinMultigrid, GRIDS),
                                CASE(RediscretisedMultigrid, GRIDS),
                                {0}};
