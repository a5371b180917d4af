/* Code in PETSc that asks for the exact name of a matrix or vector type. */
#include "pairs.h"

#include <petscmatcoarsen.h>
#include <petscts.h>

static PetscErrorCode SameProductWithAVector(Pair A)
{
  Vec x, y[2];
  BOTH (side) {
    PetscCall(MatCreateVecs(A[side], &x, y + side));
    PetscCall(FillVec(x, 1));
    PetscCall(MatMult(A[side], x, y[side]));
    PetscCall(VecDestroy(&x));
  }
  PetscCall(SameVec(y[HOST], y[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(y + side));
  return PETSC_SUCCESS;
}

static PetscErrorCode LocalRows(void)
{
  Pair A, local;
  PetscCall(CreateRandom(17, 17, 3, 1, A));
  BOTH (side) PetscCall(MatAIJGetLocalMat(A[side], &local[side]));
  PetscCall(SameEntries(local));
  PetscCall(DestroyPair(local));
  if (setting.ranks == 1) return DestroyPair(A);

  BOTH (side) PetscCall(MatMPIAIJGetLocalMatCondensed(A[side], MAT_INITIAL_MATRIX, NULL, NULL, &local[side]));
  PetscCall(SameEntries(local));
  PetscCall(DestroyPair(local));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode Kaij(void)
{
  const PetscScalar S[] = {1, 2, 3, 4}, T[] = {5, 6, 7, 9};
  Pair A, K, expanded;
  PetscCall(CreateRandom(11, 11, 3, 1, A));
  BOTH (side) PetscCall(MatCreateKAIJ(A[side], 2, 2, S, T, &K[side]));
  PetscCall(SameProductWithAVector(K));
  PetscCall(Revalue(A, 2));
  PetscCall(SameProductWithAVector(K));
  PetscCall(Revalue(A, 3));
  BOTH (side) PetscCall(MatConvert(K[side], MATAIJ, MAT_INITIAL_MATRIX, &expanded[side]));
  PetscCall(SameEntries(expanded));
  PetscCall(ExpectOurType(A[DEVICE]));
  PetscCall(DestroyPair(expanded));
  PetscCall(DestroyPair(K));
  return DestroyPair(A);
}

static PetscErrorCode ImplicitRungeKutta(void)
{
  Vec u[2];
  Pair A;
  PetscCall(CreateGrid(4, 0.25, A));
  PetscCall(UseOptions("-ts_type irk -ts_irk_nstages 2 -ts_max_steps 2 -ts_dt 0.05 -ts_exact_final_time stepover "
                       "-pc_type pbjacobi -ksp_rtol 1e-13"));
  BOTH (side) {
    TS ts;
    PetscCall(MatScale(A[side], -1));
    PetscCall(MatCreateVecs(A[side], u + side, NULL));
    PetscCall(FillVec(u[side], 1));
    PetscCall(TSCreate(WORLD, &ts));
    PetscCall(TSSetProblemType(ts, TS_LINEAR));
    PetscCall(TSSetRHSFunction(ts, NULL, TSComputeRHSFunctionLinear, NULL));
    PetscCall(TSSetRHSJacobian(ts, A[side], A[side], TSComputeRHSJacobianConstant, NULL));
    PetscCall(TSSetFromOptions(ts));
    PetscCall(TSSolve(ts, u[side]));
    PetscCall(TSDestroy(&ts));
  }
  PetscCall(SameVec(u[HOST], u[DEVICE], 1000 * TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(u + side));
  return DestroyPair(A);
}

static PetscErrorCode Kronecker(void)
{
  Pair A, B, C;
  PetscCall(CreateRandom(4, 5, 2, 1, A));
  PetscCall(CreateRandom(3, 6, 2, 2, B));
  for (int again = 0; again < 2; again++) {
    BOTH (side) PetscCall(MatSeqAIJKron(A[side], B[side], again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &C[side]));
    PetscCall(SameMatrix(C));
    PetscCall(Revalue(B, 3));
  }
  PetscCall(DestroyPair(C));
  BOTH (side) PetscCall(MatSeqAIJKron(A[HOST], B[side], MAT_INITIAL_MATRIX, &C[side]));
  PetscCall(SameEntries(C));
  PetscCall(DestroyPair(C));
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

static PetscErrorCode Preconditioners(void)
{
  Pair A;
  PetscCall(CreateGrid(8, 0, A));
  PetscCall(UseOptions("-pc_type %s", setting.ranks > 1 ? PCTFS : PCCP));
  /* tfs needs real numbers, and a power of two for the ranks. */
  const int possible = setting.ranks == 1 || (!PetscDefined(USE_COMPLEX) && setting.ranks % 2 == 0);
  if (possible) PetscCall(SamePreconditioner(A, PETSC_FALSE));

  PetscCall(
      UseOptions("-pc_type gamg -pc_gamg_type classical -pc_gamg_classical_type direct -pc_gamg_coarse_eq_limit 20 "
                 "-mg_levels_ksp_type richardson -mg_levels_pc_type jacobi"));
  PetscCall(SamePreconditioner(A, PETSC_FALSE));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode Colour(Mat A, MatColoringType type, PetscInt distance, ISColoring *colours)
{
  MatColoring method;
  PetscCall(MatColoringCreate(A, &method));
  PetscCall(MatColoringSetType(method, type));
  PetscCall(MatColoringSetDistance(method, distance));
  PetscCall(MatColoringSetWeightType(method, MAT_COLORING_WEIGHT_LEXICAL));
  PetscCall(MatColoringApply(method, colours));
  return MatColoringDestroy(&method);
}

static PetscErrorCode Colourings(void)
{
  const MatColoringType types[] = {MATCOLORINGGREEDY, MATCOLORINGJP};
  Pair A;
  PetscCall(CreateGrid(6, 0, A));
  for (int k = 0; k < 2 * LENGTH(types); k++) {
    const ISColoringValue *colour[2];
    ISColoring colours[2];
    PetscInt n, count[2];
    BOTH (side) PetscCall(Colour(A[side], types[k / 2], 1 + k % 2, colours + side));
    BOTH (side) PetscCall(ISColoringGetColors(colours[side], &n, count + side, colour + side));
    EXPECT(count[HOST] == count[DEVICE] && !memcmp(colour[HOST], colour[DEVICE], (size_t)n * sizeof **colour));
    BOTH (side) PetscCall(ISColoringDestroy(colours + side));
  }
  return DestroyPair(A);
}

static PetscErrorCode HeavyEdgeMatching(void)
{
  Pair A;
  PetscCall(CreateGrid(8, 0, A));
  PetscCall(UseOptions("-pc_type gamg -hipmat_gamg_setup host -mat_coarsen_type hem -pc_gamg_mat_coarsen_type hem "
                       "-pc_gamg_aggressive_coarsening 0 -pc_gamg_agg_nsmooths 0 -pc_gamg_coarse_eq_limit 20 "
                       "-mg_levels_ksp_type richardson -mg_levels_pc_type jacobi"));
  PetscCall(SamePreconditioner(A, PETSC_FALSE));
  return DestroyPair(A);
}

static PetscErrorCode Double(PETSC_UNUSED Mat A, Vec x, Vec y) { return VecAXPBY(y, 2, 0, x); }

static PetscErrorCode DenseMatricesForAShell(void)
{
  const PetscInt n = 9;
  Pair A, explicit = {NULL, NULL};
  PetscCall(CreateRandom(n, n, 3, 1, A));
  PetscCall(UseOptions("-pc_type jacobi -ksp_type preonly"));
  BOTH (side) {
    Mat shell, schur;
    KSP ksp;
    Vec x;
    PetscCall(MatCreateShell(WORLD, LocalSize(n), LocalSize(n), n, n, NULL, &shell));
    PetscCall(MatShellSetOperation(shell, MATOP_MULT, (void *)Double));
    PetscCall(MatShellSetVecType(shell, side == HOST ? VECSTANDARD : VECHIP));
    PetscCall(MatCreateVecs(shell, &x, NULL));
    PetscCall(VecSet(x, 1));
    PetscCall(VecScale(x, 2));
    if (side == DEVICE) PetscCall(ExpectOnDeviceAlone(x));
    PetscCall(VecDestroy(&x));

    PetscCall(MatCreateSchurComplement(A[side], A[side], shell, A[side], A[side], &schur));
    PetscCall(MatSchurComplementGetKSP(schur, &ksp));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(MatSchurComplementComputeExplicitOperator(schur, &explicit[side]));
    PetscCall(MatDestroy(&schur));
    PetscCall(MatDestroy(&shell));
  }
  PetscCall(SameProductWithAVector(explicit));
  PetscCall(DestroyPair(explicit));

#if PETSC_VERSION_GE(3, 20, 0)
  PetscBool dense;
  PetscCall(MatCreateDenseFromVecType(WORLD, VECHIP, LocalSize(n), PETSC_DECIDE, n, 2, PETSC_DECIDE, NULL, explicit));
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject) explicit[0], &dense, MATSEQDENSE, MATMPIDENSE, ""));
  EXPECT(dense);
  PetscCall(MatDestroy(explicit));
#endif
  return DestroyPair(A);
}

/* SLEPc's library has this. */
__attribute__((visibility("default"))) PetscBool SlepcInitializeCalled;

static PetscErrorCode AnotherNameWhileSlepcRuns(void)
{
  PetscBool exact;
  Pair A, B;
  SlepcInitializeCalled = PETSC_TRUE;
  PetscCall(CreateGrid(4, 0.25, A));
  PetscCall(MatSetType(A[DEVICE], TypeOf(DEVICE)));
  BOTH (side) PetscCall(MatDuplicate(A[side], MAT_COPY_VALUES, &B[side]));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)B[DEVICE], &exact, "seqaijhipsparse", "mpiaijhipsparse", ""));
  EXPECT(exact == (PETSC_VERSION_LT(3, 22, 0) || PetscDefined(HAVE_HIP)));

  PetscCall(SameMatrix(B));
  PetscCall(UseOptions("-pc_type bjacobi"));
  PetscCall(Mark());
  PetscCall(SamePreconditioner(B, PETSC_FALSE));
  EXPECT_COUNT("device MatSolve calls", ==, setting.ranks);
  SlepcInitializeCalled = PETSC_FALSE;
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

enum { ONCE = TYPES_ONLY | NO_IDLE_RANK };
const Case exact_name_cases[] = {CASE(LocalRows, TYPES_ONLY),
                                 CASE(Kaij, ONCE),
                                 CASE(ImplicitRungeKutta, SELL_ONLY | NO_IDLE_RANK),
                                 CASE(Kronecker, TYPES_ONLY | ONE_RANK),
                                 CASE(Preconditioners, ONCE),
                                 CASE(Colourings, ONCE),
                                 CASE(HeavyEdgeMatching, SELL_ONLY | NO_IDLE_RANK),
                                 CASE(DenseMatricesForAShell, ONCE),
                                 CASE(AnotherNameWhileSlepcRuns, CSR_ONLY | NO_IDLE_RANK),
                                 {0}};
