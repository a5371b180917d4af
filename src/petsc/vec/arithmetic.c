/* A term whose factor is zero is left out wherever PETSc's host code leaves it out, so that an Inf or NaN spreads in
   the same way. */
#include "petsc/vec/arithmetic.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/operands.h"
#include "petsc/vec/state.h"

static PetscErrorCode Finish(HmOperands *operands, hm_status status, PetscLogDouble flops)
{
  HmCount(HM_COUNT_VEC);
  return HmVecReleaseAfterKernel(operands, status, flops);
}

static PetscErrorCode Set(Vec y, PetscScalar value)
{
  HmOperands operands = {.operation = "VecSet"};
  PetscScalar *out;
  PetscFunctionBegin;
  if (value == (PetscScalar)0 && HmVecMarkZero(y)) PetscFunctionReturn(PETSC_SUCCESS);
  HmUnlessRoom(HmVecParent(y)->set(y, value), 1, &y);
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));
  PetscCall(Finish(&operands, hm_vector_set(y->map->n, &value, out), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Combine(const char operation[], Vec y, int terms, const PetscScalar factor[], const Vec x[])
{
  HmOperands operands = {.operation = operation};
  PetscScalar *in[HM_MAX_TERMS], *out;
  int flops = terms - 1;
  PetscFunctionBegin;
  HmUnlessRoom(HmCombineOnHost(y, terms, factor, x), terms, x);
  HmUnlessRoom(HmCombineOnHost(y, terms, factor, x), 1, &y);

  for (int j = 0; j < terms; j++) {
    PetscCall(HmVecAcquire(&operands, x[j], HM_READ, in + j));
    flops += factor[j] != (PetscScalar)1 || j > 0;
  }
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));

  PetscCall(Finish(&operands, hm_vector_combine(y->map->n, terms, factor, (const PetscScalar *const *)in, out),
                   (PetscLogDouble)flops * y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Copy(Vec x, Vec y)
{
  return HmVecIsOurs(y) ? Combine("VecCopy", y, 1, (PetscScalar[]){1}, &x) : HmVecParent(x)->copy(x, y);
}

static PetscErrorCode Scale(Vec y, PetscScalar a)
{
  return a == (PetscScalar)0 ? Set(y, 0) : Combine("VecScale", y, 1, &a, &y);
}

static PetscErrorCode AXPY(Vec y, PetscScalar a, Vec x)
{
  return a == (PetscScalar)0 ? PETSC_SUCCESS : Combine("VecAXPY", y, 2, (PetscScalar[]){1, a}, (Vec[]){y, x});
}

static PetscErrorCode WAXPY(Vec w, PetscScalar a, Vec x, Vec y)
{
  return Combine("VecWAXPY", w, a == (PetscScalar)0 ? 1 : 2, (PetscScalar[]){1, a}, (Vec[]){y, x});
}

static PetscErrorCode AYPX(Vec y, PetscScalar b, Vec x)
{
  return Combine("VecAYPX", y, b == (PetscScalar)0 ? 1 : 2, (PetscScalar[]){1, b}, (Vec[]){x, y});
}

static PetscErrorCode AXPBY(Vec y, PetscScalar a, PetscScalar b, Vec x)
{
  if (a == (PetscScalar)0) return Scale(y, b);
  return Combine("VecAXPBY", y, b == (PetscScalar)0 ? 1 : 2, (PetscScalar[]){a, b}, (Vec[]){x, y});
}

static PetscErrorCode AXPBYPCZ(Vec z, PetscScalar a, PetscScalar b, PetscScalar c, Vec x, Vec y)
{
  const int terms = c == (PetscScalar)0 && a != (PetscScalar)1 ? 2 : 3;
  return Combine("VecAXPBYPCZ", z, terms, (PetscScalar[]){a, b, c}, (Vec[]){x, y, z});
}

static PetscErrorCode MAXPBY(Vec y, PetscInt count, const PetscScalar a[], PetscScalar b, Vec x[])
{
  PetscScalar factor[HM_MAX_TERMS] = {b};
  Vec vector[HM_MAX_TERMS] = {y};
  int terms = b != (PetscScalar)0;
  PetscFunctionBegin;
  for (PetscInt j = 0; j < count; j++) {
    factor[terms] = a[j];
    vector[terms++] = x[j];
    if (terms < HM_MAX_TERMS && j + 1 < count) continue;

    PetscCall(Combine("VecMAXPY", y, terms, factor, vector));
    factor[0] = 1;
    vector[0] = y;
    terms = 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MAXPY(Vec y, PetscInt count, const PetscScalar a[], Vec x[]) { return MAXPBY(y, count, a, 1, x); }

static PetscErrorCode Swap(Vec x, Vec y)
{
  HmOperands operands = {.operation = "VecSwap"};
  PetscScalar *a, *b;
  PetscFunctionBegin;
  HmUnlessRoom(HmVecParent(x)->swap(x, y), 2, (Vec[]){x, y});
  PetscCall(HmVecAcquire(&operands, x, HM_READ_WRITE, &a));
  PetscCall(HmVecAcquire(&operands, y, HM_READ_WRITE, &b));
  PetscCall(Finish(&operands, hm_vector_swap(x->map->n, a, b), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Shift(Vec y, PetscScalar shift)
{
  HmOperands operands = {.operation = "VecShift"};
  PetscScalar *out;
  PetscFunctionBegin;
  HmUnlessRoom(HmShiftOnHost(y, shift), 1, &y);
  PetscCall(HmVecAcquire(&operands, y, HM_READ_WRITE, &out));
  PetscCall(Finish(&operands, hm_vector_shift(y->map->n, &shift, out), y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Binary(hm_binary operation, Vec w, Vec x, Vec y)
{
  HmOperands operands = {.operation = "VecPointwise"};
  PetscScalar *a, *b, *out;
  PetscFunctionBegin;
  HmUnlessRoom(HmBinaryOnHost(operation, w, x, y), 3, (Vec[]){w, x, y});
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
  PetscCall(HmVecAcquire(&operands, y, HM_READ, &b));
  PetscCall(HmVecAcquire(&operands, w, HM_WRITE, &out));
  PetscCall(Finish(&operands, hm_vector_binary(w->map->n, operation, a, b, out), w->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Map(hm_unary operation, Vec x, Vec y)
{
  HmOperands operands = {.operation = "VecPointwise"};
  PetscScalar *in, *out;
  PetscFunctionBegin;
  HmUnlessRoom(HmUnaryOnHost(operation, x, y), 2, (Vec[]){x, y});
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));
  PetscCall(Finish(&operands, hm_vector_unary(y->map->n, operation, in, out), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Unary(hm_unary operation, Vec y) { return Map(operation, y, y); }

static PetscErrorCode Times(Vec w, Vec x, Vec y) { return Binary(HM_TIMES, w, x, y); }
static PetscErrorCode Over(Vec w, Vec x, Vec y)
{
  return Binary(HM_ZERO_OVER_ZERO_IS_ONE ? HM_OVER_OR_ONE : HM_OVER, w, x, y);
}
static PetscErrorCode Larger(Vec w, Vec x, Vec y) { return Binary(HM_LARGER, w, x, y); }
static PetscErrorCode Smaller(Vec w, Vec x, Vec y) { return Binary(HM_SMALLER, w, x, y); }
static PetscErrorCode LargerMagnitude(Vec w, Vec x, Vec y) { return Binary(HM_LARGER_MAGNITUDE, w, x, y); }
static PetscErrorCode Reciprocal(Vec y) { return Unary(HM_RECIPROCAL, y); }
static PetscErrorCode Magnitude(Vec y) { return Unary(HM_MAGNITUDE, y); }
static PetscErrorCode RootOfMagnitude(Vec y) { return Unary(HM_ROOT_OF_MAGNITUDE, y); }
static PetscErrorCode Conjugate(Vec y) { return HM_COMPLEX ? Unary(HM_CONJUGATE, y) : PETSC_SUCCESS; }
static PetscErrorCode Exponential(Vec y) { return Unary(HM_EXPONENTIAL, y); }
static PetscErrorCode Logarithm(Vec y) { return Unary(HM_LOGARITHM, y); }

#if HM_HAS_STANDARD_BASIS
static PetscErrorCode SetStandardBasis(Vec y, PetscInt index)
{
  HmOperands operands = {.operation = "VecSetStdBasis"};
  const PetscScalar one = 1;
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(Set(y, 0));
  if (index < y->map->rstart || index >= y->map->rend) PetscFunctionReturn(PETSC_SUCCESS);

  HmUnlessRoom(HmSetEntryOnHost(y, index - y->map->rstart, one), 1, &y);
  PetscCall(HmVecAcquire(&operands, y, HM_READ_WRITE, &out));
  PetscCall(Finish(&operands, hm_vector_set(1, &one, out + (index - y->map->rstart)), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

#if HM_HAS_POINTWISE_SIGN
static PetscErrorCode Sign(Vec y, Vec x, VecSignMode mode, PETSC_UNUSED PetscDeviceContext context)
{
  if (mode == VEC_SIGN_ZERO_TO_ZERO) return Map(HM_SIGN, x, y);
  return Map(mode == VEC_SIGN_ZERO_TO_SIGNED_ZERO ? HM_SIGN_OR_SIGNED_ZERO : HM_SIGN_BIT, x, y);
}
#endif

PetscErrorCode HmVecComposeArithmetic(PETSC_UNUSED Vec v, PETSC_UNUSED PetscBool ours)
{
  PetscFunctionBegin;
#if HM_HAS_POINTWISE_SIGN
  PetscCall(PetscObjectComposeFunction((PetscObject)v, VecAsyncFnName(PointwiseSign), ours ? Sign : NULL));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetArithmeticOps(struct _VecOps *ops)
{
  ops->set = Set;
  ops->copy = Copy;
  ops->scale = Scale;
  ops->axpy = AXPY;
  ops->aypx = AYPX;
  ops->axpby = AXPBY;
  ops->waxpy = WAXPY;
  ops->axpbypcz = AXPBYPCZ;
  ops->maxpy = MAXPY;
  HM_IF_MAXPBY(ops->maxpby = MAXPBY;)
  ops->swap = Swap;
  ops->shift = Shift;
  ops->pointwisemult = Times;
  ops->pointwisedivide = Over;
  ops->pointwisemax = Larger;
  ops->pointwisemin = Smaller;
  ops->pointwisemaxabs = LargerMagnitude;
  ops->reciprocal = Reciprocal;
  ops->abs = Magnitude;
  ops->sqrt = RootOfMagnitude;
  ops->conjugate = Conjugate;
  ops->exp = Exponential;
  ops->log = Logarithm;
#if HM_HAS_STANDARD_BASIS
  ops->setstdbasis = SetStandardBasis;
#endif
}
