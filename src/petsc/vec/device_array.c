/* Users' own kernels reach a vector's device memory through these. */
#include "petsc/vec/vec_impl.h"

static PetscErrorCode CheckType(Vec v)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(v, VEC_CLASSID, 1);
  PetscCheck(HmVecOnDevice(v), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "This is a host vector, which has no device array: use -vec_type hip or VecSetType(v, VECHIP)");
  PetscCall(HmUseDevice());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecGetDeviceArray(Vec v, hm_access access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(CheckType(v));
  if (access & HM_WRITE) PetscCall(VecSetErrorIfLocked(v, 1));
  PetscCall(HM_NATIVE ? HmNativeGetArray(v, access, array) : HmVecEntries(v, HM_ON_DEVICE, access, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRestoreDeviceArray(Vec v, hm_access access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(CheckType(v));
  if (HM_NATIVE) PetscFunctionReturn(HmNativeRestoreArray(v, access, array));
  if (access & HM_WRITE) {
    PetscCall(HmVecWritten(v, HM_ON_DEVICE));
    PetscCall(PetscObjectStateIncrease((PetscObject)v));
  }
  if (array) *array = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecPlaceDeviceArray(Vec v, HmPlacement placement, const PetscScalar *array)
{
  HmVecState *state;
  PetscScalar *current;
  PetscFunctionBegin;
  PetscCall(CheckType(v));
  if (HM_NATIVE) PetscFunctionReturn(HmNativePlaceArray(v, placement, array));
  PetscCall(HmVecStateOf(v, &state));
  PetscCheck(!state->whole, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A sub-vector or local vector cannot be given another array");
  PetscCheck(state->placed == (placement == HM_RESET_ARRAY), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Each VecHIPPlaceArray() needs one VecHIPResetArray() before the vector gets another device array");
  PetscCheck(placement == HM_RESET_ARRAY || !v->map->n || hm_is_device_pointer(array), PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONG, "The array is not in device memory");
  /* The array that is put aside takes the current entries with it. */
  if (placement != HM_REPLACE_ARRAY) PetscCall(HmVecEntries(v, HM_ON_DEVICE, HM_READ, &current));
  if (placement == HM_PLACE_ARRAY) state->unplaced = state->device;
  if (placement == HM_REPLACE_ARRAY) {
    HmCall(hm_free(&state->pooled));
    if (state->adopted != array) HmCall(hm_free_foreign(state->adopted));
    state->adopted = (PetscScalar *)array;
  }
  state->device = placement == HM_RESET_ARRAY ? state->unplaced : (PetscScalar *)array;
  state->placed = placement == HM_PLACE_ARRAY ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(HmVecWritten(v, HM_ON_DEVICE));
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecUseDeviceArray(Vec v, const PetscScalar *array)
{
  HmVecState *state;
  PetscFunctionBegin;
  if (!array) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmVecPlaceDeviceArray(v, HM_NATIVE ? HM_PLACE_ARRAY : HM_REPLACE_ARRAY, array));
  if (HM_NATIVE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmVecStateOf(v, &state));
  state->adopted = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
