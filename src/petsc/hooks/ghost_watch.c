/* Finding each vector that gets ghosts. VecCreateGhost() and VecMPISetGhost() build it without the registered
   constructors, so only the objects that they make give it away: its local form, and straight after that an IS. */
#include "petsc/runtime/address_map.h"
#include "petsc/vec/vec_impl.h"

static PetscHmAddressMap candidates; /* the vectors that are parallel, or may yet be */
static Vec newest;                   /* if the last object that was made is a vector */

static PetscBool IsNamed(Vec v, VecType type)
{
  return ((PetscObject)v)->type_name && !strcmp(((PetscObject)v)->type_name, type) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode FindGlobalForm(Vec local, Vec *global)
{
  PetscBool found = PETSC_FALSE;
  PetscHashIter at;
  PetscFunctionBegin;
  PetscHashIterBegin(candidates, at);
  while (!found && !PetscHashIterAtEnd(candidates, at)) {
    PetscHashIterGetVal(candidates, at, *global);
    if (IsNamed(*global, VECMPI) && (*global)->data) PetscCall(VecGhostIsLocalForm(*global, local, &found));
    PetscHashIterNext(candidates, at);
  }
  if (!found) *global = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Created(PetscObject object)
{
  Vec previous = newest, global = NULL;
  PetscFunctionBegin;
  newest = object->classid == VEC_CLASSID ? (Vec)object : NULL;
  if (!previous) PetscFunctionReturn(PETSC_SUCCESS);
  if (!IsNamed(previous, VECSEQ)) PetscCall(HmRemember(&candidates, (uintptr_t)previous, previous));
  else if (object->classid == IS_CLASSID && candidates && HmObjectHooksHold())
    PetscCall(FindGlobalForm(previous, &global));
  if (global) PetscCall(HmVecGotGhosts(global));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroyed(PetscObject object)
{
  if (object == (PetscObject)newest) newest = NULL;
  return HmFind(candidates, (uintptr_t)object) ? HmRemember(&candidates, (uintptr_t)object, NULL) : PETSC_SUCCESS;
}

static PetscErrorCode Finalize(void)
{
  HmSetObjectHooks(NULL, NULL);
  newest = NULL;
  return PetscHmAddressMapDestroy(&candidates);
}

PetscErrorCode HmWatchForGhosts(void)
{
  HmSetObjectHooks(Created, Destroyed);
  return PetscRegisterFinalize(Finalize);
}
