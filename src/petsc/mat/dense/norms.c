#include "petsc/mat/dense/norms.h"

/* A NaN wins, which it need not in MPI's maximum. */
static PetscErrorCode LargestOnAnyRank(MPI_Comm comm, PetscInt count, PetscReal values[])
{
  PetscReal(*pairs)[2];
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &pairs));
  for (PetscInt j = 0; j < count; j++) {
    pairs[j][1] = PetscIsNanReal(values[j]);
    pairs[j][0] = PetscIsNanReal(values[j]) ? 0 : values[j];
  }

  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, pairs, 2 * (int)count, MPIU_REAL, MPIU_MAX, comm));
  for (PetscInt j = 0; j < count; j++) values[j] = pairs[j][1] > 0 ? (PetscReal)NAN : pairs[j][0];
  PetscCall(PetscFree(pairs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReduceColumns(MPI_Comm comm, HmWindow window, hm_reduction reduction, PetscReal result[])
{
  hm_panel x;
  PetscFunctionBegin;
  PetscCall(HmWindowAcquire(window, HM_READ, &x));
  HmCall(hm_panel_reduce_columns(x, reduction, result));
  PetscCall(HmOperationDone((reduction == HM_SUM_OF_SQUARES ? 2.0 : 1.0) * window.rows * window.count));

  if (reduction == HM_LARGEST_MAGNITUDE) PetscCall(LargestOnAnyRank(comm, window.count, result));
  else PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, result, (int)window.count, MPIU_REAL, MPIU_SUM, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowColumnNorms(MPI_Comm comm, HmWindow window, NormType type, PetscReal norms[])
{
  PetscFunctionBegin;
  if (type == NORM_1) PetscFunctionReturn(ReduceColumns(comm, window, HM_SUM_OF_MAGNITUDES, norms));
  if (type == NORM_INFINITY) PetscFunctionReturn(ReduceColumns(comm, window, HM_LARGEST_MAGNITUDE, norms));

  PetscCall(ReduceColumns(comm, window, HM_SUM_OF_SQUARES, norms));
  for (PetscInt j = 0; j < window.count; j++) norms[j] = PetscSqrtReal(norms[j]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LargestRowSum(MPI_Comm comm, HmWindow window, PetscReal *norm)
{
  hm_panel x;
  PetscFunctionBegin;
  PetscCall(HmWindowAcquire(window, HM_READ, &x));
  HmCall(hm_panel_largest_row_sum(x, norm));
  PetscCall(HmOperationDone(1.0 * window.rows * window.count));
  PetscCall(LargestOnAnyRank(comm, 1, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowNorm(MPI_Comm comm, HmWindow window, NormType type, PetscReal *norm)
{
  PetscReal *sums;
  PetscFunctionBegin;
  if (type == NORM_INFINITY) PetscFunctionReturn(LargestRowSum(comm, window, norm));

  PetscCall(PetscCalloc1(window.count, &sums));
  const PetscErrorCode error =
      ReduceColumns(comm, window, type == NORM_1 ? HM_SUM_OF_MAGNITUDES : HM_SUM_OF_SQUARES, sums);

  *norm = 0;
  for (PetscInt j = 0; j < window.count; j++) {
    if (type != NORM_1) *norm += sums[j];
    else if (sums[j] > *norm || PetscIsNanReal(sums[j])) *norm = sums[j];
  }
  if (type != NORM_1) *norm = PetscSqrtReal(*norm);
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(error);
}
