#include "model.h"

enum { STEPS = 12, PADDING = 3 };
typedef enum { PLAIN, PADDED, LENT, CONVERTED, ON_HOST, KINDS } Kind;

static PetscErrorCode CreateTwin(Kind kind, Mat model, PetscScalar **lent, Mat *A)
{
  PetscInt m, n, M, N;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(model, &m, &n));
  PetscCall(MatGetSize(model, &M, &N));
  PetscCall(MatCreate(WORLD, A));
  PetscCall(MatSetSizes(*A, m, n, M, N));
  PetscCall(MatSetType(*A, kind == CONVERTED || kind == ON_HOST ? MATDENSE : MATDENSEHIP));

  if (kind == PADDED) PetscCall(MatDenseSetLDA(*A, m + PADDING));
  if (kind == LENT) PetscCall(PetscCalloc1(m * N, lent));
  PetscCall(MatSeqDenseSetPreallocation(*A, *lent));
  PetscCall(MatMPIDenseSetPreallocation(*A, *lent));
  PetscCall(MatCopy(model, *A, SAME_NONZERO_PATTERN));
  if (kind == CONVERTED) PetscCall(MatConvert(*A, MATDENSEHIP, MAT_INPLACE_MATRIX, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOthers(Side *s, PetscInt local_rows, MatType sparse_type)
{
  PetscFunctionBeginUser;
  PetscCall(CreateSparse(sparse_type, local_rows, local_rows, s->rows, s->rows, &s->sparse));
  PetscCall(CreateSparse(MATAIJ, local_rows, local_rows, s->rows, s->rows, &s->host_sparse));
  PetscCall(MatConvert(s->host_sparse, MATBAIJ, MAT_INITIAL_MATRIX, &s->blocked));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatCreateVecs(s->mat[X + i], s->brief + i, s->tall + i));
    PetscCall(FillOnHost(s->tall[i], 1 + i));
    PetscCall(FillOnHost(s->brief[i], 3 + i));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSides(int sequence, Side side[2], PetscScalar *lent[MATRICES])
{
  static const PetscInt widths[] = {1, 3, 5, 18}, heights[] = {7, 40, 150};
  uint64_t seed = (uint64_t)sequence;
  const PetscInt columns = widths[random_below(&seed, LENGTH(widths))];
  const PetscInt rows = heights[random_below(&seed, LENGTH(heights))];
  const PetscInt m = LocalRows(rows, random_below(&seed, 2)), n = LocalRows(columns, random_below(&seed, 2));
  PetscFunctionBeginUser;
  BOTH(s) side[s] = (Side){.rows = rows, .columns = columns, .ours = s == OURS, .seed = seed};

  for (Role role = 0; role < MATRICES; role++) {
    Mat *model = side[HOST].mat + role;
    if (role == SMALL) PetscCall(MatCreateDense(WORLD, n, n, columns, columns, NULL, model));
    else if (role == SQUARE) PetscCall(MatCreateDense(WORLD, m, m, rows, rows, NULL, model));
    else PetscCall(MatCreateDense(WORLD, m, n, rows, columns, NULL, model));
    PetscCall(FillDense(*model, seed + role));

    /* Half are plain, so that many operations find all their operands on the device. Much of PETSc's own code takes
       no notice of padding in a square or small matrix. */
    Kind kind = random_below(&seed, 2) ? PLAIN : (Kind)random_below(&seed, KINDS);
    if (kind == PADDED && role >= SMALL) kind = PLAIN;
    PetscCall(CreateTwin(kind, *model, lent + role, side[OURS].mat + role));
  }

  PetscCall(CreateOthers(side + HOST, m, MATAIJ));
  PetscCall(CreateOthers(side + OURS, m, sequence % 3 ? MATSELLHIP : "aijhipsparse"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySide(Side *s)
{
  PetscFunctionBeginUser;
  for (Role role = 0; role < MATRICES; role++) PetscCall(MatDestroy(s->mat + role));
  for (int i = 0; i < 2; i++) {
    PetscCall(VecDestroy(s->tall + i));
    PetscCall(VecDestroy(s->brief + i));
  }
  PetscCall(MatDestroy(&s->sparse));
  PetscCall(MatDestroy(&s->host_sparse));
  PetscCall(MatDestroy(&s->blocked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A lent array must be true at all times, and is read without a word to the matrix. */
static PetscErrorCode CompareLent(Mat model, PetscScalar lent[])
{
  PetscInt m, n, M, N;
  Mat seen;
  PetscFunctionBeginUser;
  PetscCall(MatGetLocalSize(model, &m, &n));
  PetscCall(MatGetSize(model, &M, &N));
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, m, N, lent, &seen));
  PetscCall(ExpectSameDense(seen, model));
  PetscCall(MatDestroy(&seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(const Operation *operation, Side side[2], PetscScalar *lent[MATRICES])
{
  PetscFunctionBeginUser;
  BOTH(s) PetscCall(operation->run(side + s));

  PetscCall(ExpectClose(side[OURS].number, side[HOST].number, PetscAbsScalar(side[HOST].number)));
  if (side[HOST].made) PetscCall(ExpectSameDense(side[OURS].made, side[HOST].made));
  BOTH(s) PetscCall(MatDestroy(&side[s].made));
  for (Role role = 0; role < MATRICES; role++)
    if (lent[role]) PetscCall(CompareLent(side[HOST].mat[role], lent[role]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrices are compared only at the end, since that brings them to the host. */
static PetscErrorCode RunSequence(int sequence, PetscBool verbose)
{
  PetscScalar *lent[MATRICES] = {NULL};
  uint64_t seed = (uint64_t)sequence;
  PetscMPIInt ranks;
  Side side[2];
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(WORLD, &ranks));
  PetscCall(CreateSides(sequence, side, lent));
  BOTH(s) side[s].one_rank = ranks == 1;

  for (int step = 0; step < STEPS; step++) {
    /* Every other step is one of the first two, which leave matrices on the device alone. */
    const Operation *operation = operations + random_below(&seed, step % 2 ? operation_count : 2);
    if (operation->one_rank && ranks > 1) continue;
    if (verbose) PetscCall(PetscPrintf(WORLD, "sequence %d: %s\n", sequence, operation->name));
    PetscCall(Step(operation, side, lent));
  }

  for (Role role = 0; role < MATRICES; role++) PetscCall(ExpectSameDense(side[OURS].mat[role], side[HOST].mat[role]));
  for (int i = 0; i < 2; i++) {
    PetscCall(ExpectSameVec(side[OURS].tall[i], side[HOST].tall[i]));
    PetscCall(ExpectSameVec(side[OURS].brief[i], side[HOST].brief[i]));
  }
  BOTH(s) PetscCall(DestroySide(side + s));
  for (Role role = 0; role < MATRICES; role++) PetscCall(PetscFree(lent[role]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt first = 0, sequences = 50;
  PetscBool verbose = PETSC_FALSE;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_sequence", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-sequences", &sequences, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-verbose", &verbose, NULL));

  for (int sequence = (int)first; sequence < first + sequences; sequence++) {
    const PetscErrorCode error = RunSequence(sequence, verbose);
    Expect(!error, "repeat this with -first_sequence %d -sequences 1 -verbose", sequence);
  }
  PetscCall(PetscFinalize());
  return 0;
}
