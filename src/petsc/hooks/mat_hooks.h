/* The changes that the Mat types need in PETSc's own classes. Each is described at the head of its file. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmRetypingRegister(void);
PetscErrorCode HmMatrixFreeRegister(void);
PetscErrorCode HmHeldArraysRegister(void);
PetscErrorCode HmConversionRegister(void);
PetscErrorCode HmLevelMaijRegister(void);
PetscErrorCode HmMixedSumsRegister(void);
PetscErrorCode HmDenseOperandsRegister(void);
PetscErrorCode HmSubclassRegister(void);
PetscErrorCode HmSellConvertersRegister(void);
PetscErrorCode HmShellVectorsRegister(void);
PetscErrorCode HmOrderingRegister(void);
PetscErrorCode HmKroneckerRegister(void);
PetscErrorCode HmGraphRegister(void);
PetscErrorCode HmExactPCRegister(void);
PetscErrorCode HmExactFunctionsRegister(void);
PetscErrorCode HmSymbolsRegister(void);
PetscErrorCode HmMultigridCycleRegister(void);
PetscErrorCode HmSmoothersRegister(void);
PetscErrorCode HmJacobiErrorsRegister(void);
PetscErrorCode HmILUShiftRegister(void);

/* All of them, after the types themselves. */
PetscErrorCode HmMatHooksRegister(void);
