/* The device's copy follows every change, at the least cost. */
#include "edits.h"

static PetscErrorCode Follows(const Edit *edit)
{
  Pair A;
  /* 17 rows leave the last slice ragged. */
  PetscCall(CreateRandom(17, 17, 4, 1, A));
  PetscCall(SameMatrix(A));
  PetscCall(Mark());
  BOTH (side) PetscCall(edit->apply(A[side], 2));
  if (edit->effect == ON_DEVICE) {
    EXPECT_COUNT("device matrix updates", >, 0);
    EXPECT_COUNT("matrix value uploads", ==, 0);
    EXPECT_COUNT("layout builds", ==, 0);
  }
  PetscCall(ExpectOurType(A[DEVICE]));
  for (Form form = MULT; form <= MULT_TRANSPOSE; form++) {
    PetscCall(SameMultiply(A, form, ADD_OTHER));
    if (edit->effect != NEW_PATTERN) EXPECT_COUNT("layout builds", ==, 0);
    if (edit->effect == ON_DEVICE) EXPECT_COUNT("matrix value uploads", ==, 0);
  }
  PetscCall(SameEntries(A));
  return DestroyPair(A);
}

static PetscErrorCode NoChangeIsMissed(void)
{
  for (int e = 0; e < edit_count; e++) CALL_AND_SAY(Follows(&edits[e]), "after %s", edits[e].name);
  return PETSC_SUCCESS;
}

static PetscErrorCode NewValuesCostOneUpload(void)
{
  PetscInt64 entries, halo;
  Pair A;
  PetscCall(CreateGrid(9, 0.5, A));
  PetscCall(CountEntries(A[HOST], &entries, &halo));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  EXPECT_COUNT("layout builds", >, 0);
  PetscCall(SameMultiply(A, MULT_TRANSPOSE, NO_ADDEND));
  PetscCall(Mark());
  PetscCall(Revalue(A, 1));
  PetscCall(Revalue(A, 2));
  EXPECT(BytesMoved() == 0);
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  EXPECT_COUNT("layout builds", ==, 0);
  const PetscInt64 bytes = (entries + halo) * (PetscInt64)sizeof(PetscScalar);
  EXPECT_COUNT("bytes to device", >=, bytes);
  /* A block with few entries does not keep its row starts on the device. */
  EXPECT_COUNT("bytes to device", <=, bytes + (setting.ranks > 1 ? 9 * 9 * 4 : 0));
  PetscCall(SameMultiply(A, MULT_TRANSPOSE, NO_ADDEND));
  EXPECT_COUNT("layout builds", ==, 0);
  EXPECT_COUNT("matrix value uploads", ==, 0);
  return DestroyPair(A);
}

static PetscErrorCode ZeroingMovesNothing(void)
{
  Pair A;
  PetscCall(CreateGrid(6, 0.5, A));
  PetscCall(SameMatrix(A));
  for (int stale = 0; stale < 2; stale++) {
    if (stale)
      BOTH (side) PetscCall(edits[0].apply(A[side], 1));
    if (stale) PetscCall(Revalue(A, 1));
    PetscCall(Mark());
    BOTH (side) PetscCall(MatZeroEntries(A[side]));
    EXPECT(BytesMoved() == 0);
    PetscCall(SameMultiply(A, MULT, ADD_OTHER));
    EXPECT_COUNT("matrix value uploads", ==, 0);
    PetscCall(SameMatrix(A));
  }
  return DestroyPair(A);
}

static PetscErrorCode AxpyRunsOnTheDevice(void)
{
  Pair X, Y;
  PetscCall(CreateGrid(6, 0.5, X));
  PetscCall(CreateGrid(6, 0.25, Y));
  PetscCall(SameMatrix(X));
  PetscCall(SameMatrix(Y));
  PetscCall(Mark());
  BOTH (side) PetscCall(MatAXPY(Y[side], Value(1, 2, 3), X[side], SAME_NONZERO_PATTERN));
  BOTH (side) PetscCall(MatAYPX(Y[side], Value(2, 2, 3), X[side], SAME_NONZERO_PATTERN));
  EXPECT_COUNT("device matrix updates", >, 0);
  EXPECT_COUNT("matrix value uploads", ==, 0);
  PetscCall(SameMultiply(Y, MULT, NO_ADDEND));
  EXPECT_COUNT("matrix value uploads", ==, 0);
  PetscCall(SameMatrix(Y));
  PetscCall(DestroyPair(X));
  return DestroyPair(Y);
}

/* The second X is no subset, against the caller's word, and has entries in both blocks that Y lacks. */
static PetscErrorCode AxpyOfASubset(void)
{
  for (int subset = 1; subset >= 0; subset--) {
    Pair X, Y;
    PetscCall(CreateRandom(40, 31, 3, 1, X));
    PetscCall(CreateRandom(40, 31, 2, 2, Y));
    BOTH (side) {
      if (subset) PetscCall(MatAXPY(Y[side], 1, X[side], DIFFERENT_NONZERO_PATTERN));
      PetscCall(MatSetOption(Y[side], MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    }
    PetscCall(SameMatrix(Y));
    BOTH (side) PetscCall(MatAYPX(Y[side], Value(1, 2, 3), X[side], SUBSET_NONZERO_PATTERN));
    BOTH (side) PetscCall(MatAXPY(Y[side], Value(2, 2, 3), X[side], SUBSET_NONZERO_PATTERN));
    PetscCall(SameMatrix(Y));
    PetscCall(DestroyPair(X));
    PetscCall(DestroyPair(Y));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode DiagonalNeedsNoLayout(void)
{
  for (PetscInt columns = 50; columns <= 70; columns += 20) {
    Vec d[2];
    Pair A;
    PetscCall(CreateRandom(setting.ranks > 1 ? columns : 70, columns, 9, 1, A));
    PetscCall(Mark());
    BOTH (side) {
      PetscCall(MatCreateVecs(A[side], NULL, &d[side]));
      PetscCall(VecSet(d[side], side == HOST ? 0 : NAN));
      PetscCall(MatGetDiagonal(A[side], d[side]));
    }
    EXPECT_COUNT("layout builds", ==, 0);
    EXPECT_COUNT("bytes to host", ==, 0);
    PetscCall(SameVec(d[HOST], d[DEVICE], 0));
    BOTH (side) PetscCall(VecDestroy(&d[side]));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode ShiftAddsAMissingDiagonal(void)
{
  Pair A;
  PetscCall(CreateRandom(11, 11, 0, 1, A));
  BOTH (side) {
    if (!setting.rank) PetscCall(MatSetValue(A[side], 3, 3, 2, INSERT_VALUES));
    if (!setting.rank) PetscCall(MatSetValue(A[side], 4, 9, 5, INSERT_VALUES));
    PetscCall(Assemble(A[side]));
  }
  PetscCall(SameMatrix(A));
  BOTH (side) PetscCall(MatShift(A[side], 3));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode DiagonalIsReadOnTheDevice(void)
{
  for (PetscInt per_row = 0; per_row <= 5; per_row += 5) {
    Vec d[2];
    Pair A;
    PetscCall(CreateRandom(70, 70, per_row, 1, A));
    PetscCall(SameMatrix(A));
    BOTH (side) {
      PetscCall(MatCreateVecs(A[side], NULL, &d[side]));
      PetscCall(VecSet(d[side], NAN));
      PetscCall(Mark());
      PetscCall(MatGetDiagonal(A[side], d[side]));
    }
    PetscCall(MoveToDevice(d[DEVICE]));
    EXPECT(BytesMoved() == 0);
    PetscCall(SameVec(d[HOST], d[DEVICE], 0));
    BOTH (side) PetscCall(VecDestroy(&d[side]));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode NewPreallocationStartsAfresh(void)
{
  Pair A, B;
  PetscCall(CreateRandom(21, 21, 3, 1, A));
  PetscCall(CreateRandom(21, 21, 3, 2, B));
  PetscCall(SameMatrix(A));
  BOTH (side) {
    PetscCall(MatSeqAIJSetPreallocation(A[side], 21, NULL));
    PetscCall(MatMPIAIJSetPreallocation(A[side], LocalSize(21), NULL, 21 - LocalSize(21), NULL));
    PetscCall(InsertEntries(B[side], A[side]));
  }
  PetscCall(SameMatrix(A));
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

const Case change_cases[] = {CASE(NoChangeIsMissed, 0),
                             CASE(NewValuesCostOneUpload, 0),
                             CASE(ZeroingMovesNothing, 0),
                             CASE(AxpyRunsOnTheDevice, 0),
                             CASE(AxpyOfASubset, TYPES_ONLY),
                             CASE(DiagonalNeedsNoLayout, TYPES_ONLY),
                             CASE(ShiftAddsAMissingDiagonal, TYPES_ONLY),
                             CASE(DiagonalIsReadOnTheDevice, 0),
                             CASE(NewPreallocationStartsAfresh, TYPES_ONLY),
                             {0}};
