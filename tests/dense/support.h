/* What the tests of densehip and of SLEPc's bases share. */
#pragma once

#include "petsc_test.h"

#define WORLD PETSC_COMM_WORLD
enum { HOST, OURS };
#define BOTH(side) for (int side = HOST; (side) <= OURS; (side)++)

static inline PetscInt64 BytesMoved(void) { return Counter("bytes to device") + Counter("bytes to host"); }

static inline PetscErrorCode Assemble(Mat A)
{
  PetscFunctionBeginUser;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries depend on the seed and the global indices only. */
static inline PetscErrorCode FillDense(Mat A, uint64_t seed)
{
  PetscInt first, end, rows, columns, stride;
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatDenseGetLDA(A, &stride));
  PetscCall(MatDenseGetArrayWrite(A, &array));
  for (PetscInt e = 0; e < rows * columns; e++) {
    const PetscScalar value = SmallScalar(&seed);
    if (e % rows >= first && e % rows < end) array[e % rows - first + e / rows * stride] = value;
  }
  PetscCall(MatDenseRestoreArrayWrite(A, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A few entries in each row, at places that no rank's share contains. Square ones have a dominant diagonal. */
static inline PetscErrorCode CreateSparse(MatType type, PetscInt local_rows, PetscInt local_columns, PetscInt rows,
                                          PetscInt columns, Mat *A)
{
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(WORLD, A));
  PetscCall(MatSetSizes(*A, local_rows, local_columns, rows, columns));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSetUp(*A));

  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    uint64_t seed = (uint64_t)i;
    for (int e = 0; e < 3; e++) {
      const PetscInt j = random_below(&seed, (int)columns);
      PetscCall(MatSetValue(*A, i, j, SmallScalar(&seed) / 8, ADD_VALUES));
    }
    if (rows == columns) PetscCall(MatSetValue(*A, i, i, 2, ADD_VALUES));
  }
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline PetscErrorCode ExpectClose(PetscScalar got, PetscScalar expected, PetscReal size)
{
  Expect(PetscAbsScalar(got - expected) <= 1e-10 * (1 + size), "got %.15g, not %.15g", (double)PetscRealPart(got),
         (double)PetscRealPart(expected));
  return PETSC_SUCCESS;
}

/* Reads both on the host. */
static inline PetscErrorCode ExpectSameDense(Mat got, Mat expected)
{
  PetscInt rows[2], columns[2], stride[2];
  const Mat A[2] = {expected, got};
  const PetscScalar *array[2];
  PetscReal size = 0;
  PetscFunctionBeginUser;
  BOTH(side)
  {
    PetscCall(MatGetLocalSize(A[side], rows + side, NULL));
    PetscCall(MatGetSize(A[side], NULL, columns + side));
    PetscCall(MatDenseGetLDA(A[side], stride + side));
    PetscCall(MatDenseGetArrayRead(A[side], array + side));
  }
  Expect(rows[HOST] == rows[OURS] && columns[HOST] == columns[OURS], "the shapes differ");

  for (PetscInt e = 0; e < rows[HOST] * columns[HOST]; e++)
    size = PetscMax(size, PetscAbsScalar(array[HOST][e % rows[HOST] + e / rows[HOST] * stride[HOST]]));
  for (PetscInt e = 0; e < rows[HOST] * columns[HOST]; e++) {
    const PetscInt i = e % rows[HOST], j = e / rows[HOST];
    PetscCall(ExpectClose(array[OURS][i + j * stride[OURS]], array[HOST][i + j * stride[HOST]], size));
  }
  BOTH(side) PetscCall(MatDenseRestoreArrayRead(A[side], array + side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline PetscErrorCode ExpectSameVec(Vec got, Vec expected)
{
  PetscReal size;
  PetscFunctionBeginUser;
  PetscCall(VecNorm(expected, NORM_INFINITY, &size));
  PetscCall(ExpectSameEntries("vector", got, expected, 1e-10 * (1 + size)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rows for this rank. In every other layout the first rank has none. */
static inline PetscInt LocalRows(PetscInt rows, int layout)
{
  PetscMPIInt rank, ranks;
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  const int idle = ranks > 1 && layout % 2;
  return rank < idle ? 0 : (rows + rank - idle) / (ranks - idle);
}
