/* The changes to PETSc's vectors, scatters and the solvers that depend on their arrays. Each is described at the head
   of its file. */
#pragma once

#include "petsc/compat/compat.h"

/* After the vector types are registered. */
PetscErrorCode HmVecRetypingRegister(void);
PetscErrorCode HmScatterRegister(void);
PetscErrorCode HmKeptArraysRegister(void);
PetscErrorCode HmSolvesRegister(void);
PetscErrorCode HmNestedSplitsRegister(void);
PetscErrorCode HmTypeNamesRegister(void);
PetscErrorCode HmBoundsRegister(void);
PetscErrorCode HmDMVecTypeRegister(void);
