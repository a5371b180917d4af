#include "model.h"

#include <petsc/private/petscimpl.h>

static Mat AnyTall(Side *s) { return s->mat[Below(s, Z + 1)]; }
static Mat Any(Side *s) { return s->mat[Below(s, MATRICES)]; }

static PetscErrorCode ScaleAll(Side *s)
{
  PetscFunctionBeginUser;
  for (Role role = 0; role < MATRICES; role++) PetscCall(MatScale(s->mat[role], Below(s, 2) ? -1 : 0.5));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChangeColumns(Side *s)
{
  Vec column;
  PetscFunctionBeginUser;
  for (Role role = 0; role < MATRICES; role++) {
    const PetscInt j = Below(s, role == SQUARE ? s->rows : s->columns);
    PetscCall(MatDenseGetColumnVec(s->mat[role], j, &column));
    PetscCall(VecShift(column, 1));
    PetscCall(MatDenseRestoreColumnVec(s->mat[role], j, &column));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ColumnToColumn(Side *s)
{
  const PetscInt i = Below(s, s->columns), j = Below(s, s->columns);
  Vec from, to;
  PetscFunctionBeginUser;
  PetscCall(MatDenseGetColumnVecRead(s->mat[X], i, &from));
  PetscCall(MatDenseGetColumnVecWrite(s->mat[Z], j, &to));
  if (Below(s, 2)) PetscCall(MatMult(Below(s, 2) ? s->sparse : s->host_sparse, from, to));
  else PetscCall(FillOnHost(to, s->seed));
  PetscCall(VecDot(from, to, &s->number));
  PetscCall(MatDenseRestoreColumnVecWrite(s->mat[Z], j, &to));
  PetscCall(MatDenseRestoreColumnVecRead(s->mat[X], i, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Add(Side *s) { return MatAXPY(s->mat[Z], -2, s->mat[Below(s, 2)], SAME_NONZERO_PATTERN); }
static PetscErrorCode Copy(Side *s) { return MatCopy(s->mat[Below(s, 2)], s->mat[Z], SAME_NONZERO_PATTERN); }
static PetscErrorCode Zero(Side *s) { return MatZeroEntries(s->mat[Z]); }
static PetscErrorCode Fill(Side *s) { return FillDense(Any(s), 7); }
static PetscErrorCode Shift(Side *s) { return MatShift(s->mat[SQUARE], 3); }
static PetscErrorCode Conjugate(Side *s) { return MatConjugate(Any(s)); }
static PetscErrorCode AddSparse(Side *s) { return MatAXPY(s->mat[SQUARE], 2, s->sparse, SUBSET_NONZERO_PATTERN); }
static PetscErrorCode Duplicate(Side *s) { return MatDuplicate(Any(s), MAT_COPY_VALUES, &s->made); }
static PetscErrorCode DuplicateEmpty(Side *s) { return MatDuplicate(Any(s), MAT_SHARE_NONZERO_PATTERN, &s->made); }
static PetscErrorCode Transpose(Side *s) { return MatTranspose(Any(s), MAT_INITIAL_MATRIX, &s->made); }
static PetscErrorCode GetColumn(Side *s) { return MatGetColumnVector(s->mat[Y], s->tall[0], Below(s, s->columns)); }
static PetscErrorCode SumRows(Side *s) { return MatGetRowSum(s->mat[SQUARE], s->tall[1]); }

static PetscErrorCode ScaleDiagonally(Side *s)
{
  return MatDiagonalScale(s->mat[Z], s->tall[0], Below(s, 2) ? s->brief[0] : NULL);
}

static PetscErrorCode TransposeInPlace(Side *s)
{
  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(AnyTall(s), MAT_COPY_VALUES, &s->made));
  PetscCall(MatTranspose(s->made, MAT_INPLACE_MATRIX, &s->made));
  PetscCall(MatScale(s->made, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetAndGetValues(Side *s)
{
  const PetscInt i = Below(s, s->rows), j = Below(s, s->columns), read = Below(s, s->columns);
  Mat A = AnyTall(s);
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatSetOption(A, MAT_NO_OFF_PROC_ENTRIES, PETSC_FALSE)); /* which some of PETSc's products set */
  PetscCall(MatSetValue(A, i, j, 1, ADD_VALUES));
  PetscCall(Assemble(A));

  PetscCall(MatGetOwnershipRange(A, &first, &end));
  if (first < end) PetscCall(MatGetValues(A, 1, &first, 1, &read, &s->number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own norms overlook padding, so they are not asked of a padded matrix that is not ours. */
static PetscErrorCode Norms(Side *s)
{
  static const NormType whole[] = {NORM_1, NORM_FROBENIUS, NORM_INFINITY}, each[] = {NORM_1, NORM_2, NORM_INFINITY};
  const int kind = Below(s, 3);
  Mat A = AnyTall(s);
  PetscReal norm, *norms;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(s->columns, &norms));
  PetscCall(MatNorm(A, whole[kind], &norm));
  PetscCall(MatGetColumnNorms(A, each[kind], norms));

  s->number = norm;
  for (PetscInt j = 0; j < s->columns; j++) s->number += norms[j] * (PetscReal)(j + 1);
  PetscCall(PetscFree(norms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(Side *s)
{
  PetscBool equal;
  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(s->mat[X], MAT_COPY_VALUES, &s->made));
  if (Below(s, 2)) PetscCall(MatScale(s->made, 2));
  PetscCall(MatEqual(s->mat[X], s->made, &equal));
  s->number = equal;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimesVector(Side *s)
{
  Mat A = AnyTall(s);
  const int addend = Below(s, 2);
  switch (Below(s, 6)) {
  case 0: return MatMult(A, s->brief[0], s->tall[1]);
  case 1: return MatMultAdd(A, s->brief[0], s->tall[addend], s->tall[1]);
  case 2: return MatMultTranspose(A, s->tall[0], s->brief[1]);
  case 3: return MatMultTransposeAdd(A, s->tall[0], s->brief[addend], s->brief[1]);
  case 4: return MatMultHermitianTranspose(A, s->tall[0], s->brief[1]);
  default: return MatMultHermitianTransposeAdd(A, s->tall[0], s->brief[addend], s->brief[1]);
  }
}

/* PETSc's quasi-Newton matrices call these methods, in the versions that have them. */
static PetscErrorCode TimesRange(Side *s)
{
  const PetscInt first = Below(s, s->columns), end = first + 1 + Below(s, s->columns - first);
  Vec *tall = s->tall, *brief = s->brief;
  Mat A = AnyTall(s);
  PetscFunctionBeginUser;
  PetscTryMethod(A, "MatMultAddColumnRange_C", (Mat, Vec, Vec, Vec, PetscInt, PetscInt),
                 (A, brief[0], tall[0], tall[1], first, end));
  /* An older parallel matrix adds its work vector's old entries outside the range. */
  const PetscBool whole = PETSC_VERSION_LT(3, 24, 0) && !s->one_rank ? PETSC_TRUE : PETSC_FALSE;
  PetscTryMethod(A, "MatMultHermitianTransposeAddColumnRange_C", (Mat, Vec, Vec, Vec, PetscInt, PetscInt),
                 (A, tall[1], brief[0], brief[1], whole ? 0 : first, whole ? s->columns : end));
  PetscTryMethod(A, "MatMultColumnRange_C", (Mat, Vec, Vec, PetscInt, PetscInt), (A, brief[1], tall[0], first, end));
  if (s->one_rank)
    PetscTryMethod(A, "MatMultHermitianTransposeColumnRange_C", (Mat, Vec, Vec, PetscInt, PetscInt),
                   (A, tall[0], brief[0], first, end));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Into a new matrix, or into `given`. A new one is then computed again for other entries. */
static PetscErrorCode Product(Side *s, MatProductType type, Mat A, Mat B, Mat given)
{
  Mat C = given;
  PetscFunctionBeginUser;
  if (Below(s, 2)) PetscCall(MatProductCreateWithMat(A, B, NULL, C));
  else PetscCall(MatProductCreate(A, B, NULL, &C));
  PetscCall(MatProductSetType(C, type));
  PetscCall(MatProductSetFromOptions(C));
  PetscCall(MatProductSymbolic(C));
  PetscCall(MatProductNumeric(C));

  if (C != given) {
    PetscCall(ScaleAll(s));
    PetscCall(MatScale(C, 3));
    PetscCall(MatProductNumeric(C));
    s->made = C;
  }
  PetscCall(MatProductClear(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SparseTimes(Side *s)
{
  return Product(s, Below(s, 2) ? MATPRODUCT_AB : MATPRODUCT_AtB, s->sparse, s->mat[X], s->mat[Z]);
}

/* A result that PETSc has used for a sparse product of its own can never again take a dense one, hence the copy. */
static PetscErrorCode ProductInCopy(Side *s, MatProductType type, Mat A, Mat B, Mat result)
{
  Mat C;
  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(result, MAT_SHARE_NONZERO_PATTERN, &C));
  PetscCall(MatAXPY(C, 1, result, SAME_NONZERO_PATTERN));
  PetscCall(Product(s, type, A, B, C));
  PetscCall(MatAXPY(result, 1, C, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostSparseTimes(Side *s)
{
  return ProductInCopy(s, MATPRODUCT_AB, Below(s, 2) ? s->host_sparse : s->blocked, s->mat[X], s->mat[Z]);
}

static PetscErrorCode TallTimesSmall(Side *s)
{
  return ProductInCopy(s, Below(s, 2) ? MATPRODUCT_AB : MATPRODUCT_ABt, s->mat[X], s->mat[SMALL], s->mat[Z]);
}

static PetscErrorCode SquareTimesTall(Side *s)
{
  return ProductInCopy(s, MATPRODUCT_AB, s->mat[SQUARE], s->mat[Y], s->mat[Z]);
}
static PetscErrorCode Inner(Side *s) { return Product(s, MATPRODUCT_AtB, s->mat[X], s->mat[Y], s->mat[SMALL]); }

static PetscErrorCode TimesSparse(Side *s)
{
  return ProductInCopy(s, MATPRODUCT_AB, s->mat[SQUARE], Below(s, 2) ? s->sparse : s->host_sparse, s->mat[SQUARE]);
}

static PetscErrorCode OperatorTimes(Side *s)
{
  Mat A;
  PetscFunctionBeginUser;
  if (Below(s, 2)) PetscCall(MatCreateTranspose(s->sparse, &A));
  else PetscCall(MatCreateComposite(WORLD, 1, &s->sparse, &A));
  PetscCall(MatMatMult(A, s->mat[Y], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &s->made));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Project(Side *s)
{
  return MatPtAP(Below(s, 2) ? s->sparse : s->mat[SQUARE], s->mat[Y], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &s->made);
}

static PetscErrorCode ChangeParts(Side *s)
{
  const PetscInt first = Below(s, s->columns), end = first + 1 + Below(s, s->columns - first);
  const PetscInt first_row = Below(s, 2) * Below(s, s->rows), end_row = first_row + 1 + Below(s, s->rows - first_row);
  Mat from, to;
  Vec column;
  PetscFunctionBeginUser;
  PetscCall(MatDenseGetSubMatrix(s->mat[X], first_row, end_row, first, end, &from));
  PetscCall(MatDenseGetSubMatrix(s->mat[Z], first_row, end_row, first, end, &to));
  switch (Below(s, 4)) {
  case 0: PetscCall(MatCopy(from, to, SAME_NONZERO_PATTERN)); break;
  case 1: PetscCall(MatAXPY(to, 2, from, SAME_NONZERO_PATTERN)); break;
  case 2: PetscCall(FillDense(to, s->seed)); break;
  default: PetscCall(MatZeroEntries(to));
  }

  if (end_row - first_row == s->rows || s->one_rank) {
    PetscCall(MatDenseGetColumnVec(to, 0, &column));
    PetscCall(VecShift(column, 2));
    PetscCall(MatDenseRestoreColumnVec(to, 0, &column));
  }
  PetscCall(MatDenseRestoreSubMatrix(s->mat[Z], &to));
  PetscCall(MatDenseRestoreSubMatrix(s->mat[X], &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Extract(Side *s)
{
  Mat A = s->mat[SQUARE], *pieces;
  PetscInt first, end;
  IS rows;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(ISCreateStride(WORLD, (end - first) / 2, first, 2, &rows));
  if (Below(s, 2)) {
    PetscCall(MatCreateSubMatrix(A, rows, rows, MAT_INITIAL_MATRIX, &s->made));
  } else {
    PetscCall(MatCreateSubMatrices(A, 1, &rows, &rows, MAT_INITIAL_MATRIX, &pieces));
    PetscCall(MatDuplicate(pieces[0], MAT_COPY_VALUES, &s->made));
    PetscCall(MatDestroyMatrices(1, &pieces));
  }
  PetscCall(ISDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ThroughSparse(Side *s)
{
  Mat sparse;
  PetscFunctionBeginUser;
  PetscCall(MatConvert(s->mat[SQUARE], Below(s, 2) && s->ours ? MATSELLHIP : MATAIJ, MAT_INITIAL_MATRIX, &sparse));
  PetscCall(MatConvert(sparse, s->ours ? MATDENSEHIP : MATDENSE, MAT_INPLACE_MATRIX, &sparse));
  s->made = sparse;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refill(Side *s)
{
  return MatConvert(Below(s, 2) ? s->sparse : s->host_sparse, MATDENSE, MAT_REUSE_MATRIX, s->mat + SQUARE);
}

/* The array is used after operations that the device would otherwise have done out of its sight. */
static PetscErrorCode WhileArrayIsOut(Side *s)
{
  PetscScalar *array;
  PetscInt rows;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(s->mat[Z], &rows, NULL));
  PetscCall(MatDenseGetArray(s->mat[Z], &array));
  PetscCall(MatMatMult(s->sparse, s->mat[X], MAT_REUSE_MATRIX, PETSC_DEFAULT, s->mat + Z));
  if (rows) array[0] += array[rows - 1];
  PetscCall(ChangeColumns(s));
  if (rows) s->number = array[0];
  PetscCall(MatDenseRestoreArray(s->mat[Z], &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WhileColumnIsOut(Side *s)
{
  PetscScalar *column;
  PetscInt rows;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(s->mat[Y], &rows, NULL));
  PetscCall(MatDenseGetColumn(s->mat[Y], Below(s, s->columns), &column));
  PetscCall(ChangeColumns(s));
  if (rows) column[0] *= 2;
  PetscCall(MatDenseRestoreColumn(s->mat[Y], &column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WhilePlaced(Side *s)
{
  PetscScalar *array;
  PetscInt rows, stride;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(s->mat[Z], &rows, NULL));
  PetscCall(MatDenseGetLDA(s->mat[Z], &stride));
  PetscCall(PetscCalloc1(stride * s->columns + 1, &array));
  PetscCall(MatDensePlaceArray(s->mat[Z], array));

  PetscCall(MatMatMult(s->sparse, s->mat[X], MAT_REUSE_MATRIX, PETSC_DEFAULT, s->mat + Z));
  if (rows) s->number = array[rows - 1 + stride * (s->columns - 1)];
  PetscCall(MatDenseResetArray(s->mat[Z]));
  PetscCall(PetscFree(array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replace(Side *s)
{
  PetscScalar *array;
  PetscInt stride;
  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(s->mat[X], MAT_COPY_VALUES, &s->made));
  PetscCall(MatDenseGetLDA(s->made, &stride));
  PetscCall(PetscMalloc1(stride * s->columns + 1, &array));
  for (PetscInt e = 0; e < stride * s->columns; e++) array[e] = (PetscReal)e;
  PetscCall(MatDenseReplaceArray(s->made, array));
  PetscCall(MatAXPY(s->made, 1, s->mat[Y], SAME_NONZERO_PATTERN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ThroughDiagonalBlock(Side *s)
{
  Mat block;
  PetscFunctionBeginUser;
  PetscCall(MatGetDiagonalBlock(s->mat[SQUARE], &block));
  PetscCall(ScaleAll(s));
  PetscCall(MatScale(block, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveInPlace(Side *s)
{
  PetscReal norm;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(MatConvert(s->sparse, s->ours ? MATDENSEHIP : MATDENSE, MAT_INITIAL_MATRIX, &A));
  PetscCall(MatNorm(s->mat[SQUARE], NORM_INFINITY, &norm));
  PetscCall(MatAXPY(A, 0.1 / (1 + norm), s->mat[SQUARE], SAME_NONZERO_PATTERN));

  const int method = Below(s, 4);
  if (method == 0) PetscCall(MatSOR(A, s->tall[0], 1, SOR_FORWARD_SWEEP, 0, 1, 1, s->tall[1]));
  if (method == 1) PetscCall(MatLUFactor(A, NULL, NULL, NULL));
  if (method == 2) PetscCall(MatCholeskyFactor(A, NULL, NULL));
  if (method == 3) PetscCall(MatQRFactor(A, NULL, NULL));
  if (method) PetscCall(MatSolve(A, s->tall[0], s->tall[1]));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define ANY_RANKS(function)                                                                                            \
  {                                                                                                                    \
#function, function, PETSC_FALSE                                                                                   \
  }
#define ONE_RANK(function)                                                                                             \
  {                                                                                                                    \
#function, function, PETSC_TRUE                                                                                    \
  }
const Operation operations[] = {
    ANY_RANKS(ScaleAll),
    ANY_RANKS(ChangeColumns),
    ANY_RANKS(ColumnToColumn),
    ANY_RANKS(Add),
    ANY_RANKS(Copy),
    ANY_RANKS(Zero),
    ANY_RANKS(Fill),
    ANY_RANKS(Shift),
    ANY_RANKS(Conjugate),
    ANY_RANKS(AddSparse),
    ANY_RANKS(Duplicate),
    ANY_RANKS(DuplicateEmpty),
    ANY_RANKS(Transpose),
    ANY_RANKS(GetColumn),
    ANY_RANKS(SumRows),
    ANY_RANKS(ScaleDiagonally),
    ANY_RANKS(TransposeInPlace),
    ANY_RANKS(SetAndGetValues),
    ANY_RANKS(Norms),
    ANY_RANKS(Compare),
    ANY_RANKS(TimesVector),
    ANY_RANKS(TimesRange),
    ANY_RANKS(SparseTimes),
    ANY_RANKS(HostSparseTimes),
    ANY_RANKS(TallTimesSmall),
    ANY_RANKS(SquareTimesTall),
    ANY_RANKS(Inner),
    ONE_RANK(TimesSparse),
    ANY_RANKS(OperatorTimes),
    ANY_RANKS(Project),
    ANY_RANKS(ChangeParts),
    ANY_RANKS(Extract),
    ANY_RANKS(ThroughSparse),
    ANY_RANKS(Refill),
    ANY_RANKS(WhileArrayIsOut),
    ANY_RANKS(WhileColumnIsOut),
    ANY_RANKS(WhilePlaced),
    ANY_RANKS(Replace),
    ANY_RANKS(ThroughDiagonalBlock),
    ONE_RANK(SolveInPlace),
};
const int operation_count = LENGTH(operations);
