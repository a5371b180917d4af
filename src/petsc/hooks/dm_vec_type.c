/* Replaces: the default of -dm_vec_type, when -vec_type names our vectors.
   Why: a DM takes its matrix type from -mat_type, but not its vector type from -vec_type.
   Without it: a program with a DM copies every vector for every multiply. */
#include "petsc/hooks/vec_hooks.h"

PetscErrorCode HmDMVecTypeRegister(void)
{
  char type[32] = "";
  PetscBool set;
  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-dm_vec_type", &set));
  if (!set) PetscCall(PetscOptionsGetString(NULL, NULL, "-vec_type", type, sizeof type, NULL));
  if (strcmp(type, VECHIP) != 0 && strcmp(type, VECSEQHIP) != 0 && strcmp(type, VECMPIHIP) != 0)
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscOptionsSetValue(NULL, "-dm_vec_type", VECHIP));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-dm_vec_type", &set)); /* or -options_left would name it */
  PetscFunctionReturn(PETSC_SUCCESS);
}
