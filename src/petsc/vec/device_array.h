/* Users' own kernels reach a vector's device memory through these, which refuse a host vector. */
#pragma once

#include "petsc/compat/compat.h"

/* For VecHIPGetArray() and its kin. */
PetscErrorCode HmVecGetDeviceArray(Vec v, hm_access access, PetscScalar **array);
PetscErrorCode HmVecRestoreDeviceArray(Vec v, hm_access access, PetscScalar **array);
PetscErrorCode HmVecPlaceDeviceArray(Vec v, HmPlacement placement, const PetscScalar *array);
/* Gives a new vector an array, or NULL, that stays the user's. */
PetscErrorCode HmVecUseDeviceArray(Vec v, const PetscScalar *array);
