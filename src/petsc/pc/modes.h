/* A near-null space on the device, and its way from and to the host's form, which is real and by columns. */
#pragma once

#include "petsc/runtime/runtime.h"

typedef struct {
  PetscInt rows, count;
  PetscScalar *values; /* by rows */
} HmModes;

/* The modes of `space`; without one, a constant for each unknown of a node. On failure too they must be destroyed. */
PetscErrorCode HmModesFromNullSpace(Mat A, MatNullSpace space, HmModes *modes);
PetscErrorCode HmModesFromHost(PetscInt rows, PetscInt count, const PetscReal host[], HmModes *modes);
PetscErrorCode HmModesToHost(const HmModes *modes, PetscReal host[]);
PetscErrorCode HmModesDestroy(HmModes *modes);
