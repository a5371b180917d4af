/* Replaces: the pointers to PETSc's allocator, by functions that pass every call on.
   Why: VecCreateSeqWithArray(), VecCreateGhost() and VecMPISetGhost() use no registered constructor, and nothing that a
   plugin can register runs between them and a VecSetType(). But each allocates the vector's header, and later a copy of
   its type's name. The logging hooks come too early for that, and a program's own handlers can displace them.
   Without it: -vec_type hip cuts a vector off from its lent array and drops its ghosts. */
#include "petsc/hooks/vec_creation.h"

#if defined(PETSC_HAVE_THREADSAFETY)
#define PER_THREAD _Thread_local
#else
#define PER_THREAD
#endif

static struct {
  PetscErrorCode (*allocate)(size_t, PetscBool, int, const char[], const char[], void **);
  PetscErrorCode (*free)(void *, int, const char[], const char[]);
  PetscErrorCode (*typed)(Vec), (*freed)(const void *);
} next;
static PER_THREAD Vec awaited;

static bool IsHeader(size_t bytes, PetscBool cleared, const char function[])
{
  if (bytes - sizeof(struct _p_Vec) >= PETSC_MEMALIGN || !cleared || !function) return false;
  return !strcmp(function, "VecCreate") || !strcmp(function, "VecCreateWithLayout_Private");
}

static PetscErrorCode Allocate(size_t bytes, PetscBool clear, int line, const char function[], const char file[],
                               void **block)
{
  if (awaited && awaited->data && awaited->ops->destroy) {
    Vec v = awaited;
    awaited = NULL;
    PetscCall(next.typed(v));
  }

  const PetscErrorCode error = next.allocate(bytes, clear, line, function, file, block);
  if (!error && IsHeader(bytes, clear, function)) awaited = *block;
  return error;
}

static PetscErrorCode Free(void *block, int line, const char function[], const char file[])
{
  static const char destructor[] = "VecDestroy_";
  if (block == awaited) awaited = NULL;
  if (block && function && function[0] == 'V' && !strncmp(function, destructor, sizeof destructor - 1))
    PetscCall(next.freed(block));
  return next.free(block, line, function, file);
}

/* PetscMallocSetDRAM() puts the plain allocator back for good, so each change of type takes the chance to return. */
void HmAwaitType(Vec v)
{
  awaited = v;
  if (PetscTrMalloc != next.allocate || PetscTrFree != next.free) return;
  PetscTrMalloc = Allocate;
  PetscTrFree = Free;
}

static PetscErrorCode Finalize(void)
{
  awaited = NULL;
  if (PetscTrMalloc != Allocate) return PETSC_SUCCESS;
  PetscTrMalloc = next.allocate;
  PetscTrFree = next.free;
  return PETSC_SUCCESS;
}

PetscErrorCode HmWatchVectors(PetscErrorCode (*typed)(Vec), PetscErrorCode (*freed)(const void *))
{
  next.allocate = PetscTrMalloc;
  next.free = PetscTrFree;
  next.typed = typed;
  next.freed = freed;
  HmAwaitType(NULL);
  return PetscRegisterFinalize(Finalize);
}
