/* MatMult and its kin: results, and what they cost in bytes. */
#include "pairs.h"

static PetscErrorCode AllForms(Pair A)
{
  for (Addend addend = NO_ADDEND; addend <= ADD_IN_PLACE; addend++)
    for (Form form = MULT; form <= MULT_HERMITIAN; form++) PetscCall(SameMultiply(A, form, addend));
  return PETSC_SUCCESS;
}

/* The forms alternate, and SameMultiply() starts each output as NaN. */
static PetscErrorCode EveryFormOnEveryShape(void)
{
  static const PetscInt shapes[][3] = {{17, 17, 4}, {70, 23, 3}, {9, 131, 40}, {40, 41, 1}, {1, 1, 1},
                                       {2, 5, 5},   {12, 0, 0},  {0, 12, 0},   {0, 0, 0},   {20, 20, 0}};
  for (int s = 0; s < LENGTH(shapes); s++) {
    Pair A;
    PetscCall(CreateRandom(shapes[s][0], shapes[s][1], shapes[s][2], 1, A));
    PetscCall(ExpectOurType(A[DEVICE]));
    PetscCall(AllForms(A));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode OneFullRowAndColumn(void)
{
  const PetscInt n = 700;
  Pair A;
  PetscCall(CreateRandom(n, n, 2, 2, A));
  BOTH (side) {
    for (PetscInt j = 0; !setting.rank && j < n; j++) {
      PetscCall(MatSetValue(A[side], 5, j, Value(3, 5, j), INSERT_VALUES));
      PetscCall(MatSetValue(A[side], j, n - 2, Value(4, j, 0), INSERT_VALUES));
    }
    PetscCall(Assemble(A[side]));
  }
  PetscCall(SameMultiply(A, MULT, ADD_IN_PLACE));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode OnlyTheHaloCrosses(void)
{
  PetscInt64 halo;
  Pair A;
  PetscCall(CreateGrid(14, 0.25, A));
  PetscCall(CountEntries(A[HOST], NULL, &halo));
  PetscCall(SameMatrix(A));
  for (Form form = MULT; form <= MULT_HERMITIAN; form++) {
    PetscCall(SameMultiply(A, form, ADD_OTHER));
    EXPECT_COUNT("bytes to device", <=, halo * (PetscInt64)sizeof(PetscScalar) * (form == MULT ? 1 : 4));
    PetscCall(SameMultiply(A, form, NO_ADDEND));
    EXPECT_COUNT("bytes to device", ==, halo * (PetscInt64)sizeof(PetscScalar));
    EXPECT_COUNT("bytes to host", ==, halo * (PetscInt64)sizeof(PetscScalar));
    EXPECT_COUNT("layout builds", ==, 0);
  }
  return DestroyPair(A);
}

static PetscErrorCode ResidualStaysOnTheDevice(void)
{
  Vec x, b, r[2];
  Pair A;
  PetscCall(CreateRandom(37, 29, 4, 5, A));
  BOTH (side) {
    PetscCall(MatCreateVecs(A[side], &x, &b));
    PetscCall(VecDuplicate(b, &r[side]));
    PetscCall(FillVec(x, 1));
    PetscCall(FillVec(b, 2));
    PetscCall(VecSet(r[side], NAN));
    PetscCall(Mark());
    PetscCall(MatResidual(A[side], b, x, r[side]));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
  }
  EXPECT_COUNT("device MatMult calls", ==, setting.ranks);
  EXPECT_COUNT("host fallbacks", ==, 0);
  PetscCall(SameVec(r[HOST], r[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&r[side]));
  return DestroyPair(A);
}

static PetscErrorCode HostVectorsAreStagedAndCounted(void)
{
  Vec x[2], y[2];
  Pair A;
  PetscCall(CreateRandom(31, 22, 4, 6, A));
  for (int on_device = 0; on_device < 3; on_device++) {
    PetscCall(MatCreateVecs(A[HOST], &x[HOST], &y[HOST]));
    PetscCall(MatCreateVecs(A[on_device == 1], &x[DEVICE], NULL));
    PetscCall(MatCreateVecs(A[on_device == 2], NULL, &y[DEVICE]));
    PetscCall(Mark());
    BOTH (side) {
      PetscCall(FillVec(x[side], 1));
      PetscCall(MatMult(A[side], x[side], y[side]));
      PetscCall(MatMultAdd(A[side], x[side], y[side], y[side]));
      PetscCall(MatMultTransposeAdd(A[side], y[side], x[side], x[side]));
    }
    EXPECT_COUNT("device MatMult calls", ==, 2 * setting.ranks);
    EXPECT_COUNT("host fallbacks", >=, 3);
    PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));
    PetscCall(SameVec(y[HOST], y[DEVICE], TOLERANCE));
    BOTH (side) PetscCall(VecDestroy(&x[side]));
    BOTH (side) PetscCall(VecDestroy(&y[side]));
  }
  return DestroyPair(A);
}

const Case multiply_cases[] = {
    CASE(EveryFormOnEveryShape, 0),    CASE(OneFullRowAndColumn, NO_IDLE_RANK),          CASE(OnlyTheHaloCrosses, 0),
    CASE(ResidualStaysOnTheDevice, 0), CASE(HostVectorsAreStagedAndCounted, TYPES_ONLY), {0}};
