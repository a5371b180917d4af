#include "petsc/vec/full_device.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/state.h"

PetscErrorCode HmVecsReserve(PetscInt count, const Vec vectors[], PetscBool *fit)
{
  PetscFunctionBegin;
  *fit = PETSC_TRUE;
  for (PetscInt i = 0; i < count && *fit; i++) {
    HmVecState *state = HmVecStateOf(vectors[i]);
    if (!state || state->view.storage->buffer.device) continue;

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

PetscErrorCode HmUnaryOnHost(hm_unary operation, Vec y)
{
  PetscScalar *array;
  PetscFunctionBegin;
  if (operation == HM_RECIPROCAL) PetscFunctionReturn(HmVecParent(y)->reciprocal(y));
  if (operation == HM_CONJUGATE) PetscFunctionReturn(HmVecParent(y)->conjugate(y));

  PetscCall(VecGetArray(y, &array));
  for (PetscInt i = 0; i < y->map->n; i++) {
    const PetscReal magnitude = PetscAbsScalar(array[i]);
    array[i] = operation == HM_MAGNITUDE ? magnitude : PetscSqrtReal(magnitude);
  }
  PetscCall(VecRestoreArray(y, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDotsOnHost(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[])
{
  const struct _VecOps *parent = HmVecParent(x);
  PetscFunctionBegin;
  for (PetscInt j = 0; j < count; j++) PetscCall((conjugate ? parent->dot_local : parent->tdot_local)(x, y[j], result + j));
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
