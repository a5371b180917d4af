#include "edits.h"

static PetscInt Size(Mat A)
{
  PetscInt M;
  PetscCallAbort(WORLD, MatGetSize(A, &M, NULL));
  return M;
}

static PetscInt Pick(Mat A, uint64_t seed, uint64_t which)
{
  return (PetscInt)(Hash(seed, which, 0) % (uint64_t)Size(A));
}

static PetscErrorCode Scale(Mat A, uint64_t seed) { return MatScale(A, 1 + Value(seed, 0, 0) / 4); }
static PetscErrorCode Shift(Mat A, uint64_t seed) { return MatShift(A, 2 + Value(seed, 0, 0)); }
static PetscErrorCode Conjugate(Mat A, PETSC_UNUSED uint64_t seed) { return MatConjugate(A); }
static PetscErrorCode RealPart(Mat A, PETSC_UNUSED uint64_t seed) { return MatRealPart(A); }

static PetscErrorCode ImaginaryPart(Mat A, uint64_t seed)
{
  PetscCall(MatImaginaryPart(A));
  return Shift(A, seed);
}

static PetscErrorCode ZeroAndShift(Mat A, uint64_t seed)
{
  PetscCall(MatZeroEntries(A));
  return Shift(A, seed);
}

static PetscErrorCode ScaleByZero(Mat A, uint64_t seed)
{
  PetscCall(MatScale(A, 0));
  return Shift(A, seed);
}

static PetscErrorCode ScaleSides(Mat A, uint64_t seed, PetscBool left, PetscBool right)
{
  Vec l, r;
  PetscCall(MatCreateVecs(A, &r, &l));
  PetscCall(FillVec(l, seed));
  PetscCall(FillVec(r, seed + 1));
  PetscCall(VecScale(l, 1.5));
  PetscCall(VecScale(r, 1.5));
  PetscCall(MatDiagonalScale(A, left ? l : NULL, right ? r : NULL));
  PetscCall(VecDestroy(&l));
  return VecDestroy(&r);
}

static PetscErrorCode ScaleRows(Mat A, uint64_t seed) { return ScaleSides(A, seed, PETSC_TRUE, PETSC_FALSE); }
static PetscErrorCode ScaleColumns(Mat A, uint64_t seed) { return ScaleSides(A, seed, PETSC_FALSE, PETSC_TRUE); }
static PetscErrorCode ScaleBothSides(Mat A, uint64_t seed) { return ScaleSides(A, seed, PETSC_TRUE, PETSC_TRUE); }

static PetscErrorCode ScaleByZeros(Mat A, uint64_t seed)
{
  Vec mask;
  PetscCall(MatCreateVecs(A, NULL, &mask));
  PetscCall(VecSet(mask, 1));
  PetscCall(VecSetValue(mask, Pick(A, seed, 0), 0, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(mask));
  PetscCall(VecAssemblyEnd(mask));
  PetscCall(MatDiagonalScale(A, mask, seed % 2 ? mask : NULL));
  return VecDestroy(&mask);
}

static PetscErrorCode SetDiagonal(Mat A, uint64_t seed)
{
  Vec d;
  PetscCall(MatCreateVecs(A, NULL, &d));
  PetscCall(FillVec(d, seed));
  PetscCall(MatDiagonalSet(A, d, seed % 2 ? ADD_VALUES : INSERT_VALUES));
  return VecDestroy(&d);
}

/* The last rank writes, so in parallel most of these values travel. */
static PetscErrorCode AddAt(Mat A, PetscInt i, PetscInt j, uint64_t seed)
{
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  if (setting.rank == setting.ranks - 1) PetscCall(MatSetValue(A, i, j, Value(seed, i, j), ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode SetOldEntry(Mat A, uint64_t seed) { return AddAt(A, Pick(A, seed, 0), Pick(A, seed, 0), seed); }
static PetscErrorCode SetNewEntry(Mat A, uint64_t seed) { return AddAt(A, Pick(A, seed, 0), Pick(A, seed, 1), seed); }

static PetscErrorCode ZeroAndSet(Mat A, uint64_t seed)
{
  PetscCall(MatZeroEntries(A));
  return SetOldEntry(A, seed);
}

static PetscErrorCode SetRow(Mat A, uint64_t seed)
{
  PetscInt first, end;
  PetscScalar *values;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(PetscMalloc1(Size(A), &values));
  for (PetscInt j = 0; j < Size(A); j++) values[j] = Value(seed, first, j);
  if (first < end) PetscCall(MatSetValuesRow(A, first, values));
  PetscCall(PetscFree(values));
  return Assemble(A);
}

/* Only one rank edits, and nothing collective follows. */
static PetscErrorCode WriteArray(Mat A, uint64_t seed, int which, PetscBool write_only)
{
  Mat block[2];
  MatInfo info;
  PetscScalar *values;
  PetscCall(GetBlocks(A, block, NULL));
  Mat B = block[which] ? block[which] : A;
  if (setting.rank != (int)(seed % (uint64_t)setting.ranks)) return PETSC_SUCCESS;
  PetscCall(MatGetInfo(B, MAT_LOCAL, &info));
  PetscCall(write_only ? MatSeqAIJGetArrayWrite(B, &values) : MatSeqAIJGetArray(B, &values));
  for (PetscInt k = 0; k < (PetscInt)info.nz_used; k++) values[k] = Value(seed, k, 0) + (write_only ? 0 : values[k]);
  return write_only ? MatSeqAIJRestoreArrayWrite(B, &values) : MatSeqAIJRestoreArray(B, &values);
}

static PetscErrorCode EditDiagonalArray(Mat A, uint64_t seed) { return WriteArray(A, seed, 0, PETSC_FALSE); }
static PetscErrorCode WriteOffDiagonalArray(Mat A, uint64_t seed) { return WriteArray(A, seed, 1, PETSC_TRUE); }

static PetscErrorCode ScaleBlocks(Mat A, uint64_t seed)
{
  Mat block[2];
  PetscCall(GetBlocks(A, block, NULL));
  for (int b = 0; b < 2 && block[b]; b++) PetscCall(Scale(block[b], seed + (uint64_t)b));
  return PETSC_SUCCESS;
}

static PetscErrorCode StoreAndRetrieve(Mat A, uint64_t seed)
{
  Vec x, y;
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  PetscCall(MatStoreValues(A));
  PetscCall(Scale(A, seed));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(MatMult(A, x, y));
  PetscCall(MatMultTranspose(A, y, x));
  PetscCall(MatRetrieveValues(A));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE);
}

static PetscErrorCode ZeroRow(Mat A, uint64_t seed, PetscBool column_too, PetscBool keep)
{
  const PetscInt row = Pick(A, seed, 0);
  PetscCall(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, keep));
  return (column_too ? MatZeroRowsColumns : MatZeroRows)(A, setting.rank == 0, &row, 3, NULL, NULL);
}

static PetscErrorCode ZeroRowInPlace(Mat A, uint64_t seed) { return ZeroRow(A, seed, PETSC_FALSE, PETSC_TRUE); }
static PetscErrorCode ZeroRowAndColumn(Mat A, uint64_t seed) { return ZeroRow(A, seed, PETSC_TRUE, PETSC_TRUE); }
static PetscErrorCode DropRow(Mat A, uint64_t seed) { return ZeroRow(A, seed, PETSC_FALSE, PETSC_FALSE); }

static PetscErrorCode Combine(Mat A, uint64_t seed, MatStructure structure, PetscBool copy, PetscBool host_operand)
{
  Mat X;
  if (host_operand) PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &X));
  else PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &X));
  PetscCall(Shift(X, seed));
  if (structure == SUBSET_NONZERO_PATTERN) PetscCall(DropRow(X, seed));
  if (structure == DIFFERENT_NONZERO_PATTERN) PetscCall(SetNewEntry(X, seed));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(copy ? MatCopy(X, A, structure) : MatAXPY(A, Value(seed, 1, 1) / 4, X, structure));
  return MatDestroy(&X);
}

static PetscErrorCode AddSame(Mat A, uint64_t s)
{
  return Combine(A, s, SAME_NONZERO_PATTERN, PETSC_FALSE, PETSC_FALSE);
}
static PetscErrorCode AddHost(Mat A, uint64_t s)
{
  return Combine(A, s, SAME_NONZERO_PATTERN, PETSC_FALSE, PETSC_TRUE);
}
static PetscErrorCode AddSubset(Mat A, uint64_t s)
{
  return Combine(A, s, SUBSET_NONZERO_PATTERN, PETSC_FALSE, PETSC_FALSE);
}
static PetscErrorCode AddOther(Mat A, uint64_t s)
{
  return Combine(A, s, DIFFERENT_NONZERO_PATTERN, PETSC_FALSE, PETSC_FALSE);
}
static PetscErrorCode AddUnknown(Mat A, uint64_t s)
{
  return Combine(A, s, UNKNOWN_NONZERO_PATTERN, PETSC_FALSE, PETSC_TRUE);
}
static PetscErrorCode CopySame(Mat A, uint64_t s)
{
  return Combine(A, s, SAME_NONZERO_PATTERN, PETSC_TRUE, PETSC_FALSE);
}
static PetscErrorCode CopyOther(Mat A, uint64_t s)
{
  return Combine(A, s, DIFFERENT_NONZERO_PATTERN, PETSC_TRUE, PETSC_FALSE);
}

static PetscErrorCode TransposeInPlace(Mat A, PETSC_UNUSED uint64_t seed)
{
  return MatTranspose(A, MAT_INPLACE_MATRIX, &A);
}

static PetscErrorCode DropSmallEntries(Mat A, uint64_t seed)
{
  PetscCall(MatShift(A, 8));
#if PETSC_VERSION_LT(3, 20, 0)
  PetscCall(MatChop(A, 0.3));
#else
  PetscCall(MatFilter(A, 0.3, PETSC_FALSE, PETSC_FALSE));
  PetscCall(MatEliminateZeros(A, PETSC_TRUE));
#endif
  return Scale(A, seed);
}

#define EDIT(function, effect)                                                                                         \
  {                                                                                                                    \
#function, function, effect                                                                                        \
  }
const Edit edits[] = {
    EDIT(Scale, ON_DEVICE), EDIT(Shift, ON_DEVICE), EDIT(ScaleRows, ON_DEVICE), EDIT(ScaleColumns, ON_DEVICE),
    EDIT(ScaleBothSides, ON_DEVICE), EDIT(ZeroAndShift, ON_DEVICE), EDIT(ScaleByZeros, ON_DEVICE),
    EDIT(ScaleByZero, NEW_VALUES), EDIT(Conjugate, NEW_VALUES), EDIT(RealPart, NEW_VALUES),
    EDIT(ImaginaryPart, NEW_VALUES), EDIT(SetDiagonal, NEW_VALUES), EDIT(SetOldEntry, NEW_VALUES),
    EDIT(ZeroAndSet, NEW_VALUES), EDIT(SetRow, NEW_VALUES), EDIT(EditDiagonalArray, NEW_VALUES),
    EDIT(WriteOffDiagonalArray, NEW_VALUES), EDIT(ScaleBlocks, NEW_VALUES), EDIT(ZeroRowInPlace, NEW_VALUES),
    EDIT(ZeroRowAndColumn, NEW_VALUES), EDIT(AddSame, NEW_VALUES), EDIT(AddHost, NEW_VALUES),
    EDIT(AddSubset, NEW_VALUES), EDIT(CopySame, NEW_VALUES), EDIT(SetNewEntry, NEW_PATTERN), EDIT(DropRow, NEW_PATTERN),
    EDIT(AddOther, NEW_PATTERN), EDIT(AddUnknown, NEW_PATTERN), EDIT(CopyOther, NEW_PATTERN),
    EDIT(TransposeInPlace, NEW_PATTERN), EDIT(DropSmallEntries, NEW_PATTERN),
    /* PETSc sizes its store once, so this edit suits only a matrix that has not grown since. It stays last. */
    EDIT(StoreAndRetrieve, NEW_VALUES)};
const int edit_count = LENGTH(edits);
