/* Wrapping what PETSc has registered for its matrices. */
#pragma once

#include "petsc/compat/compat.h"

typedef PetscErrorCode (*HmMatMethod)(Mat);

/* Keeps the registered constructor in `original`, and puts `create` in its place. */
static inline PetscErrorCode HmWrapMat(MatType type, HmMatMethod create, HmMatMethod *original)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(MatList, type, original));
  PetscCall(MatRegister(type, create));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies a registry whose functions are told their name to `originals`, and puts `wrapper` in the place of each. */
static inline PetscErrorCode HmWrapAll(PetscFunctionList *registry, void (*wrapper)(void), PetscFunctionList *originals)
{
  const char **names;
  int count;
  PetscFunctionBegin;
  PetscCall(PetscFunctionListDuplicate(*registry, originals));
  PetscCall(PetscFunctionListGet(*originals, &names, &count));
  for (int i = 0; i < count; i++)
    if (names[i]) PetscCall(PetscFunctionListAdd(registry, names[i], wrapper));
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
