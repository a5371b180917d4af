/* Arrays that the program has lent or holds stay true, and cost nothing once they are back. */
#include "lent.h"

static PetscErrorCode FollowsWrites(Pair A, PetscScalar *values[2])
{
  Vec diagonal[2];
  Pair C;
  setting.visible = PETSC_TRUE;
  for (uint64_t round = 0; round < 2; round++) {
    PetscCall(Overwrite(A, values, round));
    PetscCall(SameMatrix(A));

    PetscCall(Overwrite(A, values, round + 2));
    BOTH (side) PetscCall(MatCreateVecs(A[side], NULL, diagonal + side));
    BOTH (side) PetscCall(MatGetDiagonal(A[side], diagonal[side]));
    PetscCall(SameVec(diagonal[HOST], diagonal[DEVICE], 0));
    BOTH (side) PetscCall(VecDestroy(diagonal + side));

    BOTH (side) PetscCall(MatMatMult(A[side], A[side], round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 2, &C[side]));
    PetscCall(SameMatrix(C));
    BOTH (side) PetscCall(MatScale(A[side], 2));
    PetscCall(SameMatrix(A));
  }
  setting.visible = PETSC_FALSE;
  return DestroyPair(C);
}

static PetscErrorCode ExpectResident(Pair A)
{
  PetscInt64 halo;
  PetscCall(CountEntries(A[HOST], NULL, &halo));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  EXPECT_COUNT("bytes to device", ==, halo * (PetscInt64)sizeof(PetscScalar));
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectReported(const char part[])
{
  PetscViewer viewer;
  const char *text;
  PetscCall(BeginCapture(&viewer));
  PetscCall(HipmatView(viewer));
  PetscCall(EndCapture(&viewer, &text));
  EXPECT_TEXT(text, part);
  return PETSC_SUCCESS;
}

static PetscErrorCode HeldArrays(void)
{
  PetscScalar *values[2];
  Pair A;
  PetscCall(CreateRandom(21, 21, 4, 1, A));
  PetscCall(SameMatrix(A));
  PetscCall(HoldValues(A[DEVICE], values));
  PetscCall(FollowsWrites(A, values));
  PetscCall(ExpectReported("call MatSeqAIJRestoreArray() first"));

  PetscCall(Overwrite(A, values, 9));
  PetscCall(RestoreValues(A[DEVICE], values));
  PetscCall(ExpectResident(A));
  return DestroyPair(A);
}

static PetscErrorCode ArraysHeldSinceBeforeTheConversion(void)
{
  PetscScalar *values[2];
  Pair A;
  PetscCall(CreateRandom(21, 21, 4, 1, A));
  PetscCall(MatConvert(A[DEVICE], MATAIJ, MAT_INPLACE_MATRIX, &A[DEVICE]));
  PetscCall(HoldValues(A[DEVICE], values));
  PetscCall(MatSetType(A[DEVICE], TypeOf(DEVICE)));
  PetscCall(FollowsWrites(A, values));
  PetscCall(RestoreValues(A[DEVICE], values));
  PetscCall(ExpectResident(A));
  return DestroyPair(A);
}

static PetscErrorCode ArraysThatHaveNoRestore(void)
{
  PetscScalar *values[2];
  PetscMemType where;
  Mat block[2];
  Pair A;
  PetscCall(CreateRandom(21, 21, 4, 1, A));
  PetscCall(GetBlocks(A[DEVICE], block, NULL));
  for (int b = 0; b < 2 && block[b]; b++)
    PetscCall(MatSeqAIJGetCSRAndMemType(block[b], NULL, NULL, values + b, &where));
  PetscCall(FollowsWrites(A, values));
  return DestroyPair(A);
}

static PetscErrorCode LentArrays(void)
{
  Lent arrays;
  Pair A;
  Mat copy;
  PetscCall(CreateRandom(21, 21, 4, 1, A));
  PetscCall(MatDestroy(&A[DEVICE]));
  PetscCall(CreateOnLentArrays(A[HOST], SORTED, &arrays, &A[DEVICE]));
  PetscCall(FollowsWrites(A, arrays.value));
  PetscCall(ExpectReported("a matrix with lent arrays"));

  PetscCall(MatDuplicate(A[DEVICE], MAT_COPY_VALUES, &copy));
  PetscCall(ExpectResident((Pair){A[HOST], copy}));
  PetscCall(MatDestroy(&copy));
  PetscCall(DestroyPair(A));
  return FreeLent(&arrays);
}

/* SciPy does that to a matrix whose arrays it has lent. */
static PetscErrorCode LentRowsAreSortedInPlace(void)
{
  PetscInt rows;
  Lent arrays;
  Pair A;
  PetscCall(CreateRandom(21, 21, 9, 1, A));
  PetscCall(MatDestroy(&A[DEVICE]));
  PetscCall(CreateOnLentArrays(A[HOST], REVERSED, &arrays, &A[DEVICE]));
  setting.visible = PETSC_TRUE;
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));

  PetscCall(MatGetLocalSize(A[HOST], &rows, NULL));
  for (const PetscInt *start = arrays.start[0]; start < arrays.start[0] + rows; start++)
    PetscCall(PetscSortIntWithScalarArray(start[1] - start[0], arrays.column[0] + *start, arrays.value[0] + *start));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  setting.visible = PETSC_FALSE;
  PetscCall(DestroyPair(A));
  return FreeLent(&arrays);
}

static PetscErrorCode ResultsReachAHeldArray(void)
{
  const PetscScalar *expected;
  PetscScalar *values[2];
  Mat block[2];
  MatInfo info;
  Pair A, C;
  PetscCall(CreateRandom(21, 21, 3, 1, A));
  BOTH (side) PetscCall(MatMatMult(A[side], A[side], MAT_INITIAL_MATRIX, 2, &C[side]));
  PetscCall(HoldValues(C[DEVICE], values));
  PetscCall(Revalue(A, 2));
  BOTH (side) PetscCall(MatMatMult(A[side], A[side], MAT_REUSE_MATRIX, 2, &C[side]));

  PetscCall(GetBlocks(C[HOST], block, NULL));
  PetscCall(MatGetInfo(block[0], MAT_LOCAL, &info));
  PetscCall(MatSeqAIJGetArrayRead(block[0], &expected));
  for (PetscInt p = 0; p < (PetscInt)info.nz_used; p++)
    EXPECT(PetscAbsScalar(values[0][p] - expected[p]) < 1e3 * TOLERANCE);
  PetscCall(MatSeqAIJRestoreArrayRead(block[0], &expected));
  PetscCall(RestoreValues(C[DEVICE], values));
  PetscCall(DestroyPair(C));
  return DestroyPair(A);
}

/* A product with a MAIJ matrix uses an expanded copy, which must follow too. */
static PetscErrorCode ArraysInsideMaij(void)
{
  PetscScalar *values[2];
  Pair A, P, M, C;
  Mat expanded;
  PetscCall(CreateRandom(24, 24, 3, 1, A));
  PetscCall(CreateRandom(12, 6, 2, 2, P));
  BOTH (side) PetscCall(MatCreateMAIJ(P[side], 2, &M[side]));
  PetscCall(HoldValues(P[DEVICE], values));
  for (uint64_t round = 0; round < 2; round++) {
    PetscCall(Overwrite(P, values, round));
    PetscCall(MatConvert(M[HOST], MATAIJ, MAT_INITIAL_MATRIX, &expanded));
    PetscCall(MatPtAP(A[HOST], expanded, MAT_INITIAL_MATRIX, 2, &C[HOST]));
    PetscCall(MatPtAP(A[DEVICE], M[DEVICE], round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 2, &C[DEVICE]));
    CALL_AND_SAY(SameMultiply(C, MULT, NO_ADDEND), "in round %d", (int)round);
    PetscCall(MatDestroy(&C[HOST]));
    PetscCall(MatDestroy(&expanded));
  }
  PetscCall(RestoreValues(P[DEVICE], values));
  PetscCall(DestroyPair(C));
  PetscCall(DestroyPair(M));
  PetscCall(DestroyPair(P));
  return DestroyPair(A);
}

/* One rank writes through a pointer that it kept. Without the option the result is stale, which is why it exists. */
static PetscErrorCode CheckFindsUnseenWrites(void)
{
  const PetscBool writes = (PetscBool)(setting.rank == 0);
  PetscScalar *values[2], *kept;
  PetscBool checking = PETSC_FALSE;
  Vec x, y;
  Pair A;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-hipmat_check", &checking, NULL));
  PetscCall(CreateRandom(21, 21, 4, 1, A));
  PetscCall(PetscObjectSetName((PetscObject)A[DEVICE], "stiffness"));
  PetscCall(MatCreateVecs(A[DEVICE], &x, &y));
  PetscCall(HoldValues(A[DEVICE], values));
  kept = values[0];
  PetscCall(RestoreValues(A[DEVICE], values));
  BOTH (side) PetscCall(MatShift(A[side], 1));
  PetscCall(SameMatrix(A));

  if (writes) kept[1] += 1;
  if (checking)
    EXPECT_ERROR(MatMult(A[DEVICE], x, y), writes ? "\"stiffness" : "another rank",
                 writes ? "MatSeqAIJRestoreArray" : "");
  else PetscCall(MatMult(A[DEVICE], x, y));
  if (writes) kept[1] -= 1;
  PetscCall(SameMatrix(A));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return DestroyPair(A);
}

const Case visible_cases[] = {CASE(HeldArrays, TYPES_ONLY),
                              CASE(ArraysHeldSinceBeforeTheConversion, SELL_ONLY | NO_IDLE_RANK),
                              CASE(ArraysThatHaveNoRestore, SELL_ONLY | NO_IDLE_RANK),
                              CASE(LentArrays, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(LentRowsAreSortedInPlace, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(ResultsReachAHeldArray, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(ArraysInsideMaij, SELL_ONLY | NO_IDLE_RANK),
                              CASE(CheckFindsUnseenWrites, TYPES_ONLY | NO_IDLE_RANK),
                              {0}};
