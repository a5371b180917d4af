/* Device pointers for any Vec: ours, PETSc's own device vectors, or a host vector by way of a copy. */
#pragma once

#include "device/arena.h"
#include "petsc/runtime/runtime.h"
#include "vector/vector.h"

/* The most that one kernel takes: its terms or sums, and one vector more. */
enum { HM_MAX_OPERANDS = ((int)HM_MAX_TERMS > (int)HM_MAX_SUMS ? HM_MAX_TERMS : HM_MAX_SUMS) + 1 };

/* The vectors of one device operation. Start from {.operation = "..."}. A host Vec is staged, and counted. */
typedef struct {
  const char *operation;
  int count;
  struct {
    Vec vec;
    hm_access access;
    PetscScalar *array;
    PetscBool staged;
  } acquired[HM_MAX_OPERANDS];
  hm_arena staging;
} HmOperands;

/* A vector may be acquired more than once; acquire it for reading first. If this fails, all are released. */
PetscErrorCode HmVecAcquire(HmOperands *operands, Vec v, hm_access access, PetscScalar **array);
/* Releases them all. What was written counts only if `error` is success; the first error is returned. */
PetscErrorCode HmVecRelease(HmOperands *operands, PetscErrorCode error);
/* HmVecRelease() for the status of a kernel, then HmOperationDone(). */
PetscErrorCode HmVecReleaseAfterKernel(HmOperands *operands, hm_status status, PetscLogDouble flops);
