/* Infinities, NaN, stored zeros, and the same bits on every run. */
#include "pairs.h"

static PetscErrorCode PoisonedMultiply(Pair A, PetscInt where, PetscScalar poison, PetscBool transposed)
{
  Vec x, y[2];
  PetscCall(Mark());
  BOTH (side) {
    PetscCall(MatCreateVecs(A[side], &x, &y[side]));
    PetscCall(FillVec(x, 1));
    PetscCall(VecSetValue(x, where, poison, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(x));
    PetscCall(VecAssemblyEnd(x));
    PetscCall((transposed ? MatMultTranspose : MatMult)(A[side], x, y[side]));
    PetscCall(VecDestroy(&x));
  }
  EXPECT_COUNT(transposed ? "device MatMultTranspose calls" : "device MatMult calls", >, 0);
  PetscCall(SameVec(y[HOST], y[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&y[side]));
  return PETSC_SUCCESS;
}

/* Padding that read x would most likely read its first or last entry. The second round has only stored zeros. */
static PetscErrorCode InfAndNanSpreadAsWithAij(void)
{
  const PetscInt n = 70, places[] = {0, 33, n - 1};
  const PetscReal poisons[] = {INFINITY, NAN, -INFINITY};
  Pair A;
  PetscCall(CreateRandom(n, n, 4, 1, A));
  for (int zeros = 0; zeros < 2; zeros++) {
    for (int k = 0; k < 2 * LENGTH(places); k++)
      PetscCall(PoisonedMultiply(A, places[k / 2], poisons[k / 2], (PetscBool)(k % 2)));
    PetscCall(SameEntries(A));
    BOTH (side) PetscCall(MatZeroEntries(A[side]));
  }
  return DestroyPair(A);
}

/* Scaling padding by an infinity would turn it into NaN. */
static PetscErrorCode PaddingStaysOutOfUpdates(void)
{
  Pair A;
  PetscCall(CreateRandom(37, 29, 2, 1, A));
  PetscCall(SameMatrix(A));
  BOTH (side) PetscCall(MatScale(A[side], INFINITY));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode Results(Pair A, PC pc, Vec x, Vec y[3])
{
  Mat C;
  PetscCall(MatMult(A[DEVICE], x, y[0]));
  PetscCall(MatMultTransposeAdd(A[DEVICE], x, y[0], y[0]));
  PetscCall(PCApply(pc, x, y[1]));
  PetscCall(MatMatMult(A[DEVICE], A[DEVICE], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(MatMult(C, x, y[2]));
  return MatDestroy(&C);
}

static PetscErrorCode SameBitsOnEveryRun(void)
{
  PetscInt runs = 3, n = 12;
  Vec x, *y;
  Pair A;
  PC pc;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-runs", &runs, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-runs_grid", &n, NULL));
  PetscCall(CreateGrid(n, 0.3, A));
  BOTH (side) {
    for (PetscInt j = 0; !setting.rank && j < n * n; j += 2)
      PetscCall(MatSetValue(A[side], 1, j, Value(1, 1, j) / 1024, ADD_VALUES));
    PetscCall(Assemble(A[side]));
  }
  PetscCall(PCCreate(WORLD, &pc));
  PetscCall(PCSetOperators(pc, A[DEVICE], A[DEVICE]));
  PetscCall(PCSetType(pc, PCBJACOBI));
  PetscCall(MatCreateVecs(A[DEVICE], &x, NULL));
  PetscCall(VecDuplicateVecs(x, 6, &y));
  PetscCall(FillVec(x, 1));
  PetscCall(Results(A, pc, x, y));
  PetscCall(Mark());
  for (PetscInt run = 1; run < runs; run++) {
    PetscCall(Results(A, pc, x, y + 3));
    const int unordered = PETSC_VECTORS && setting.ranks > 2; /* PetscSF adds the transposed multiply's parts */
    for (int k = 0; k < 3; k++) PetscCall(SameVec(y[k], y[k + 3], !k && unordered ? TOLERANCE : 0));
  }
  EXPECT_COUNT("device MatSolve calls", ==, (runs - 1) * setting.ranks);
  PetscCall(VecDestroyVecs(6, &y));
  PetscCall(VecDestroy(&x));
  PetscCall(PCDestroy(&pc));
  return DestroyPair(A);
}

const Case number_cases[] = {CASE(InfAndNanSpreadAsWithAij, NO_IDLE_RANK),
                             CASE(PaddingStaysOutOfUpdates, NO_IDLE_RANK),
                             CASE(SameBitsOnEveryRun, TYPES_ONLY | NO_IDLE_RANK),
                             {0}};
