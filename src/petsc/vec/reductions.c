/* Dots and norms. The local forms also serve the split-phase calls, such as VecDotBegin(). */
#include "petsc/vec/vec_impl.h"
#include "vector/vector.h"

static PetscErrorCode LocalDots(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  PetscFunctionBegin;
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
  const double flops_per_entry = reduction == HM_SUM_OF_SQUARES ? 2 : reduction == HM_LARGEST_MAGNITUDE ? 0 : 1;
  PetscScalar *a;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_vector_reduce(x->map->n, reduction, a, result),
                                    flops_per_entry * x->map->n - 1));
  HmCount(HM_COUNT_VEC);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Joins `count` reals over the ranks. A rank whose device failed still takes part, and tells the others. */
static PetscErrorCode Join(Vec x, PetscErrorCode error, PetscInt count, PetscReal value[], MPI_Op op)
{
  PetscReal few[2 * HM_MAX_SUMS + 1], *all = few;
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)x), &ranks));
  if (ranks == 1) PetscFunctionReturn(error);
  if (count > 2 * HM_MAX_SUMS) PetscCall(PetscMalloc1(count + 1, &all));
  for (PetscInt i = 0; i < count; i++) all[i] = error ? 0 : value[i];
  all[count] = error ? 1 : 0;
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, all, (PetscMPIInt)count + 1, MPIU_REAL, op, PetscObjectComm((PetscObject)x)));
  if (!error && all[count] > 0) error = HmOtherRankFailed();
  PetscCall(PetscArraycpy(value, all, count));
  if (all != few) PetscCall(PetscFree(all));
  PetscFunctionReturn(error);
}

static PetscErrorCode Dots(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  return Join(x, LocalDots(x, count, y, conjugate, result), count * (HM_COMPLEX ? 2 : 1), (PetscReal *)result,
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
static PetscErrorCode Sum(Vec x, PetscScalar *sum) { return Reduce(x, HM_SUM, sum); } /* VecSum() joins the ranks */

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
  PetscScalar result;
  PetscFunctionBegin;
  PetscCall(Reduce(x,
                   type == NORM_INFINITY                    ? HM_LARGEST_MAGNITUDE
                   : type == NORM_1 || type == NORM_1_AND_2 ? HM_SUM_OF_MAGNITUDES
                                                            : HM_SUM_OF_SQUARES,
                   &result));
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
  PetscCall(Join(x, NormParts(x, type, norm), type == NORM_1_AND_2 ? 2 : 1, norm,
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
