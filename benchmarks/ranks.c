#include "ranks.h"

int CountRanks(void)
{
  int size = 1;
  (void)MPI_Comm_size(PETSC_COMM_WORLD, &size);
  return size;
}

PetscBool IsFirstRank(void)
{
  int rank = 0;
  (void)MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  return rank ? PETSC_FALSE : PETSC_TRUE;
}

/* Sends each rank the part of `all` between its bound and the next. */
static PetscErrorCode Scatter(const void *all, const PetscInt bounds[], MPI_Datatype type, void *mine, PetscInt count)
{
  const int ranks = IsFirstRank() ? CountRanks() : 0;
  PetscMPIInt *counts, *offsets;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc2(ranks, &counts, ranks, &offsets));
  for (int r = 0; r < ranks; r++) {
    PetscCall(PetscMPIIntCast(bounds[r], offsets + r));
    PetscCall(PetscMPIIntCast(bounds[r + 1] - bounds[r], counts + r));
  }
  PetscCallMPI(MPI_Scatterv(all, counts, offsets, type, mine, (PetscMPIInt)count, type, 0, PETSC_COMM_WORLD));
  PetscCall(PetscFree2(counts, offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillRows(const Csr *csr, PetscLayout rows, Mat A)
{
  const PetscInt n = rows->n;
  PetscInt *start, *bounds, *column;
  PetscScalar *value;
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(n + 1, &start, CountRanks() + 1, &bounds));
  for (int r = 0; IsFirstRank() && r <= CountRanks(); r++) bounds[r] = csr->start[rows->range[r]];

  PetscInt first;
  PetscCallMPI(MPI_Scatter(bounds, 1, MPIU_INT, &first, 1, MPIU_INT, 0, PETSC_COMM_WORLD));
  PetscCall(Scatter(IsFirstRank() ? csr->start + 1 : NULL, rows->range, MPIU_INT, start + 1, n));
  for (PetscInt i = 1; i <= n; i++) start[i] -= first;

  PetscCall(PetscMalloc2(start[n], &column, start[n], &value));
  PetscCall(Scatter(csr->column, bounds, MPIU_INT, column, start[n]));
  PetscCall(Scatter(csr->value, bounds, MPIU_SCALAR, value, start[n]));
  PetscCall(MatMPIAIJSetPreallocationCSR(A, start, column, value));
  PetscCall(PetscFree2(column, value));
  PetscCall(PetscFree2(start, bounds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ShareCsr(const Csr *csr, PetscInt block_size, Mat *A)
{
  PetscInt size[2] = {csr->rows, csr->columns};
  PetscLayout rows;
  PetscFunctionBeginUser;
  if (CountRanks() == 1) PetscFunctionReturn(WrapCsr(csr, A));

  PetscCallMPI(MPI_Bcast(size, 2, MPIU_INT, 0, PETSC_COMM_WORLD));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_WORLD, PETSC_DECIDE, size[0], block_size, &rows));
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, rows->n, PETSC_DECIDE, size[0], size[1]));
  PetscCall(MatSetBlockSize(*A, block_size));
  PetscCall(MatSetType(*A, MATMPIAIJ));
  PetscCall(FillRows(csr, rows, *A));
  PetscCall(PetscLayoutDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WaitUntilIdle(void)
{
  PetscInt64 used;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetCounter("peak device memory", &used));
  if (used) PetscCall(HipmatSynchronize());
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeOnAllRanks(Work work, void *context, double *seconds)
{
  PetscFunctionBeginUser;
  if (CountRanks() == 1) PetscFunctionReturn(TimeOnce(work, context, seconds));

  PetscCall(WaitUntilIdle());
  const double start = MPI_Wtime();
  PetscCall(work(context));
  PetscCall(WaitUntilIdle());
  *seconds = MPI_Wtime() - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SumCounter(const char name[], PetscInt64 *sum)
{
  PetscFunctionBeginUser;
  PetscCall(HipmatGetCounter(name, sum));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}
