/* PETSc tells its logging of every object that comes or goes, through a pointer that we can take. */
#include "petsc/compat/compat.h"

static HmObjectHook on_creation, on_destruction;

#if !defined(PETSC_USE_LOG) || defined(PETSC_HAVE_THREADSAFETY)
void HmSetObjectHooks(HmObjectHook created, HmObjectHook destroyed)
{
  on_creation = created;
  on_destruction = destroyed;
}

PetscBool HmObjectHooksHold(void) { return PETSC_FALSE; }

#elif PETSC_VERSION_LT(3, 20, 0)
static HmObjectHook earlier[2];

static PetscErrorCode Created(PetscObject object)
{
  const PetscErrorCode error = earlier[0] ? earlier[0](object) : PETSC_SUCCESS;
  return error || !on_creation ? error : on_creation(object);
}

static PetscErrorCode Destroyed(PetscObject object)
{
  const PetscErrorCode error = earlier[1] ? earlier[1](object) : PETSC_SUCCESS;
  return error || !on_destruction ? error : on_destruction(object);
}

void HmSetObjectHooks(HmObjectHook created, HmObjectHook destroyed)
{
  on_creation = created;
  on_destruction = destroyed;
  if (!created || HmObjectHooksHold()) return;
  earlier[0] = PetscLogPHC;
  earlier[1] = PetscLogPHD;
  PetscLogPHC = Created;
  PetscLogPHD = Destroyed;
}

PetscBool HmObjectHooksHold(void) { return PetscLogPHD == Destroyed ? PETSC_TRUE : PETSC_FALSE; }

#else
static PetscErrorCode Created(PETSC_UNUSED PetscLogHandler handler, PetscObject object) { return on_creation(object); }
static PetscErrorCode Destroyed(PETSC_UNUSED PetscLogHandler handler, PetscObject object)
{
  return on_destruction(object);
}

/* The last handler's place is borrowed without a handler, so logging stays off and a program can still take it. */
void HmSetObjectHooks(HmObjectHook created, HmObjectHook destroyed)
{
  PetscLogHandlerHot *place = PetscLogHandlers + PETSC_LOG_HANDLER_MAX - 1;
  on_creation = created;
  on_destruction = destroyed;
  if (place->handler) return;
  place->objectCreate = created ? Created : NULL;
  place->objectDestroy = created ? Destroyed : NULL;
}

PetscBool HmObjectHooksHold(void)
{
  return PetscLogHandlers[PETSC_LOG_HANDLER_MAX - 1].objectDestroy == Destroyed ? PETSC_TRUE : PETSC_FALSE;
}
#endif
