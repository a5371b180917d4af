/* -mat_hipmat_keep_on_device. Before each use the matrix is refilled, and its host pages are seen to be protected. */
#include "edits.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* A full stencil on two fields, so that AIJ finds inodes and uses the loops that read its array directly. */
enum { SIDE = 8, FIELDS = 2, ROWS = SIDE * SIDE * FIELDS, ROW_LENGTH = 9 * FIELDS };

typedef struct {
  Pair A;
  PetscInt count, row[ROWS * ROW_LENGTH], column[ROWS * ROW_LENGTH];
  const PetscScalar *array[2]; /* of those of our blocks that have entries */
  uint64_t seed;
} Kept;

/* Rows are dealt out in turn, so most entries belong to another rank. */
static void ListEntries(Kept *k)
{
  for (PetscInt i = setting.rank; i < ROWS; i += setting.ranks)
    for (PetscInt j = 0; j < ROWS; j++) {
      const PetscInt p = i / FIELDS, q = j / FIELDS;
      if (PetscAbsInt(p / SIDE - q / SIDE) > 1 || PetscAbsInt(p % SIDE - q % SIDE) > 1) continue;
      k->row[k->count] = i;
      k->column[k->count++] = j;
    }
}

static PetscErrorCode Preallocate(Kept *k)
{
  const PetscScalar *array;
  Mat block[2] = {k->A[DEVICE], NULL};
  BOTH (side) {
    Kept copy = *k; /* PETSc reorders the lists */
    PetscCall(MatSetPreallocationCOO(k->A[side], copy.count, copy.row, copy.column));
  }
  if (setting.ranks > 1) {
    PetscCall(MatMPIAIJGetSeqAIJ(k->A[HOST], block, NULL, NULL));
    PetscCall(MatSetBlockSize(block[0], FIELDS)); /* which PETSc 3.18 forgets */
    PetscCall(MatMPIAIJGetSeqAIJ(k->A[DEVICE], block, block + 1, NULL));
  }
  for (int b = 0; b < 2 && block[b]; b++) {
    MatInfo info;
    PetscCall(MatGetInfo(block[b], MAT_LOCAL, &info));
    PetscCall(MatSeqAIJGetArrayRead(block[b], &array));
    k->array[b] = info.nz_used > 0 ? array : NULL;
    PetscCall(MatSeqAIJRestoreArrayRead(block[b], &array));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateKept(Kept *k)
{
  *k = (Kept){0};
  ListEntries(k);
  BOTH (side) {
    PetscCall(MatCreate(WORLD, &k->A[side]));
    PetscCall(
        MatSetSizes(k->A[side], FIELDS * LocalSize(ROWS / FIELDS), FIELDS * LocalSize(ROWS / FIELDS), ROWS, ROWS));
    PetscCall(MatSetBlockSize(k->A[side], FIELDS));
    PetscCall(MatSetType(k->A[side], TypeOf(side)));
    PetscCall(HipmatMatSetKeepOnDevice(k->A[side], PETSC_TRUE));
  }
  return Preallocate(k);
}

/* A system call fails on protected pages, where a load would have them fetched. */
static PetscErrorCode ExpectProtected(const Kept *k, PetscBool expected)
{
  int ends[2];
  EXPECT(!pipe(ends));
  for (int b = 0; b < 2; b++)
    if (k->array[b]) EXPECT((write(ends[1], k->array[b], 1) < 0 && errno == EFAULT) == expected);
  EXPECT(!close(ends[0]) && !close(ends[1]));
  return PETSC_SUCCESS;
}

/* Symmetric and dominant. */
static PetscErrorCode SetValues(Kept *k, InsertMode mode)
{
  PetscScalar value[ROWS * ROW_LENGTH];
  k->seed++;
  for (PetscInt e = 0; e < k->count; e++) {
    const PetscInt i = k->row[e], j = k->column[e];
    value[e] = (i == j ? 3 * ROW_LENGTH : -1.5) + PetscRealPart(Value(k->seed, PetscMin(i, j), PetscMax(i, j)));
  }
  BOTH (side) PetscCall(MatSetValuesCOO(k->A[side], value, mode));
  return PETSC_SUCCESS;
}

static PetscErrorCode Refill(Kept *k)
{
  PetscCall(SetValues(k, INSERT_VALUES));
  return ExpectProtected(k, PETSC_TRUE);
}

/* By the host's multiply for a host matrix, which may be of any type. */
static PetscErrorCode SameAction(Pair B)
{
  Vec x, y[2];
  BOTH (side) {
    PetscCall(MatCreateVecs(B[side], &x, &y[side]));
    PetscCall(FillVec(x, 1));
    PetscCall(MatMult(B[side], x, y[side]));
    PetscCall(VecDestroy(&x));
  }
  PetscCall(SameVec(y[HOST], y[DEVICE], 100 * TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&y[side]));
  return PETSC_SUCCESS;
}

/* `call` changes A, or makes B from it. `other` is a host matrix with the same pattern. */
#define USE(call)                                                                                                      \
  do {                                                                                                                 \
    Pair made = {NULL, NULL};                                                                                          \
    PetscCall(Refill(&k));                                                                                             \
    BOTH (side) {                                                                                                      \
      Mat A = k.A[side], B = NULL;                                                                                     \
      CALL_AND_SAY(call, "in %s, side %d", #call, side);                                                               \
      made[side] = B;                                                                                                  \
    }                                                                                                                  \
    CALL_AND_SAY(Compare(k.A, made), "after %s", #call);                                                               \
  } while (0)

static PetscErrorCode Compare(Pair A, Pair made)
{
  if (made[HOST]) PetscCall(SameAction(made));
  PetscCall(DestroyPair(made));
  PetscCall(SameAction(A));
  return SameEntries(A);
}

static PetscErrorCode AddToHostMatrix(Mat other, Mat A, MatStructure structure, Mat *B)
{
  PetscCall(MatDuplicate(other, MAT_COPY_VALUES, B));
  return MatAXPY(*B, 2, A, structure);
}

static PetscErrorCode CopyToHostMatrix(Mat other, Mat A, Mat *B)
{
  PetscCall(MatDuplicate(other, MAT_DO_NOT_COPY_VALUES, B));
  return MatCopy(A, *B, SAME_NONZERO_PATTERN);
}

/* PETSc 3.18 corrupts its heap when a parallel COO matrix grows, with aij too. */
static int CanGrow(void) { return setting.ranks == 1 || PETSC_VERSION_GE(3, 19, 0); }

static PetscErrorCode AllowNewEntries(Mat A)
{
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  return MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE);
}

static PetscErrorCode AddEntry(Mat A, PetscInt column)
{
  PetscCall(AllowNewEntries(A));
  PetscCall(MatSetValue(A, 0, column, 1, ADD_VALUES));
  return Assemble(A);
}

static PetscErrorCode ScaleByDiagonal(Mat A)
{
  Vec d;
  PetscCall(MatCreateVecs(A, NULL, &d));
  PetscCall(MatGetDiagonal(A, d));
  PetscCall(MatDiagonalScale(A, d, d));
  return VecDestroy(&d);
}

static PetscErrorCode HostUsesAreTrue(void)
{
  const PetscInt row = 3;
  Kept k;
  Mat other;
  PetscCall(CreateKept(&k));
  PetscCall(Refill(&k));
  PetscCall(MatDuplicate(k.A[HOST], MAT_COPY_VALUES, &other));
  BOTH (side) PetscCall(MatSetOption(k.A[side], MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));

  USE(Assemble(A));
  USE(MatDuplicate(A, MAT_COPY_VALUES, &B));
  USE(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &B));
  if (setting.ranks == 1) USE(MatConvert(A, MATBAIJ, MAT_INITIAL_MATRIX, &B)); /* 3.18 fails in parallel, for aij too */
  USE(MatConvert(A, MATDENSE, MAT_INITIAL_MATRIX, &B));
  USE(MatTranspose(A, MAT_INITIAL_MATRIX, &B));
  USE(MatMatMult(A, other, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B));
  USE(MatMatMult(other, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B));
  USE(MatPtAP(other, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B));
  USE(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B));
  USE(AddToHostMatrix(other, A, SAME_NONZERO_PATTERN, &B));
  USE(AddToHostMatrix(other, A, DIFFERENT_NONZERO_PATTERN, &B));
  USE(CopyToHostMatrix(other, A, &B));
  USE(MatAXPY(A, 2, other, SAME_NONZERO_PATTERN));
  USE(MatAXPY(A, 2, other, SUBSET_NONZERO_PATTERN));
  USE(MatCopy(other, A, SAME_NONZERO_PATTERN));
  USE(MatScale(A, 3));
  USE(MatScale(A, 0));
  USE(MatShift(A, 3));
  USE(MatZeroEntries(A));
  USE(ScaleByDiagonal(A));
  USE(MatZeroRowsColumns(A, 1, &row, 1, NULL, NULL));
  USE(AddEntry(A, 1));

  /* These end the pattern, or the type. */
  if (CanGrow()) USE(AddEntry(A, ROWS - 1));
  PetscCall(Preallocate(&k));
  PetscCall(Refill(&k));
  PetscCall(Preallocate(&k));
  USE(MatConvert(A, MATAIJ, MAT_INPLACE_MATRIX, &A));
  PetscCall(MatDestroy(&other));
  return DestroyPair(k.A);
}

static PetscErrorCode EditKept(const Edit *edit)
{
  Kept k;
  PetscCall(CreateKept(&k));
  PetscCall(Refill(&k));
  PetscCall(SameAction(k.A));
  BOTH (side) PetscCall(AllowNewEntries(k.A[side]));
  PetscCall(Refill(&k));
  BOTH (side) PetscCall(edit->apply(k.A[side], 5));
  PetscCall(SameAction(k.A));
  PetscCall(SameEntries(k.A));
  return DestroyPair(k.A);
}

static PetscErrorCode NoEditIsLost(void)
{
  for (int e = 0; e < edit_count; e++)
    if (edits[e].effect != NEW_PATTERN || CanGrow()) CALL_AND_SAY(EditKept(edits + e), "in %s", edits[e].name);
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadersAreTrue(void)
{
  PetscReal norms[2][ROWS];
  char *printed[2];
  PetscViewer viewer;
  Pair expanded;
  Kept k;
  PetscCall(CreateKept(&k));
  PetscCall(Refill(&k));
  BOTH (side) PetscCall(MatGetColumnNorms(k.A[side], NORM_1, norms[side]));
  for (int j = 0; j < ROWS; j++) EXPECT(PetscAbsReal(norms[HOST][j] - norms[DEVICE][j]) < 100 * TOLERANCE);

  PetscCall(Refill(&k));
  BOTH (side) {
    const char *text;
    PetscCall(BeginCapture(&viewer));
    PetscCall(MatView(k.A[side], viewer));
    PetscCall(EndCapture(&viewer, &text));
    EXPECT_TEXT(text, "row 0:");
    PetscCall(PetscStrallocpy(strstr(text, "row 0:"), &printed[side]));
  }
  EXPECT(!strncmp(printed[HOST], printed[DEVICE], 1000));
  BOTH (side) PetscCall(PetscFree(printed[side]));

  /* An object that was made before the refill reaches the values without a call on the matrix. */
  BOTH (side) PetscCall(MatCreateMAIJ(k.A[side], 3, &expanded[side]));
  PetscCall(Refill(&k));
  PetscCall(SameAction(expanded));
  PetscCall(DestroyPair(expanded));
  return DestroyPair(k.A);
}

/* The second solve has a preconditioner that exists already. */
static PetscErrorCode SolveTwice(const char options[], PetscBool stays)
{
  KSP ksp[2];
  Vec b[2], x[2];
  Kept k;
  PetscCall(UseOptions("-ksp_type gmres -ksp_max_it 2 -ksp_rtol 1e-30 %s", options));
  PetscCall(CreateKept(&k));
  BOTH (side) {
    PetscCall(KSPCreate(WORLD, &ksp[side]));
    PetscCall(KSPSetOperators(ksp[side], k.A[side], k.A[side]));
    PetscCall(KSPSetFromOptions(ksp[side]));
    PetscCall(MatCreateVecs(k.A[side], &x[side], &b[side]));
    PetscCall(FillVec(b[side], 1));
  }

  const PetscBool gamg = strstr(options, "gamg") ? PETSC_TRUE : PETSC_FALSE;
  for (int round = 0; round < 2; round++) {
    PetscCall(Refill(&k));
    PetscCall(Mark());
    BOTH (side) PetscCall(KSPSolve(ksp[side], b[side], x[side]));
    if (stays) PetscCall(ExpectProtected(&k, PETSC_TRUE));
    /* In parallel, halos and the rows that neighbours need for a Galerkin product pass through the host. */
    if (stays && (setting.ranks == 1 || !gamg))
      EXPECT_COUNT("bytes to host", <, ROWS * ROW_LENGTH * sizeof(PetscScalar) / 2);
    PetscCall(SameVec(x[HOST], x[DEVICE], gamg ? 1e-5 : 1000 * TOLERANCE)); /* the hierarchies differ */
  }

  BOTH (side) {
    PetscCall(KSPDestroy(&ksp[side]));
    PetscCall(VecDestroy(&x[side]));
    PetscCall(VecDestroy(&b[side]));
  }
  return DestroyPair(k.A);
}

#define SOLVE(options, stays) CALL_AND_SAY(SolveTwice(options, stays), "with %s", options)

static PetscErrorCode SolversAreTrue(void)
{
  SOLVE("-pc_type jacobi", PETSC_TRUE);
  SOLVE("-pc_type bjacobi -sub_pc_type ilu", PETSC_TRUE);
  SOLVE("-pc_type gamg -hipmat_gamg_host_limit 1000 -ksp_max_it 8", PETSC_TRUE);
  SOLVE("-pc_type gamg -hipmat_gamg_setup host -ksp_max_it 8", PETSC_FALSE);
  SOLVE("-pc_type sor", PETSC_FALSE);
  SOLVE("-pc_type pbjacobi", PETSC_FALSE);
  SOLVE("-pc_type asm", PETSC_FALSE);
  SOLVE("-pc_type redundant", PETSC_FALSE);
  SOLVE("-pc_type bjacobi -sub_pc_type lu -sub_pc_factor_mat_solver_type petsc", PETSC_FALSE);
  SOLVE("-pc_type bjacobi -sub_pc_type cholesky", PETSC_FALSE);
  return PETSC_SUCCESS;
}

static PetscErrorCode NothingIsCopiedBack(void)
{
  PetscInt64 entries, halo;
  Kept k;
  PetscCall(CreateKept(&k));
  PetscCall(Refill(&k));
  PetscCall(Mark());
  BOTH (side) PetscCall(MatZeroEntries(k.A[side]));
  PetscCall(SetValues(&k, ADD_VALUES));
  BOTH (side) {
    PetscCall(Assemble(k.A[side]));
    PetscCall(MatScale(k.A[side], 2));
    PetscCall(MatShift(k.A[side], 1));
  }
  if (setting.ranks == 1) EXPECT_COUNT("bytes to host", ==, 0); /* else entries for other ranks pass through it */
  PetscCall(SameMultiply(k.A, MULT, NO_ADDEND));
  PetscCall(ExpectProtected(&k, PETSC_TRUE));

  PetscCall(CountEntries(k.A[HOST], &entries, &halo));
  PetscCall(Mark());
  PetscCall(SameEntries(k.A));
  EXPECT_COUNT("bytes to host", ==, entries * (PetscInt64)sizeof(PetscScalar));
  PetscCall(SameMultiply(k.A, MULT, NO_ADDEND));
  EXPECT_COUNT("matrix value uploads", ==, 0);

  PetscCall(UseOptions("-kept_mat_hipmat_keep_on_device 0"));
  PetscCall(MatSetOptionsPrefix(k.A[DEVICE], "kept_"));
  PetscCall(MatSetFromOptions(k.A[DEVICE]));
  PetscCall(SetValues(&k, INSERT_VALUES));
  PetscCall(ExpectProtected(&k, PETSC_FALSE));
  return DestroyPair(k.A);
}

typedef struct {
  const PetscScalar *from;
  PetscScalar value;
} Read;

static void *ReadEntry(void *read)
{
  ((Read *)read)->value = *((Read *)read)->from;
  return NULL;
}

static volatile sig_atomic_t passed_on;
static void CountSignal(PETSC_UNUSED int number) { passed_on++; }

/* As in a threaded BLAS, and in a program that has a handler of its own. */
static PetscErrorCode ThreadsAndOtherHandlers(void)
{
  enum { THREADS = 4, STRIDE = 400 };
  struct sigaction own = {.sa_handler = CountSignal}, before;
  const PetscScalar *expected;
  pthread_t thread[THREADS];
  Read read[THREADS];
  Kept k;
  PetscCall(CreateKept(&k));
  EXPECT(!sigaction(SIGSEGV, &own, &before));
  PetscCall(Refill(&k));

  passed_on = 0;
  for (int t = 0; t < THREADS; t++) {
    read[t].from = k.array[0] + (ptrdiff_t)t * STRIDE;
    EXPECT(!pthread_create(thread + t, NULL, ReadEntry, read + t));
  }
  PetscCall(MatSeqAIJGetArrayRead(k.A[HOST], &expected));
  for (int t = 0; t < THREADS; t++)
    EXPECT(!pthread_join(thread[t], NULL) && read[t].value == expected[read[t].from - k.array[0]]);
  PetscCall(MatSeqAIJRestoreArrayRead(k.A[HOST], &expected));

  EXPECT(!passed_on && !raise(SIGSEGV) && passed_on == 1);
  EXPECT(!sigaction(SIGSEGV, &before, NULL));
  return DestroyPair(k.A);
}

const Case kept_cases[] = {CASE(NothingIsCopiedBack, TYPES_ONLY),
                           CASE(HostUsesAreTrue, TYPES_ONLY | NO_IDLE_RANK),
                           CASE(NoEditIsLost, SELL_ONLY | NO_IDLE_RANK),
                           CASE(ReadersAreTrue, SELL_ONLY),
                           CASE(SolversAreTrue, TYPES_ONLY | NO_IDLE_RANK),
                           CASE(ThreadsAndOtherHandlers, SELL_ONLY | ONE_RANK),
                           {0}};
