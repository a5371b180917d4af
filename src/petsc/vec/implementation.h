/* The one choice between our vectors and those of a PETSc that has our device. */
#pragma once

#include "petsc/compat/compat.h"

typedef struct {
  /* PETSc's types that our names then stand for, sequential and parallel; NULL where the vectors are ours. */
  VecType native_type[2];
  PetscBool (*on_device)(Vec v);
  /* The device's array. `failed` says that a write did not happen, or only in part. */
  PetscErrorCode (*get)(Vec v, hm_access access, PetscScalar **array);
  PetscErrorCode (*restore)(Vec v, hm_access access, PetscBool failed, PetscScalar **array);
  /* VecHIPPlaceArray() and its kin. */
  PetscErrorCode (*place)(Vec v, HmPlacement placement, const PetscScalar *array);
  /* Gives a new vector a device array that stays the caller's. */
  PetscErrorCode (*lend)(Vec v, const PetscScalar *array);
} HmVecImplementation;

const HmVecImplementation *HmDeviceVectors(void);

static inline PetscBool HmDeviceVectorsAreOurs(void)
{
  return HmDeviceVectors()->native_type[0] ? PETSC_FALSE : PETSC_TRUE;
}
/* Ours, or one of PETSc's own that lives on our device. */
static inline PetscBool HmVecOnDevice(Vec v) { return HmDeviceVectors()->on_device(v); }
