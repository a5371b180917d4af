/* SLEPc orthogonalises a column by dots and an update, and does both again if much of it cancelled, as it nearly always
   does in Lanczos. The first dots tell whether it will, and the first update then takes the second dots as it goes. So
   a step reads the basis three times instead of four, and waits for the device twice. */
#include "petsc/slepc/projection.h"

#include "petsc/vec/vec.h"

static HmEarlyDots *EarlyDotsOf(BV bv) { return &((HmBasis *)bv->data)->early; }

static PetscBool IsColumn(BV bv, Vec y, PetscInt j)
{
  return (y == bv->cv[0] && j == bv->ci[0]) || (y == bv->cv[1] && j == bv->ci[1]) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscBool EndsWithItself(BV bv, Vec y)
{
  return !bv->matrix && !bv->issplit && bv->k > bv->l && IsColumn(bv, y, bv->k - 1) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscBool HasEarlyDots(BV bv, Vec y)
{
  const HmEarlyDots *early = EarlyDotsOf(bv);
  const HmWindow active = HmBasisActive(bv);
  if (!early->version || !EndsWithItself(bv, y)) return PETSC_FALSE;
  if (early->first != active.first || early->count != active.count) return PETSC_FALSE;
  return early->version == HmWindowVersion(active) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode LocalDots(BV bv, Vec y, PetscScalar dots[])
{
  HmOperands operands = {.operation = "BVDotVec"};
  PetscScalar *entries;
  hm_panel x;
  PetscFunctionBegin;
  if (HasEarlyDots(bv, y)) PetscFunctionReturn(PetscArraycpy(dots, EarlyDotsOf(bv)->dots, bv->k - bv->l));
  if (bv->matrix) PetscCall(BV_IPMatMult(bv, y));

  PetscCall(HmWindowAcquire(HmBasisActive(bv), HM_READ, &x));
  PetscCall(HmVecAcquire(&operands, bv->matrix ? bv->Bx : y, HM_READ, &entries));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_panel_dots(x, entries, dots), 2.0 * bv->n * x.columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* SLEPc's own test, from the dots of a column with the others and, last, with itself. */
static PetscBool WillBeRefined(BV bv, const PetscScalar dots[], PetscInt count)
{
  const PetscReal before = PetscRealPart(dots[count - 1]);
  PetscReal after = before;
  for (PetscInt j = 0; j + 1 < count; j++) after -= PetscRealPart(dots[j] * PetscConj(dots[j]));
  return after < bv->orthog_eta * bv->orthog_eta * before ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode DotVec(BV bv, Vec y, PetscScalar *given)
{
  const PetscInt count = bv->k - bv->l;
  PetscScalar *dots = given;
  PetscFunctionBegin;
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  if (!given) PetscCall(VecGetArray(bv->buffer, &dots));

  PetscCall(LocalDots(bv, y, dots));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, dots, (int)count, MPIU_SCALAR, MPIU_SUM, PetscObjectComm((PetscObject)bv)));
  EarlyDotsOf(bv)->wanted = EndsWithItself(bv, y) ? WillBeRefined(bv, dots, count) : PETSC_FALSE;

  if (!given) PetscCall(VecRestoreArray(bv->buffer, &dots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Combine(BV bv, const PetscScalar factors[], PetscScalar beta, Vec y)
{
  HmOperands operands = {.operation = "BVMultVec"};
  HmEarlyDots *early = EarlyDotsOf(bv);
  PetscScalar *entries;
  hm_panel x;
  PetscFunctionBegin;
  PetscCall(HmWindowAcquire(HmBasisActive(bv), HM_READ, &x));
  const bool takes_dots =
      early->wanted && beta == (PetscScalar)1 && IsColumn(bv, y, bv->k) && x.columns <= HM_MOST_FUSED_COLUMNS;
  early->wanted = PETSC_FALSE;
  early->version = 0;

  PetscCall(HmVecAcquire(&operands, y, beta == (PetscScalar)0 ? HM_WRITE : HM_READ_WRITE, &entries));
  const hm_status status = takes_dots ? hm_panel_combine_and_dots(x, factors, entries, early->dots)
                                      : hm_panel_combine(x, factors, &beta, entries);
  PetscCall(HmVecReleaseAfterKernel(&operands, status, (takes_dots ? 4.0 : 2.0) * bv->n * x.columns));
  if (!takes_dots) PetscFunctionReturn(PETSC_SUCCESS);

  const HmWindow with_y = HmBasisColumns(bv, bv->l, bv->k + 1);
  early->first = with_y.first;
  early->count = with_y.count;
  early->version = HmWindowVersion(with_y);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultVec(BV bv, PetscScalar alpha, PetscScalar beta, Vec y, PetscScalar *given)
{
  const PetscScalar *coefficients = given;
  const PetscInt count = bv->k - bv->l;
  PetscScalar *factors;
  PetscFunctionBegin;
  PetscCall(VecSetErrorIfLocked(y, 4));
  if (!count && beta == (PetscScalar)1) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMalloc1(count, &factors));
  if (!given) PetscCall(VecGetArrayRead(bv->buffer, &coefficients));
  for (PetscInt j = 0; j < count; j++) factors[j] = alpha * coefficients[j];
  if (!given) PetscCall(VecRestoreArrayRead(bv->buffer, &coefficients));

  const PetscErrorCode error = Combine(bv, factors, beta, y);
  PetscCall(PetscFree(factors));
  PetscFunctionReturn(error);
}

void HmBasisSetProjectionOps(BV bv)
{
  bv->ops->dotvec = DotVec;
  bv->ops->dotvec_local = LocalDots;
  bv->ops->multvec = MultVec;
}
