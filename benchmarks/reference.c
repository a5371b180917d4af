#include "reference.h"

#include "host/workers.h"
#include "random.h"

static PetscReal Size(PetscScalar z) { return PetscAbsReal(PetscRealPart(z)) + PetscAbsReal(PetscImaginaryPart(z)); }

/* The parts of x are at most 1, so the row's values bound the terms. */
static void FindTolerances(void *context, int64_t begin, int64_t end)
{
  const Reference *r = context;
  for (int64_t i = begin; i < end; i++) {
    PetscReal sum = 0;
    for (hm_index k = r->csr->start[i]; k < r->csr->start[i + 1]; k++) sum += Size(r->csr->value[k]);
    r->tolerance[i] = 2 * PETSC_MACHINE_EPSILON * (PetscReal)(csr_length(r->csr, i) + 4) * sum;
  }
}

PetscErrorCode ReferenceCreate(const Csr *csr, uint64_t seed, Reference *r)
{
  Mat A;
  Vec x, y;
  PetscFunctionBeginUser;
  r->csr = csr;
  PetscCall(PetscCalloc3(csr->columns, &r->x, csr->rows, &r->y, csr->rows, &r->tolerance));
  random_fill(~seed, r->x, csr->columns);
  hm_share_range(csr->rows, csr_entries(csr), FindTolerances, r);
  PetscCall(WrapCsr(csr, &A));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, csr->columns, r->x, &x));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, csr->rows, r->y, &y));
  r->seconds = INFINITY;
  for (int run = 0; run < 2; run++) {
    const double start = MPI_Wtime();
    PetscCall(MatMult(A, x, y));
    r->seconds = fmin(r->seconds, MPI_Wtime() - start);
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReferenceDestroy(Reference *r) { return PetscFree3(r->x, r->y, r->tolerance); }

void ReferenceCheck(const Reference *r, const PetscScalar result[], PetscReal times, const char what[], Row *row)
{
  for (PetscInt i = 0; i < r->csr->rows && row->verdict != WRONG; i++) {
    const PetscScalar expected = times * r->y[i];
    const PetscReal error = Size(result[i] - expected);
    if (isfinite(error) && error <= times * r->tolerance[i]) continue;
    row->verdict = WRONG;
    (void)snprintf(row->note, sizeof row->note, "row %" PetscInt_FMT " of %s is off by %g from host aij's %g", i, what,
                   (double)error, (double)PetscRealPart(expected));
  }
}

PetscErrorCode ReferenceCheckVector(const Reference *r, Vec result, PetscReal times, const char what[], Row *row)
{
  const PetscScalar *values;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(result, &values));
  ReferenceCheck(r, values, times, what, row);
  PetscCall(VecRestoreArrayRead(result, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckClose(Vec result, Vec expected, Row *row)
{
  const PetscScalar *got, *wanted;
  PetscReal largest;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecNorm(expected, NORM_INFINITY, &largest));
  PetscCall(VecGetLocalSize(expected, &n));
  PetscCall(VecGetArrayRead(result, &got));
  PetscCall(VecGetArrayRead(expected, &wanted));
  for (PetscInt i = 0; i < n && row->verdict != WRONG; i++) {
    if (isfinite(largest) && Size(got[i] - wanted[i]) <= PETSC_SQRT_MACHINE_EPSILON * largest) continue;
    row->verdict = WRONG;
    (void)snprintf(row->note, sizeof row->note, "entry %" PetscInt_FMT " is off by %g from the host's %g", i,
                   (double)Size(got[i] - wanted[i]), (double)PetscRealPart(wanted[i]));
  }
  PetscCall(VecRestoreArrayRead(expected, &wanted));
  PetscCall(VecRestoreArrayRead(result, &got));
  PetscFunctionReturn(PETSC_SUCCESS);
}
