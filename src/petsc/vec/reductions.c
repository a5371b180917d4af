#include "petsc/vec/reductions.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/operands.h"

static PetscErrorCode LocalDots(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  PetscFunctionBegin;
  HmUnlessRoom(HmDotsOnHost(x, count, y, conjugate, result), 1, &x);
  HmUnlessRoom(HmDotsOnHost(x, count, y, conjugate, result), count, y);

  for (PetscInt first = 0; first < count; first += HM_MAX_SUMS) {
    const int batch = (int)PetscMin(count - first, HM_MAX_SUMS);
    HmOperands operands = {.operation = "VecDot"};
    PetscScalar *a, *b[HM_MAX_SUMS];
    PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
    for (int j = 0; j < batch; j++) PetscCall(HmVecAcquire(&operands, y[first + j], HM_READ, b + j));
    const hm_status status =
        hm_vector_dots(x->map->n, a, batch, (const PetscScalar *const *)b, conjugate, result + first);
    PetscCall(HmVecReleaseAfterKernel(&operands, status, batch * (2.0 * x->map->n - 1)));
  }
  HmCount(HM_COUNT_VEC);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reduce(Vec x, hm_reduction reduction, PetscScalar *result)
{
  HmOperands operands = {.operation = "VecNorm"};
  static const double flops_per_entry[] = {
      [HM_SUM] = 1, [HM_SUM_OF_MAGNITUDES] = 1, [HM_SUM_OF_SQUARES] = 2, [HM_LARGEST_MAGNITUDE] = 0};
  PetscScalar *a;
  PetscFunctionBegin;
  HmUnlessRoom(HmReduceOnHost(x, reduction, result), 1, &x);
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_vector_reduce(x->map->n, reduction, a, result),
                                    flops_per_entry[reduction] * x->map->n - 1));
  HmCount(HM_COUNT_VEC);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Long lists go in pieces, since an allocation could fail on one rank too. */
PetscErrorCode HmVecJoin(Vec x, PetscErrorCode error, PetscInt count, PetscReal value[], MPI_Op op)
{
  enum { PIECE = 512 };
  MPI_Comm comm = PetscObjectComm((PetscObject)x);
  PetscFunctionBegin;
  if (x->map->size == 1) PetscFunctionReturn(error);

  for (PetscInt first = 0; first < count; first += PIECE) {
    const int length = (int)PetscMin(count - first, PIECE);
    PetscReal piece[PIECE + 1];
    for (int i = 0; i < length; i++) piece[i] = error ? 0 : value[first + i];
    piece[length] = error ? 1 : 0;

    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, piece, length + 1, MPIU_REAL, op, comm));
    if (!error && piece[length] > 0) error = HmOtherRankFailed();
    for (int i = 0; i < length; i++) value[first + i] = piece[i];
  }
  PetscFunctionReturn(error);
}

static PetscErrorCode Dots(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  return HmVecJoin(x, LocalDots(x, count, y, conjugate, result), count * (HM_COMPLEX ? 2 : 1), (PetscReal *)result,
                   MPIU_SUM);
}

static PetscErrorCode MDotLocal(Vec x, PetscInt count, const Vec y[], PetscScalar r[])
{
  return LocalDots(x, count, y, PETSC_TRUE, r);
}

static PetscErrorCode MTDotLocal(Vec x, PetscInt count, const Vec y[], PetscScalar r[])
{
  return LocalDots(x, count, y, PETSC_FALSE, r);
}

static PetscErrorCode DotLocal(Vec x, Vec y, PetscScalar *r) { return MDotLocal(x, 1, &y, r); }
static PetscErrorCode TDotLocal(Vec x, Vec y, PetscScalar *r) { return MTDotLocal(x, 1, &y, r); }

static PetscErrorCode MDot(Vec x, PetscInt count, const Vec y[], PetscScalar r[])
{
  return Dots(x, count, y, PETSC_TRUE, r);
}

static PetscErrorCode MTDot(Vec x, PetscInt count, const Vec y[], PetscScalar r[])
{
  return Dots(x, count, y, PETSC_FALSE, r);
}

static PetscErrorCode Dot(Vec x, Vec y, PetscScalar *r) { return MDot(x, 1, &y, r); }
static PetscErrorCode TDot(Vec x, Vec y, PetscScalar *r) { return MTDot(x, 1, &y, r); }

/* VecSum() joins the ranks itself, and would wait for one that had failed. */
static PetscErrorCode Sum(Vec x, PetscScalar *sum)
{
  const PetscErrorCode error = Reduce(x, HM_SUM, sum);
  return x->map->size == 1 ? error : HmShareError(PetscObjectComm((PetscObject)x), error);
}

static PetscErrorCode DotNorm2(Vec s, Vec t, PetscScalar *dot, PetscScalar *norm_squared)
{
  PetscScalar result[2];
  PetscFunctionBegin;
  PetscCall(MDot(t, 2, (Vec[]){s, t}, result));
  *dot = PetscConj(result[0]);
  *norm_squared = result[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As VecNorm() orders them, but with the 2-norm still squared. */
static PetscErrorCode NormParts(Vec x, NormType type, PetscReal part[])
{
  hm_reduction first = HM_SUM_OF_SQUARES;
  PetscScalar result;
  PetscFunctionBegin;
  if (type == NORM_INFINITY) first = HM_LARGEST_MAGNITUDE;
  if (type == NORM_1 || type == NORM_1_AND_2) first = HM_SUM_OF_MAGNITUDES;
  PetscCall(Reduce(x, first, &result));
  part[0] = PetscRealPart(result);
  if (type != NORM_1_AND_2) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(Reduce(x, HM_SUM_OF_SQUARES, &result));
  part[1] = PetscRealPart(result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void TakeRoot(NormType type, PetscReal norm[])
{
  if (type != NORM_1 && type != NORM_INFINITY) norm[type == NORM_1_AND_2] = PetscSqrtReal(norm[type == NORM_1_AND_2]);
}

static PetscErrorCode NormLocal(Vec x, NormType type, PetscReal norm[])
{
  PetscFunctionBegin;
  PetscCall(NormParts(x, type, norm));
  TakeRoot(type, norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Norm(Vec x, NormType type, PetscReal norm[])
{
  PetscFunctionBegin;
  PetscCall(HmVecJoin(x, NormParts(x, type, norm), type == NORM_1_AND_2 ? 2 : 1, norm,
                      type == NORM_INFINITY ? MPIU_MAX : MPIU_SUM));
  TakeRoot(type, norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetReductionOps(struct _VecOps *ops)
{
  ops->dot = Dot;
  ops->tdot = TDot;
  ops->mdot = MDot;
  ops->mtdot = MTDot;
  ops->norm = Norm;
  ops->dot_local = DotLocal;
  ops->tdot_local = TDotLocal;
  ops->mdot_local = MDotLocal;
  ops->mtdot_local = MTDotLocal;
  ops->norm_local = NormLocal;
  ops->dotnorm2 = DotNorm2;
  ops->sum = Sum;
}
