#include "lent.h"

/* The off-diagonal block is given by global columns. */
static PetscErrorCode CopyBlock(Mat block, const PetscInt *global, Order order, int b, Lent *arrays)
{
  const PetscInt copies = order == REPEATED ? 2 : 1, *start, *column;
  const PetscScalar *values;
  PetscInt rows, place = 0;
  PetscBool done;
  PetscCall(MatGetRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscCall(MatSeqAIJGetArrayRead(block, &values));
  PetscCall(PetscCalloc1(rows + 1, &arrays->start[b]));
  PetscCall(PetscMalloc1(copies * start[rows] + 1, &arrays->column[b]));
  PetscCall(PetscMalloc1(copies * start[rows] + 1, &arrays->value[b]));

  for (PetscInt i = 0; i < rows; arrays->start[b][++i] = place) {
    const PetscInt length = start[i + 1] - start[i];
    for (PetscInt k = 0; k < copies * length; k++, place++) {
      const PetscInt p = order == SORTED ? start[i] + k : start[i + 1] - 1 - k % length;
      arrays->column[b][place] = global ? global[column[p]] : column[p];
      arrays->value[b][place] = values[p] / (PetscReal)copies;
    }
  }
  PetscCall(MatSeqAIJRestoreArrayRead(block, &values));
  return MatRestoreRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done);
}

PetscErrorCode CreateOnLentArrays(Mat host, Order order, Lent *arrays, Mat *A)
{
  const PetscInt *ghost_columns = NULL;
  PetscInt m, n, M, N;
  Mat block[2];
  *arrays = (Lent){.start = {NULL}};
  PetscCall(GetBlocks(host, block, &ghost_columns));
  for (int b = 0; b < 2 && block[b]; b++) PetscCall(CopyBlock(block[b], b ? ghost_columns : NULL, order, b, arrays));

  PetscCall(MatGetLocalSize(host, &m, &n));
  PetscCall(MatGetSize(host, &M, &N));
  if (block[1])
    PetscCall(MatCreateMPIAIJWithSplitArrays(WORLD, m, n, M, N, arrays->start[0], arrays->column[0], arrays->value[0],
                                             arrays->start[1], arrays->column[1], arrays->value[1], A));
  else PetscCall(MatCreateSeqAIJWithArrays(WORLD, m, n, arrays->start[0], arrays->column[0], arrays->value[0], A));

  PetscCall(MatSetType(*A, TypeOf(DEVICE)));
  return setting.sell ? PETSC_SUCCESS : MatHIPSPARSESetFormat(*A, MAT_HIPSPARSE_ALL, setting.variant->format);
}

PetscErrorCode FreeLent(Lent *arrays)
{
  for (int b = 0; b < 2; b++) {
    PetscCall(PetscFree(arrays->start[b]));
    PetscCall(PetscFree(arrays->column[b]));
    PetscCall(PetscFree(arrays->value[b]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode CreateInOrder(Mat host, Order order, Mat *A)
{
  Lent arrays;
  Mat lent;
  PetscCall(CreateOnLentArrays(host, order, &arrays, &lent));
  PetscCall(MatDuplicate(lent, MAT_COPY_VALUES, A));
  PetscCall(MatDestroy(&lent));
  return FreeLent(&arrays);
}

PetscErrorCode HoldValues(Mat A, PetscScalar *values[2])
{
  Mat block[2];
  PetscCall(GetBlocks(A, block, NULL));
  for (int b = 0; b < 2 && block[b]; b++) PetscCall(MatSeqAIJGetArray(block[b], values + b));
  return PETSC_SUCCESS;
}

PetscErrorCode RestoreValues(Mat A, PetscScalar *values[2])
{
  Mat block[2];
  PetscCall(GetBlocks(A, block, NULL));
  for (int b = 0; b < 2 && block[b]; b++) PetscCall(MatSeqAIJRestoreArray(block[b], values + b));
  return PETSC_SUCCESS;
}

/* A value depends on its row and column, not on its place. */
static PetscErrorCode Write(Mat A, PetscScalar *const values[2], uint64_t seed)
{
  const PetscInt *ghost_columns = NULL, *start, *column;
  PetscInt rows;
  PetscBool done;
  Mat block[2];
  PetscCall(GetBlocks(A, block, &ghost_columns));
  for (int b = 0; b < 2 && block[b]; b++) {
    PetscCall(MatGetRowIJ(block[b], 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
    for (PetscInt i = 0; i < rows; i++)
      for (PetscInt p = start[i]; p < start[i + 1]; p++)
        values[b][p] = b ? Value(seed, i, ghost_columns[column[p]]) : Value(seed, i, column[p]) + 20 * (i == column[p]);
    PetscCall(MatRestoreRowIJ(block[b], 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode Overwrite(Pair A, PetscScalar *const values[2], uint64_t seed)
{
  PetscScalar *host[2] = {NULL, NULL};
  PetscCall(HoldValues(A[HOST], host));
  PetscCall(Write(A[HOST], host, seed));
  PetscCall(RestoreValues(A[HOST], host));
  return Write(A[DEVICE], values, seed);
}
