/* The Vec type, and device access to any Vec. */
#pragma once

#include "petsc/runtime/counters.h"
#include "petsc/runtime/runtime.h"

PetscErrorCode HmVecRegister(void);
/* Ours, or one of PETSc's own that lives on our device. */
PetscBool HmVecOnDevice(Vec v);
/* Makes `part`, a device vector, stand for the entries of `whole` from `offset` on, until HmVecDetach(). */
PetscErrorCode HmVecAttach(Vec part, Vec whole, PetscInt offset);
PetscErrorCode HmVecDetach(Vec part);

/* The vectors of one device operation. Start from {.operation = "..."}. A host Vec is staged, and counted. */
enum { HM_MAX_OPERANDS = 34 };
typedef struct {
  const char *operation;
  int count;
  struct {
    Vec vec;
    hm_access access;
    PetscScalar *array;
    PetscBool staged;
  } open[HM_MAX_OPERANDS];
} HmOperands;

/* A vector may be opened more than once; open it for reading first. If this fails, all are abandoned. */
PetscErrorCode HmVecAcquire(HmOperands *operands, Vec v, hm_access access, PetscScalar **array);
/* Closes them all. What was written counts only if `error` is success; `error` is returned. */
PetscErrorCode HmVecRelease(HmOperands *operands, PetscErrorCode error);
/* HmVecRelease() for the status of a kernel, then HmOperationDone(). */
PetscErrorCode HmVecReleaseAfterKernel(HmOperands *operands, hm_status status, PetscLogDouble flops);

/* For VecHIPGetArray() and its kin. */
PetscErrorCode HmVecGetDeviceArray(Vec v, hm_access access, PetscScalar **array);
PetscErrorCode HmVecRestoreDeviceArray(Vec v, hm_access access, PetscScalar **array);
PetscErrorCode HmVecPlaceDeviceArray(Vec v, HmPlacement placement, const PetscScalar *array);
/* Gives a new vector an array, or NULL, that stays the user's. */
PetscErrorCode HmVecUseDeviceArray(Vec v, const PetscScalar *array);
