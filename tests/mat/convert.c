/* Matrices that are made from other matrices. */
#include "pairs.h"

static PetscErrorCode Verify(Mat expected, Mat actual, MatType type)
{
  Pair P = {expected, actual};
  MatType actual_type;
  PetscCall(MatGetType(actual, &actual_type));
  CHECK(!strcmp(actual_type + strlen(actual_type) - strlen(type), type), "%s is not %s", actual_type, type);
  if (strstr(type, "hip")) return SameMatrix(P);
  PetscCall(MatConvert(actual, MATAIJ, MAT_INITIAL_MATRIX, &P[DEVICE]));
  PetscCall(Mark());
  PetscBool equal;
  PetscCall(MatMultEqual(expected, actual, 1, &equal));
  EXPECT(equal);
  EXPECT_COUNT("device MatMult calls", ==, 0);
  PetscCall(SameEntries(P));
  return MatDestroy(&P[DEVICE]);
}

static PetscErrorCode RoundTrip(MatType from, MatType to)
{
  Mat source, target;
  Pair A;
  PetscCall(CreateRandom(19, 19, 4, 1, A));
  PetscCall(MatConvert(A[HOST], from, MAT_INITIAL_MATRIX, &source));
  PetscCall(Verify(A[HOST], source, from));
  PetscCall(MatConvert(source, to, MAT_INITIAL_MATRIX, &target));
  PetscCall(Verify(A[HOST], target, to));
  PetscCall(MatScale(A[HOST], 3));
  PetscCall(MatScale(source, 3));
  PetscCall(MatConvert(source, to, MAT_REUSE_MATRIX, &target));
  PetscCall(Verify(A[HOST], target, to));
  PetscCall(Verify(A[HOST], source, from));
  PetscCall(MatConvert(source, to, MAT_INPLACE_MATRIX, &source));
  PetscCall(Verify(A[HOST], source, to));
  PetscCall(MatDestroy(&source));
  PetscCall(MatDestroy(&target));
  return DestroyPair(A);
}

static PetscErrorCode ConversionsLoseNothing(void)
{
  const MatType others[] = {MATAIJ, MATBAIJ, MATDENSE, MATSELLHIP, OUR_AIJ}, ours = setting.variant->type;
  for (int t = 0; t < LENGTH(others); t++) {
    CALL_AND_SAY(RoundTrip(ours, others[t]), "from %s to %s", ours, others[t]);
    CALL_AND_SAY(RoundTrip(others[t], ours), "from %s to %s", others[t], ours);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode SettingTheTypeAgainKeepsTheEntries(void)
{
  char leaf[32];
  Pair A;
  (void)snprintf(leaf, sizeof leaf, "%s%s", setting.ranks > 1 ? "mpi" : "seq", setting.variant->type);
  PetscCall(CreateRandom(13, 13, 3, 1, A));
  PetscCall(MatSetType(A[DEVICE], leaf));
  PetscCall(MatSetType(A[DEVICE], setting.variant->type));
  PetscCall(SameMatrix(A));
  PetscCall(MatDestroy(&A[DEVICE]));
  PetscCall(MatDuplicate(A[HOST], MAT_COPY_VALUES, &A[DEVICE]));
  PetscCall(MatSetType(A[DEVICE], setting.variant->type));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode DuplicatesAreIndependent(void)
{
  const MatDuplicateOption options[] = {MAT_COPY_VALUES, MAT_DO_NOT_COPY_VALUES, MAT_SHARE_NONZERO_PATTERN};
  Pair A, B;
  PetscCall(CreateRandom(23, 23, 4, 1, A));
  for (int o = 0; o < LENGTH(options); o++) {
    BOTH (side) PetscCall(MatDuplicate(A[side], options[o], &B[side]));
    PetscCall(ExpectOurType(B[DEVICE]));
    PetscCall(SameMatrix(B));
    BOTH (side) PetscCall(MatShift(B[side], 2));
    PetscCall(SameMatrix(A));
    PetscCall(SameMatrix(B));
    PetscCall(DestroyPair(B));
  }
  return DestroyPair(A);
}

static PetscErrorCode TransposesAndSubmatricesKeepTheType(void)
{
  PetscInt first, end;
  Pair A, T, S;
  IS every_other;
  PetscCall(CreateRandom(26, 26, 5, 1, A));
  PetscCall(MatGetOwnershipRange(A[HOST], &first, &end));
  PetscCall(ISCreateStride(WORLD, (end - first) / 2, first, 2, &every_other));
  for (int again = 0; again < 2; again++) {
    const MatReuse reuse = again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX;
    BOTH (side) PetscCall(MatTranspose(A[side], reuse, &T[side]));
    BOTH (side) PetscCall(MatCreateSubMatrix(A[side], every_other, every_other, reuse, &S[side]));
    PetscCall(ExpectOurType(T[DEVICE]));
    PetscCall(ExpectOurType(S[DEVICE]));
    PetscCall(SameMatrix(T));
    PetscCall(SameMatrix(S));
    PetscCall(Revalue(A, 2));
  }
  PetscCall(ISDestroy(&every_other));
  PetscCall(DestroyPair(T));
  PetscCall(DestroyPair(S));
  return DestroyPair(A);
}

static PetscErrorCode OrderingThenPermute(void)
{
  Pair A, B;
  PetscCall(CreateGrid(5, 0.5, A));
  BOTH (side) {
    IS rows, columns;
    PetscCall(MatGetOrdering(A[side], MATORDERINGRCM, &rows, &columns));
    PetscCall(MatPermute(A[side], rows, columns, &B[side]));
    PetscCall(ISDestroy(&rows));
    PetscCall(ISDestroy(&columns));
  }
  PetscCall(SameMatrix(B));
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

static PetscErrorCode ParallelTypeOnOneRank(void)
{
  char type[32];
  Pair A;
  (void)snprintf(type, sizeof type, "mpi%s", setting.variant->type);
  PetscCall(CreateRandom(13, 13, 3, 1, A));
  PetscCall(MatDestroy(&A[DEVICE]));
  PetscCall(MatCreate(WORLD, &A[DEVICE]));
  PetscCall(MatSetSizes(A[DEVICE], 13, 13, 13, 13));
  PetscCall(MatSetType(A[DEVICE], type));
  PetscCall(MatMPIAIJSetPreallocation(A[DEVICE], 13, NULL, 0, NULL));
  PetscCall(InsertEntries(A[HOST], A[DEVICE]));
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

/* The matrix is preallocated, and has an option and an entry, when -mat_type reaches it. */
static PetscErrorCode TheTypeOptionKeepsAPreallocation(void)
{
  const PetscInt n = 23, local = LocalSize(n), two[] = {0, 1};
  const PetscScalar block[] = {1, 2, 3, 4};
  MatInfo info[2];
  Pair A, B;
  PetscCall(CreateRandom(n, n, 9, 1, B));
  BOTH (side) {
    PetscCall(UseOptions("-mat_type %s", TypeOf(side)));
    PetscCall(MatCreateAIJ(WORLD, local, local, n, n, local, NULL, n - local, NULL, &A[side]));
    PetscCall(MatSetOption(A[side], MAT_ROW_ORIENTED, PETSC_FALSE));
    PetscCall(MatSetValue(A[side], n - 1, 0, 5, INSERT_VALUES));
    PetscCall(MatSetFromOptions(A[side]));
    PetscCall(MatSetValues(A[side], 2, two, 2, two, block, INSERT_VALUES));
    PetscCall(Assemble(A[side]));
    PetscCall(MatGetInfo(A[side], MAT_GLOBAL_SUM, &info[side]));
  }
  EXPECT(info[DEVICE].nz_allocated == info[HOST].nz_allocated && info[DEVICE].mallocs == 0);
  PetscCall(ExpectOurType(A[DEVICE]));
  PetscCall(SameMatrix(A));
  PetscCall(DestroyPair(A));

  /* What was put aside for us stays aside when the program asks for other types. */
  PetscCall(MatCreateAIJ(WORLD, local, local, n, n, 1, NULL, 1, NULL, &A[DEVICE]));
  PetscCall(MatSetType(A[DEVICE], MATBAIJ));
  PetscCall(MatSetType(A[DEVICE], TypeOf(DEVICE)));
  PetscCall(MatSeqAIJSetPreallocation(A[DEVICE], n, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A[DEVICE], local, NULL, n - local, NULL));
  PetscCall(InsertEntries(B[HOST], A[DEVICE]));
  PetscCall(SameMatrix((Pair){B[HOST], A[DEVICE]}));
  PetscCall(MatDestroy(&A[DEVICE]));
  return DestroyPair(B);
}

static PetscErrorCode RemoteEntriesStayIgnored(void)
{
  const PetscInt n = 6, local = LocalSize(n);
  const PetscScalar values[] = {1, 2, 3};
  Pair A;
  BOTH (side) {
    PetscInt rows[] = {0, 3, n - 1}, columns[] = {setting.rank, 1, 2};
    PetscCall(UseOptions("-mat_type %s", TypeOf(side)));
    PetscCall(MatCreateAIJ(WORLD, local, local, n, n, 1, NULL, 1, NULL, &A[side]));
    PetscCall(MatSetOption(A[side], MAT_IGNORE_OFF_PROC_ENTRIES, PETSC_TRUE));
    PetscCall(MatSetFromOptions(A[side]));
    PetscCall(MatSetPreallocationCOO(A[side], LENGTH(rows), rows, columns));
    PetscCall(MatSetValuesCOO(A[side], values, INSERT_VALUES));
  }
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

static PetscErrorCode ConvertersSeeAKnownSymmetry(void)
{
  PetscBool equal;
  Mat half;
  Pair A;
  PetscCall(CreateGrid(5, 0, A));
  PetscCall(MatSetOption(A[DEVICE], MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(MatConvert(A[DEVICE], MATSBAIJ, MAT_INITIAL_MATRIX, &half));
  PetscCall(MatMultEqual(A[HOST], half, 2, &equal));
  EXPECT(equal);
  PetscCall(MatDestroy(&half));
  return DestroyPair(A);
}

static PetscErrorCode DenseHipAnswersToTheHostName(void)
{
  PetscBool host_name, equal;
  Mat dense;
  Pair A;
  PetscCall(CreateRandom(9, 7, 3, 1, A));
  PetscCall(MatConvert(A[HOST], MATDENSE, MAT_INITIAL_MATRIX, &dense));
  PetscCall(MatConvert(dense, MATDENSEHIP, MAT_INPLACE_MATRIX, &dense));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)dense, &host_name, MATSEQDENSE, MATMPIDENSE, ""));
  EXPECT(host_name || PetscDefined(HAVE_HIP));

  PetscCall(MatMultEqual(A[HOST], dense, 1, &equal));
  EXPECT(equal);
  PetscCall(MatDestroy(&dense));
  return DestroyPair(A);
}

const Case convert_cases[] = {CASE(ConversionsLoseNothing, TYPES_ONLY),
                              CASE(SettingTheTypeAgainKeepsTheEntries, TYPES_ONLY),
                              CASE(TheTypeOptionKeepsAPreallocation, TYPES_ONLY),
                              CASE(RemoteEntriesStayIgnored, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(ConvertersSeeAKnownSymmetry, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(DenseHipAnswersToTheHostName, CSR_ONLY),
                              CASE(DuplicatesAreIndependent, 0),
                              CASE(TransposesAndSubmatricesKeepTheType, TYPES_ONLY),
                              CASE(OrderingThenPermute, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(ParallelTypeOnOneRank, TYPES_ONLY | ONE_RANK),
                              {0}};
