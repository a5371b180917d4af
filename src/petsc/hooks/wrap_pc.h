/* Some of PETSc's preconditioners would take every vector through the host. Their constructors are wrapped, and
   they behave as before unless the operator is one of our matrices. */
#pragma once

#include "petsc/mat/names.h"
#include "petsc/vec/vec.h"

#include <petsc/private/pcimpl.h>
#include <petscksp.h>

typedef struct {
  PetscErrorCode (*create)(PC), (*setup)(PC);
} HmParentPC;

/* Keeps the registered constructor in `parent`, and puts `create` in its place. */
static inline PetscErrorCode HmWrapPC(PCType type, PetscErrorCode (*create)(PC), HmParentPC *parent)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(PetscFunctionListFind(PCList, type, &parent->create));
  PetscCall(PCRegister(type, create));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline PetscErrorCode HmCreateWrappedPC(PC pc, PetscErrorCode (*setup)(PC), HmParentPC *parent)
{
  PetscFunctionBegin;
  PetscCall(parent->create(pc));
  parent->setup = pc->ops->setup;
  pc->ops->setup = setup;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMultigridRegister(void);
PetscErrorCode HmGamgRegister(void);
PetscErrorCode HmGamgNativeRegister(void);
PetscErrorCode HmGamgExportRegister(void);
PetscErrorCode HmJacobiRegister(void);
PetscErrorCode HmPointBlockRegister(void);
PetscErrorCode HmBlockJacobiRegister(void);
PetscErrorCode HmBlockJacobiErrorsRegister(void);
PetscErrorCode HmGasmRegister(void);
