/* Replaces: the ops that give out and take back a host vector's array, by ones that also count. That is done for
   ghosted vectors, and for all in a program that has asked for our types. Why: PETSc does not record that an array is
   out. Without it: an array that is out when a ghosted vector becomes ours does not follow the vector, and a solve must
   watch the array of every host vector that it borrows. */
#include "petsc/hooks/ghost_arrays.h"

#include "petsc/runtime/requests.h"
#include "petsc/vec/held_arrays.h"
#include "petsc/vec/vec.h"

/* PETSc restores the array as soon as it has made the local form on it. */
static PetscErrorCode FirstRestore(Vec v, PETSC_UNUSED PetscScalar **array)
{
  Vec local;
  PetscFunctionBegin;
  v->ops->restorearray = NULL;
  PetscCall(HmVecLocalForm(v, &local));
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);

  HmStartCountingArrays(v);
  HmStartCountingArrays(local);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmCountArraysIfNeeded(Vec v, PetscBool parallel)
{
  if (HmTypesAreRequested()) HmStartCountingArrays(v);
  else if (parallel) v->ops->restorearray = FirstRestore;
}
