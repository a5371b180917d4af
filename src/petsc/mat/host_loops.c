/* Loops over the host's CSR that a multigrid set-up waits for, shared among the host threads. */
#include "host/workers.h"
#include "petsc/mat/mat_impl.h"

typedef struct {
  hm_pattern a;
  const PetscScalar *values;
  PetscScalar *diagonal;
} Diagonal;

static void ReadDiagonal(void *context, int64_t begin, int64_t end)
{
  const Diagonal d = *(Diagonal *)context;
  for (int64_t i = begin; i < end; i++) {
    hm_index p = d.a.start[i];
    while (p < d.a.start[i + 1] && d.a.column[p] != i) p++;
    d.diagonal[i] = p < d.a.start[i + 1] ? d.values[p] : 0;
  }
}

PetscErrorCode HmUploadDiagonal(Mat block, PetscScalar *device)
{
  Diagonal d;
  PetscFunctionBegin;
  PetscCall(HmHostPattern(block, &d.a));
  PetscCall(MatSeqAIJGetArrayRead(block, &d.values));
  PetscCheck(d.values || !hm_entries(&d.a), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "hipmat: the matrix has a structure but no values");
  hm_status status = HM_HOST_NEW(d.a.rows, &d.diagonal);
  if (status == HM_OK) hm_share_range(d.a.rows, hm_entries(&d.a), ReadDiagonal, &d);
  PetscCall(MatSeqAIJRestoreArrayRead(block, &d.values));
  if (status == HM_OK) status = hm_upload(device, d.diagonal, (size_t)d.a.rows * sizeof *device);
  free(d.diagonal);
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One block of y += factor x. Without values, it only looks for an entry of x that y lacks. */
typedef struct {
  hm_pattern x, y;
  const PetscInt *x_columns, *y_columns; /* the global numbers of an off-diagonal block's columns */
  const PetscScalar *x_values;
  PetscScalar *y_values, factor;
  int lacking;
} Sum;

static void AddRows(void *context, int64_t begin, int64_t end)
{
  Sum *s = context;
  for (int64_t i = begin; i < end; i++) {
    const hm_index y_end = s->y.start[i + 1];
    for (hm_index p = s->x.start[i], q = s->y.start[i]; p < s->x.start[i + 1]; p++) {
      const PetscInt column = s->x_columns ? s->x_columns[s->x.column[p]] : s->x.column[p];
      while (q < y_end && (s->y_columns ? s->y_columns[s->y.column[q]] : s->y.column[q]) != column) q++;
      if (q == y_end) {
        __atomic_store_n(&s->lacking, 1, __ATOMIC_RELAXED);
        return;
      }
      /* An infinite complex number does not survive being multiplied by one. */
      if (s->y_values) s->y_values[q] += s->factor == (PetscScalar)1 ? s->x_values[p] : s->factor * s->x_values[p];
    }
  }
}

PetscErrorCode HmMatAddSubset(Mat Y, PetscScalar factor, Mat X, PetscBool *added)
{
  Sum sum[2] = {{.factor = factor}, {.factor = factor}};
  Mat x[2], y[2];
  PetscFunctionBegin;
  PetscCall(HmMatNotice(X, x, &sum[HM_OFF_DIAGONAL].x_columns));
  PetscCall(HmMatNotice(Y, y, &sum[HM_OFF_DIAGONAL].y_columns));
  int lacking = X->structure_only || Y->structure_only || HmMatIsParallel(X) != HmMatIsParallel(Y);
  for (int b = 0; b < 2 && y[b] && !lacking; b++) {
    PetscCall(HmHostPattern(x[b], &sum[b].x));
    PetscCall(HmHostPattern(y[b], &sum[b].y));
    hm_share_range(y[b]->rmap->n, hm_entries(&sum[b].y), AddRows, sum + b);
    lacking = sum[b].lacking;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &lacking, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)Y)));
  *added = lacking ? PETSC_FALSE : PETSC_TRUE;
  if (lacking) PetscFunctionReturn(PETSC_SUCCESS);
  for (int b = 0; b < 2 && y[b]; b++) {
    PetscCall(MatSeqAIJGetArrayRead(x[b], &sum[b].x_values));
    PetscCall(MatSeqAIJGetArray(y[b], &sum[b].y_values));
    hm_share_range(y[b]->rmap->n, hm_entries(&sum[b].y), AddRows, sum + b);
    PetscCall(MatSeqAIJRestoreArray(y[b], &sum[b].y_values));
    PetscCall(MatSeqAIJRestoreArrayRead(x[b], &sum[b].x_values));
    PetscCall(PetscLogFlops((factor == (PetscScalar)1 ? 1.0 : 2.0) * hm_entries(&sum[b].x)));
  }
  PetscCall(MatAssemblyBegin(Y, MAT_FINAL_ASSEMBLY)); /* as PETSc's does, which also forgets a known symmetry */
  PetscCall(MatAssemblyEnd(Y, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}
