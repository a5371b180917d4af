#include "petsc/vec/device_array.h"

#include "petsc/runtime/runtime.h"
#include "petsc/vec/implementation.h"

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
  PetscCall(HmDeviceVectors()->get(v, access, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRestoreDeviceArray(Vec v, hm_access access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(CheckType(v));
  PetscCall(HmDeviceVectors()->restore(v, access, PETSC_FALSE, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecPlaceDeviceArray(Vec v, HmPlacement placement, const PetscScalar *array)
{
  PetscFunctionBegin;
  PetscCall(CheckType(v));
  PetscCall(HmDeviceVectors()->place(v, placement, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecUseDeviceArray(Vec v, const PetscScalar *array)
{
  PetscFunctionBegin;
  if (!array) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CheckType(v));
  PetscCall(HmDeviceVectors()->lend(v, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}
