/* Replaces: PETSc's own calls of PetscObjectReference() (redirect.c), to make a level AIJ for MatCreateMAIJ().
   Why: that function takes any matrix for AIJ, and this is its only call with the matrix before it reads its data.
   Without it: MatCreateMAIJ() crashes on one of GAMG's levels. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/redirect.h"
#include "petsc/pc/level_host.h"
#include "petsc/runtime/stack.h"

static PetscErrorCode Reference(PetscObject object)
{
  const bool level = object && object->classid == MAT_CLASSID && HmMatIsLevel((Mat)object);
  if (level && !strcmp(HmFindCaller().name, "MatCreateMAIJ")) PetscCall(HmLevelBecomeAIJ((Mat)object));
  return PetscObjectReference(object);
}

PetscErrorCode HmLevelMaijRegister(void)
{
  static const HmRedirection table[] = {HM_REDIRECTION(PetscObjectReference, Reference), {NULL, NULL}};
  return HmRedirect(table);
}
