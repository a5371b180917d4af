#include "petsc/vec/implementation.h"

#include "petsc/vec/state.h"

static PetscErrorCode Get(Vec v, hm_access access, PetscScalar **array)
{
  return HmVecGetEntries(v, HM_ON_DEVICE, access, array);
}

static PetscErrorCode Restore(Vec v, hm_access access, PetscBool failed, PetscScalar **array)
{
  PetscFunctionBegin;
  if (array) *array = NULL;
  if (!(access & HM_WRITE)) PetscFunctionReturn(PETSC_SUCCESS);

  /* Some of PETSc's functions leave this to VecRestoreArray(), and a cached norm would outlive the write. */
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  if (failed) HmVecWriteFailed(v);
  else PetscCall(HmVecEntriesWritten(v, HM_ON_DEVICE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetDeviceArray(Vec v, const void *array)
{
  hm_buffer_set_array(&HmVecStateOf(v)->view.storage->buffer, HM_ON_DEVICE, (void *)array, false);
  return Restore(v, HM_WRITE, PETSC_FALSE, NULL);
}

static PetscErrorCode CheckDeviceArray(Vec v, const PetscScalar *array)
{
  PetscCheck(!v->map->n || hm_is_device_pointer(array), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The array is not in device memory");
  return PETSC_SUCCESS;
}

static PetscErrorCode Lend(Vec v, const PetscScalar *array)
{
  PetscFunctionBegin;
  PetscCall(CheckDeviceArray(v, array));
  PetscCall(SetDeviceArray(v, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replace(Vec v, HmStorage *storage, const PetscScalar *array)
{
  PetscFunctionBegin;
  if (storage->adopted != array) HmCall(hm_free_foreign(storage->adopted));
  storage->adopted = (void *)array;
  PetscCall(SetDeviceArray(v, array));
  HmCall(hm_buffer_free_unused(&storage->buffer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Place(Vec v, HmPlacement placement, const PetscScalar *array)
{
  HmVecState *state = HmVecStateOf(v);
  HmStorage *storage = state->view.storage;
  PetscScalar *current;
  PetscFunctionBegin;
  PetscCheck(!state->view.attached && !state->local_form, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A sub-vector, local vector or ghosted vector cannot be given another device array");
  PetscCheck(state->device_placed == (placement == HM_RESET_ARRAY), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Each VecHIPPlaceArray() needs one VecHIPResetArray() before the vector gets another device array");
  if (placement != HM_RESET_ARRAY) PetscCall(CheckDeviceArray(v, array));
  if (placement == HM_REPLACE_ARRAY) PetscFunctionReturn(Replace(v, storage, array));

  /* The array that is put aside takes the current entries with it. */
  PetscCall(Get(v, HM_READ, &current));
  state->device_placed = placement == HM_PLACE_ARRAY ? PETSC_TRUE : PETSC_FALSE;
  if (state->device_placed) state->unplaced_device = storage->buffer.device;
  PetscCall(SetDeviceArray(v, state->device_placed ? (const void *)array : state->unplaced_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool NativeOnDevice(Vec v)
{
  const char *type = ((PetscObject)v)->type_name;
  const bool named = type && strlen(type) > 3 && !strcmp(type + 3, HM_NATIVE_VEC_TYPE);
  return named && !HmIsBoundToCPU(v) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode NativeRestore(Vec v, hm_access access, PETSC_UNUSED PetscBool failed, PetscScalar **array)
{
  return HmNativeRestoreArray(v, access, array);
}

static PetscErrorCode NativeLend(Vec v, const PetscScalar *array)
{
  return HmNativePlaceArray(v, HM_PLACE_ARRAY, array);
}

const HmVecImplementation *HmDeviceVectors(void)
{
  static const HmVecImplementation ours = {{NULL, NULL}, HmVecIsOurs, Get, Restore, Place, Lend};
  static const HmVecImplementation native = {{"seq" HM_NATIVE_VEC_TYPE, "mpi" HM_NATIVE_VEC_TYPE},
                                             NativeOnDevice,
                                             HmNativeGetArray,
                                             NativeRestore,
                                             HmNativePlaceArray,
                                             NativeLend};
  return HM_NATIVE ? &native : &ours;
}
