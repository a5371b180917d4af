#include "petsc/hooks/mat_hooks.h"

PetscErrorCode HmMatHooksRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmHeldArraysRegister());
  PetscCall(HmMixedSumsRegister());
  PetscCall(HmKroneckerRegister());
  PetscCall(HmDenseOperandsRegister());
  PetscCall(HmConversionRegister());
  /* Its constructors may skip PETSc's, so it comes after the others that wrap them. */
  PetscCall(HmRetypingRegister());
  PetscCall(HmMatrixFreeRegister());

  PetscCall(HmSubclassRegister());
  PetscCall(HmSellConvertersRegister());
  PetscCall(HmShellVectorsRegister());
  PetscCall(HmOrderingRegister());
  PetscCall(HmGraphRegister());
  PetscCall(HmLevelMaijRegister());
  PetscCall(HmExactPCRegister());
  PetscCall(HmExactFunctionsRegister());
  PetscCall(HmSymbolsRegister());
  PetscCall(HmILUShiftRegister());
  PetscCall(HmJacobiErrorsRegister());
  PetscCall(HmMultigridCycleRegister());
  PetscCall(HmSmoothersRegister());
  PetscFunctionReturn(PETSC_SUCCESS);
}
