/* Replaces: PETSc's own calls of PetscObjectReference() (redirect.c), to make a level AIJ for MAIJ and parallel KAIJ.
   Why: they take any matrix for AIJ, and this is their only call with the matrix before they read its data.
   Without it: MatCreateMAIJ() and MatCreateKAIJ() crash on one of GAMG's levels. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/redirect.h"
#include "petsc/pc/level_host.h"
#include "petsc/runtime/stack.h"

static bool ReadsAIJData(const char function[])
{
  return !strcmp(function, "MatCreateMAIJ") || !strcmp(function, "MatCreateKAIJ") || !strcmp(function, "MatKAIJSetAIJ");
}

static PetscErrorCode Reference(PetscObject object)
{
  const bool level = object && object->classid == MAT_CLASSID && HmMatIsLevel((Mat)object);
  if (level && ReadsAIJData(HmFindCaller().name)) PetscCall(HmLevelBecomeAIJ((Mat)object));
  return PetscObjectReference(object);
}

PetscErrorCode HmLevelMaijRegister(void)
{
  static const HmRedirection table[] = {HM_REDIRECTION(PetscObjectReference, Reference), {NULL, NULL}};
  return HmRedirect(table);
}
