/* Sparse x sparse and sparse x dense. */
#include "pairs.h"

static PetscErrorCode Multiply(MatProductType type, Mat A, Mat B, MatReuse reuse, Mat *C)
{
  switch (type) {
  case MATPRODUCT_AB: return MatMatMult(A, B, reuse, PETSC_DEFAULT, C);
  case MATPRODUCT_AtB: return MatTransposeMatMult(A, B, reuse, PETSC_DEFAULT, C);
  case MATPRODUCT_ABt: return MatMatTransposeMult(A, B, reuse, PETSC_DEFAULT, C);
  case MATPRODUCT_PtAP: return MatPtAP(A, B, reuse, PETSC_DEFAULT, C);
  default: return MatRARt(A, B, reuse, PETSC_DEFAULT, C);
  }
}

/* The oracle starts afresh each time, from plain products, as aij lacks some of the others in parallel. */
static PetscErrorCode Expected(MatProductType type, Mat A, Mat B, Mat *C)
{
  Mat T, AB;
  if (type == MATPRODUCT_AB) return MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C);
  PetscCall(MatTranspose(type == MATPRODUCT_AtB ? A : B, MAT_INITIAL_MATRIX, &T));
  if (type == MATPRODUCT_AtB) PetscCall(Expected(MATPRODUCT_AB, T, B, C));
  else if (type == MATPRODUCT_ABt) PetscCall(Expected(MATPRODUCT_AB, A, T, C));
  else {
    PetscCall(Expected(MATPRODUCT_AB, A, type == MATPRODUCT_PtAP ? B : T, &AB));
    PetscCall(Expected(MATPRODUCT_AB, type == MATPRODUCT_PtAP ? T : B, AB, C));
    PetscCall(MatDestroy(&AB));
  }
  return MatDestroy(&T);
}

/* Products may store different zeros, so the difference is measured. */
static PetscErrorCode SameProduct(MatProductType type, Pair A, Pair B, Mat C)
{
  const PetscBool computed_on_device = (PetscBool)(Since("device products") > 0);
  PetscReal norm, error;
  Pair P = {NULL, C}, dense;
  PetscCall(Expected(type, A[HOST], B[HOST], &P[HOST]));
  PetscCall(ExpectOurType(C));
  PetscCall(SameMultiply(P, MULT, NO_ADDEND));
  if (computed_on_device) EXPECT_COUNT("matrix value uploads", ==, 0);
  BOTH (side) PetscCall(MatConvert(P[side], MATDENSE, MAT_INITIAL_MATRIX, &dense[side]));
  PetscCall(MatAXPY(dense[DEVICE], -1, dense[HOST], SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(dense[HOST], NORM_FROBENIUS, &norm));
  PetscCall(MatNorm(dense[DEVICE], NORM_FROBENIUS, &error));
  CHECK(error <= TOLERANCE * norm, "%s is off by %g of %g", MatProductTypes[type], (double)error, (double)norm);
  PetscCall(DestroyPair(dense));
  return MatDestroy(&P[HOST]);
}

static PetscErrorCode OnceAndAgain(MatProductType type, Pair A, Pair B, int rounds)
{
  Mat C;
  for (int round = 0; round < rounds; round++) {
    if (round == 1 || round == 2) PetscCall(Revalue(A, 3));
    if (round == 1 || round == 3) PetscCall(Revalue(B, 4));
    PetscCall(Mark());
    PetscCall(Multiply(type, A[DEVICE], B[DEVICE], round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &C));
    EXPECT_COUNT("device products", >, 0);
    EXPECT_COUNT("host fallbacks", ==, 0);
    if (round) EXPECT_COUNT("device symbolic products", ==, 0);
    if (round) EXPECT_COUNT("layout builds", ==, 0);
    if (round && setting.ranks == 1) EXPECT_COUNT("matrix value uploads", <=, round == 1 ? 2 : 1);
    PetscCall(SameProduct(type, A, B, C));
  }
  PetscCall(MatDestroy(&C));
  PetscCall(DestroyPair(A));
  return DestroyPair(B);
}

static const struct {
  MatProductType type;
  PetscInt a_rows, a_columns, b_rows, b_columns;
} products[] = {{MATPRODUCT_AB, 21, 17, 17, 13},
                {MATPRODUCT_AtB, 17, 21, 17, 13},
                {MATPRODUCT_ABt, 21, 17, 13, 17},
                {MATPRODUCT_PtAP, 21, 21, 21, 8},
                {MATPRODUCT_RARt, 21, 21, 8, 21}};

static PetscErrorCode EachProduct(PetscInt per_row, int rounds)
{
  for (int p = 0; p < LENGTH(products); p++) {
    Pair A, B;
    PetscCall(CreateRandom(products[p].a_rows, products[p].a_columns, 3, 1, A));
    PetscCall(CreateRandom(products[p].b_rows, products[p].b_columns, per_row, 2, B));
    CALL_AND_SAY(OnceAndAgain(products[p].type, A, B, rounds), "in %s", MatProductTypes[products[p].type]);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode ProductsFollowNewValues(void) { return EachProduct(2, 4); }
static PetscErrorCode OperandWithoutEntries(void) { return EachProduct(0, 2); }

static PetscErrorCode ProductWithoutEntries(void)
{
  Pair A, B;
  PetscCall(CreateRandom(6, 6, 0, 1, A));
  PetscCall(CreateRandom(6, 6, 0, 1, B));
  BOTH (side) {
    PetscCall(MatSetValue(A[side], 0, 5, 2, INSERT_VALUES));
    PetscCall(MatSetValue(B[side], 1, 4, 3, INSERT_VALUES));
    PetscCall(Assemble(A[side]));
    PetscCall(Assemble(B[side]));
  }
  return OnceAndAgain(MATPRODUCT_AB, A, B, 2);
}

static PetscErrorCode LongRowsInPtAP(void)
{
  const PetscInt n = 2000;
  Pair A, P;
  PetscCall(CreateRandom(n, n, 1, 1, A));
  PetscCall(CreateRandom(n, 12, 1, 2, P));
  BOTH (side) {
    for (PetscInt j = 0; !setting.rank && j < 2 * n; j++)
      PetscCall(MatSetValue(A[side], j < n ? 3 : n - 4, j % n, Value(3, j, 0), INSERT_VALUES));
    PetscCall(Assemble(A[side]));
  }
  return OnceAndAgain(MATPRODUCT_PtAP, A, P, 2);
}

static PetscErrorCode SquareOfAFullMatrix(void)
{
  PetscInt n = 60;
  PetscInt64 before, after;
  Pair A;
  Mat C;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-full_size", &n, NULL));
  /* The first temporary of any size takes a block as large as the device's cache. */
  PetscCall(CreateRandom(9, 9, 3, 1, A));
  PetscCall(MatMatMult(A[DEVICE], A[DEVICE], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(MatDestroy(&C));
  PetscCall(DestroyPair(A));

  PetscCall(CreateRandom(n, n, n, 1, A));
  PetscCall(HipmatGetCounter("peak device memory", &before));
  PetscCall(Mark());
  PetscCall(MatMatMult(A[DEVICE], A[DEVICE], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  EXPECT_COUNT("device products", >, 0);
  PetscCall(HipmatGetCounter("peak device memory", &after));
  /* A multiple of the entries, where a list of all the partial products would take n times as much. */
  EXPECT(after - before <= (1 << 22) + 16 * (PetscInt64)n * n * (PetscInt64)sizeof(PetscScalar));
  PetscCall(SameProduct(MATPRODUCT_AB, A, A, C));
  PetscCall(MatDestroy(&C));
  return DestroyPair(A);
}

static PetscErrorCode SymbolicThenNumeric(void)
{
  const char *const options[] = {"", "-mat_product_algorithm_backend_cpu"};
  Pair A, P;
  Mat C;
  PetscCall(CreateRandom(21, 21, 3, 1, A));
  PetscCall(CreateRandom(21, 8, 2, 2, P));
  for (int on_host = 0; on_host < 2; on_host++) {
    PetscCall(UseOptions("%s", options[on_host]));
    PetscCall(MatProductCreate(A[DEVICE], P[DEVICE], NULL, &C));
    PetscCall(MatProductSetType(C, MATPRODUCT_PtAP));
    PetscCall(MatProductSetFromOptions(C));
    PetscCall(MatProductSymbolic(C));
    for (uint64_t round = 0; round < 2; round++) {
      PetscCall(Revalue(A, round));
      PetscCall(Mark());
      PetscCall(MatProductNumeric(C));
      EXPECT((Since("device products") == 0) == on_host);
      PetscCall(SameProduct(MATPRODUCT_PtAP, A, P, C));
    }
    PetscCall(MatProductClear(C));
    PetscCall(SameProduct(MATPRODUCT_PtAP, A, P, C));
    PetscCall(MatDestroy(&C));
  }
  PetscCall(DestroyPair(A));
  return DestroyPair(P);
}

static PetscErrorCode OneOperandOnTheHost(void)
{
  Pair A, B;
  PetscCall(CreateRandom(15, 15, 3, 1, A));
  PetscCall(CreateRandom(15, 15, 2, 2, B));
  for (int p = 0; p < LENGTH(products); p++)
    BOTH (side) {
      Mat C;
      if (products[p].type == MATPRODUCT_ABt && setting.ranks > 1) continue;
      PetscCall(Multiply(products[p].type, A[side], B[!side], MAT_INITIAL_MATRIX, &C));
      PetscCall(Revalue(A, 3));
      PetscCall(Multiply(products[p].type, A[side], B[!side], MAT_REUSE_MATRIX, &C));
      PetscCall(SameProduct(products[p].type, A, B, C));
      PetscCall(MatDestroy(&C));
    }
  PetscCall(DestroyPair(A));
  return DestroyPair(B);
}

static PetscErrorCode SparseTimesDense(void)
{
  for (int transposed = 0; transposed < 2; transposed++) {
    const PetscInt inner = transposed ? 21 : 17;
    Pair A, B, C;
    Mat X;
    PetscCall(CreateRandom(21, 17, 3, 1, A));
    PetscCall(CreateRandom(inner, 5, 5, 2, B));
    /* The columns have a gap between them. */
    PetscCall(MatCreate(WORLD, &X));
    PetscCall(MatSetSizes(X, LocalSize(inner), LocalSize(5), inner, 5));
    PetscCall(MatSetType(X, MATDENSE));
    PetscCall(MatDenseSetLDA(X, LocalSize(inner) + 3));
    PetscCall(MatSetUp(X));
    PetscCall(InsertEntries(B[HOST], X));
    for (int again = 0; again < 3; again++) {
      for (int side = HOST; again == 2 && side <= DEVICE; side++) { /* a result that the user made */
        Mat old = C[side];
        PetscCall(MatDuplicate(old, MAT_DO_NOT_COPY_VALUES, &C[side]));
        PetscCall(MatDestroy(&old));
      }
      PetscCall(Mark());
      BOTH (side)
        PetscCall(Multiply(transposed ? MATPRODUCT_AtB : MATPRODUCT_AB, A[side], X,
                           again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &C[side]));
      EXPECT_COUNT("device products", >, 0);
      PetscCall(SameEntries(C));
      PetscCall(Revalue(A, 3));
      PetscCall(MatScale(X, 2));
    }
    PetscCall(MatDestroy(&X));
    PetscCall(DestroyPair(A));
    PetscCall(DestroyPair(B));
    PetscCall(DestroyPair(C));
  }
  return PETSC_SUCCESS;
}

/* In a PETSc with a GPU, the block and the result are of PETSc's own type. */
static PetscErrorCode SparseTimesDeviceDense(void)
{
  MatType type = getenv("HIPMAT_TEST_DENSE_TYPE") ? getenv("HIPMAT_TEST_DENSE_TYPE") : MATDENSEHIP;
  for (int transposed = 0; transposed < 2; transposed++) {
    const MatProductType product = transposed ? MATPRODUCT_AtB : MATPRODUCT_AB;
    Pair A, B, X, C;
    PetscCall(CreateRandom(21, 17, 3, 1, A));
    PetscCall(CreateRandom(transposed ? 21 : 17, 11, 5, 2, B));
    BOTH (side) PetscCall(MatConvert(B[HOST], MATDENSE, MAT_INITIAL_MATRIX, &X[side]));
    PetscCall(MatConvert(X[DEVICE], type, MAT_INPLACE_MATRIX, &X[DEVICE]));

    for (int again = 0; again < 2; again++) {
      PetscCall(Mark());
      BOTH (side)
        PetscCall(Multiply(product, A[side], X[side], again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &C[side]));
      EXPECT_COUNT("device products", >, 0);
      EXPECT_COUNT("host fallbacks", ==, 0);
      if (again && setting.ranks == 1) EXPECT_COUNT("bytes to host", <, 17 * (int)sizeof(PetscScalar)); /* a column */
      PetscCall(SameEntries(C));
      BOTH (side) PetscCall(MatScale(X[side], 2));
    }
    PetscCall(DestroyPair(A));
    PetscCall(DestroyPair(B));
    PetscCall(DestroyPair(X));
    PetscCall(DestroyPair(C));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode DenseTimesSparse(void)
{
  Pair A, C;
  Mat X;
  PetscCall(CreateRandom(9, 9, 3, 1, A));
  PetscCall(MatConvert(A[HOST], MATDENSE, MAT_INITIAL_MATRIX, &X));
  BOTH (side) PetscCall(MatMatMult(X, A[side], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C[side]));
  PetscCall(SameEntries(C));
  PetscCall(MatDestroy(&X));
  PetscCall(DestroyPair(C));
  return DestroyPair(A);
}

static PetscErrorCode ThreeFactors(void)
{
  Pair A, B, C, AB;
  Mat D;
  PetscCall(CreateRandom(9, 21, 3, 1, A));
  PetscCall(CreateRandom(21, 17, 3, 2, B));
  PetscCall(CreateRandom(17, 7, 2, 3, C));
  for (int again = 0; again < 2; again++) {
    PetscCall(Mark());
    PetscCall(MatMatMatMult(A[DEVICE], B[DEVICE], C[DEVICE], again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX,
                            PETSC_DEFAULT, &D));
    EXPECT_COUNT("device products", >, 0);
    PetscCall(Expected(MATPRODUCT_AB, A[HOST], B[HOST], &AB[HOST]));
    PetscCall(SameProduct(MATPRODUCT_AB, AB, C, D));
    PetscCall(MatDestroy(&AB[HOST]));
    PetscCall(Revalue(A, 4));
    PetscCall(Revalue(B, 5));
    PetscCall(Revalue(C, 6));
  }
  PetscCall(MatDestroy(&D));
  PetscCall(DestroyPair(A));
  PetscCall(DestroyPair(B));
  return DestroyPair(C);
}

static PetscErrorCode OperandsAreReplaced(void)
{
  for (int p = 0; p < LENGTH(products); p++) {
    Pair A, B, other;
    Mat C;
    PetscCall(CreateRandom(products[p].a_rows, products[p].a_columns, 3, 1, A));
    PetscCall(CreateRandom(products[p].b_rows, products[p].b_columns, 2, 2, B));
    PetscCall(CreateRandom(products[p].b_rows, products[p].b_columns, 2, 2, other));
    PetscCall(Multiply(products[p].type, A[DEVICE], B[DEVICE], MAT_INITIAL_MATRIX, &C));
    PetscCall(Revalue(other, 3));
    PetscCall(MatProductReplaceMats(NULL, other[DEVICE], NULL, C));
    PetscCall(Mark());
    PetscCall(MatProductNumeric(C));
    EXPECT_COUNT("device products", >, 0);
    CALL_AND_SAY(SameProduct(products[p].type, A, other, C), "in %s", MatProductTypes[products[p].type]);
    PetscCall(MatDestroy(&C));
    PetscCall(DestroyPair(A));
    PetscCall(DestroyPair(B));
    PetscCall(DestroyPair(other));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode BlocksMerge(void)
{
  Pair A, L;
  IS columns[2];
  PetscBool equal;
  if (setting.ranks == 1) return PETSC_SUCCESS;
  PetscCall(CreateRandom(25, 19, 4, 1, A));
  for (int again = 0; again < 2; again++) {
    BOTH (side)
      PetscCall(
          MatMPIAIJGetLocalMatMerge(A[side], again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &columns[side], &L[side]));
    PetscCall(ISEqual(columns[HOST], columns[DEVICE], &equal));
    EXPECT(equal);
    PetscCall(ExpectOurType(L[DEVICE]));
    PetscCall(SameMultiply(L, MULT, NO_ADDEND));
    EXPECT_COUNT("matrix value uploads", ==, 0);
    PetscCall(SameMatrix(L));
    BOTH (side) PetscCall(ISDestroy(&columns[side]));
    PetscCall(Revalue(A, 2));
  }
  PetscCall(DestroyPair(L));
  return DestroyPair(A);
}

const Case product_cases[] = {CASE(ProductsFollowNewValues, TYPES_ONLY),
                              CASE(OperandWithoutEntries, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(ProductWithoutEntries, TYPES_ONLY),
                              CASE(LongRowsInPtAP, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(SquareOfAFullMatrix, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(SymbolicThenNumeric, 0),
                              CASE(OneOperandOnTheHost, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(SparseTimesDense, 0),
                              CASE(SparseTimesDeviceDense, TYPES_ONLY),
                              CASE(DenseTimesSparse, TYPES_ONLY | ONE_RANK),
                              CASE(ThreeFactors, TYPES_ONLY),
                              CASE(OperandsAreReplaced, TYPES_ONLY | NO_IDLE_RANK),
                              CASE(BlocksMerge, TYPES_ONLY),
                              {0}};
