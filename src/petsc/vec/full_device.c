#include "petsc/vec/full_device.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/state.h"

PetscErrorCode HmVecsReserve(PetscInt count, const Vec vectors[], PetscBool *fit)
{
  PetscFunctionBegin;
  *fit = PETSC_TRUE;
  for (PetscInt i = 0; i < count && *fit; i++) {
    HmVecState *state = HmVecStateOf(vectors[i]);
    if (state && state->bound_to_host) *fit = PETSC_FALSE;
    if (!state || !*fit || state->view.storage->buffer.device) continue;

    hm_buffer *buffer = &state->view.storage->buffer;
    PetscCall(HmUseDevice());
    const hm_status status = hm_buffer_reserve(buffer);
    if (status != HM_ERROR_DEVICE_MEMORY) {
      HmCall(status);
      continue;
    }
    HmFallback("a vector that does not fit on the device", buffer->bytes, "use more GPUs, or a smaller problem");
    *fit = PETSC_FALSE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCombineOnHost(Vec y, int terms, const PetscScalar factor[], const Vec x[])
{
  const PetscScalar *in[HM_MAX_TERMS];
  PetscScalar *out;
  PetscFunctionBegin;
  for (int j = 0; j < terms; j++) PetscCall(VecGetArrayRead(x[j], in + j));
  PetscCall(VecGetArray(y, &out));

  for (PetscInt i = 0; i < y->map->n; i++) {
    PetscScalar sum = 0;
    for (int j = 0; j < terms; j++) sum += factor[j] == (PetscScalar)1 ? in[j][i] : factor[j] * in[j][i];
    out[i] = sum;
  }

  PetscCall(VecRestoreArray(y, &out));
  for (int j = 0; j < terms; j++) PetscCall(VecRestoreArrayRead(x[j], in + j));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSetEntryOnHost(Vec y, PetscInt local_index, PetscScalar value)
{
  PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(VecGetArray(y, &array));
  array[local_index] = value;
  PetscCall(VecRestoreArray(y, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmShiftOnHost(Vec y, PetscScalar shift)
{
  PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(VecGetArray(y, &array));
  for (PetscInt i = 0; i < y->map->n; i++) array[i] += shift;
  PetscCall(VecRestoreArray(y, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBinaryOnHost(hm_binary operation, Vec w, Vec x, Vec y)
{
  const struct _VecOps *parent = HmVecParent(w);
  switch (operation) {
  case HM_TIMES: return parent->pointwisemult(w, x, y);
  case HM_LARGER: return parent->pointwisemax(w, x, y);
  case HM_SMALLER: return parent->pointwisemin(w, x, y);
  case HM_LARGER_MAGNITUDE: return parent->pointwisemaxabs(w, x, y);
  default: return parent->pointwisedivide(w, x, y);
  }
}

static PetscScalar Evaluate(hm_unary operation, PetscScalar a)
{
  const PetscReal real = PetscRealPart(a);
  switch (operation) {
  case HM_RECIPROCAL: return a == (PetscScalar)0 ? 0 : 1 / a;
  case HM_MAGNITUDE: return PetscAbsScalar(a);
  case HM_ROOT_OF_MAGNITUDE: return PetscSqrtReal(PetscAbsScalar(a));
  case HM_EXPONENTIAL: return PetscExpScalar(a);
  case HM_LOGARITHM: return PetscLogScalar(a);
  case HM_SIGN: return (PetscReal)((real > 0) - (real < 0));
  case HM_SIGN_OR_SIGNED_ZERO: return PetscCopysignReal((PetscReal)(real != 0), real);
  case HM_SIGN_BIT: return PetscCopysignReal(1, real);
  default: return PetscConj(a);
  }
}

PetscErrorCode HmUnaryOnHost(hm_unary operation, Vec x, Vec y)
{
  const PetscScalar *in;
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(VecGetArray(y, &out));
  for (PetscInt i = 0; i < y->map->n; i++) out[i] = Evaluate(operation, in[i]);
  PetscCall(VecRestoreArray(y, &out));
  PetscCall(VecRestoreArrayRead(x, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDotsOnHost(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  const struct _VecOps *parent = HmVecParent(x);
  PetscFunctionBegin;
  for (PetscInt j = 0; j < count; j++)
    PetscCall((conjugate ? parent->dot_local : parent->tdot_local)(x, y[j], result + j));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmReduceOnHost(Vec x, hm_reduction reduction, PetscScalar *result)
{
  const PetscScalar *array;
  PetscReal norm;
  PetscFunctionBegin;
  if (reduction == HM_SUM_OF_SQUARES) PetscFunctionReturn(HmDotsOnHost(x, 1, &x, PETSC_TRUE, result));
  if (reduction == HM_LARGEST_MAGNITUDE) {
    PetscCall(HmVecParent(x)->norm_local(x, NORM_INFINITY, &norm));
    *result = norm;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  *result = 0;
  PetscCall(VecGetArrayRead(x, &array));
  for (PetscInt i = 0; i < x->map->n; i++) *result += reduction == HM_SUM ? array[i] : PetscAbsScalar(array[i]);
  PetscCall(VecRestoreArrayRead(x, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}
