/* Replaces: the destructor of every VECSEQ and VECMPI, and with it the constructors of those and of our types.
   Why: PETSc changes a type by destroying the vector's contents and calling the new constructor. Our vectors keep their
   parent's name, so it does that for every VecSetType(v, VECHIP). Here the destructor of a vector that lives on only
   puts the contents aside. Our constructors take them back, and any other frees them.
   Without it: -vec_type hip loses a vector's lent or placed array, its ghosts, and before PETSc 3.20 its entries. */
#include "petsc/hooks/ghost_arrays.h"
#include "petsc/hooks/vec_creation.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/vec/aliases.h"
#include "petsc/vec/held_arrays.h"
#include "petsc/vec/vec.h"

#define SAVED "HipmatSavedContents"

enum { SEQUENTIAL, PARALLEL, EITHER };
static const VecType host_types[] = {VECSEQ, VECMPI}, our_types[] = {VECSEQHIP, VECMPIHIP, VECHIP};
static PetscErrorCode (*host_destroy[2])(Vec), (*host_create[2])(Vec), (*our_create[3])(Vec);

/* The lists of host vectors serve only our own vectors, and cannot be shared between threads. */
static bool KeepsLists(void) { return HmDeviceVectorsAreOurs() && !PetscDefined(HAVE_THREADSAFETY); }

static PetscErrorCode Forget(const void *data)
{
  PetscFunctionBegin;
  if (!KeepsLists()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmAliasesRemove(data));
  PetscCall(HmForgetCountedArrays(data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveContents(Vec from, Vec to)
{
  HmAwaitType(NULL);
  to->data = from->data;
  *to->ops = *from->ops;
  to->stash = from->stash;
  to->bstash = from->bstash;
  to->petscnative = from->petscnative;
  from->data = NULL;
  return PetscObjectChangeTypeName((PetscObject)to, ((PetscObject)from)->type_name);
}

/* They are kept in another vector, which frees them if nobody comes. */
static PetscErrorCode SaveContents(Vec v)
{
  Vec saved;
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)v), &saved));
  PetscCall(PetscLayoutReference(v->map, &saved->map));
  PetscCall(MoveContents(v, saved));
  ((PetscObject)saved)->state = ((PetscObject)v)->state;

  PetscCall(PetscObjectCompose((PetscObject)v, SAVED, (PetscObject)saved));
  PetscCall(VecDestroy(&saved));
  HmAwaitType(v);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Vec v, int kind)
{
  PetscFunctionBegin;
  if (((PetscObject)v)->refct > 0 && v->data) PetscFunctionReturn(SaveContents(v));
  PetscCall(Forget(v->data));
  PetscCall(host_destroy[kind](v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Vec v) { return Destroy(v, SEQUENTIAL); }
static PetscErrorCode DestroyParallel(Vec v) { return Destroy(v, PARALLEL); }

/* VecMPISetGhost() has rebuilt one of our vectors on the host, and restores the array once the local form is made. */
static PetscErrorCode AdoptIfGhosted(Vec v, PETSC_UNUSED PetscScalar **array)
{
  Vec local;
  PetscFunctionBegin;
  v->ops->restorearray = NULL;
  PetscCall(HmVecLocalForm(v, &local));
  if (local) PetscCall(HmVecAdopt(v, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AwaitGhosts(Vec v)
{
  v->ops->getarray = NULL; /* which would count */
  v->ops->getarrayread = NULL;
  v->ops->restorearrayread = NULL;
  v->ops->restorearray = AdoptIfGhosted;
}

static PetscErrorCode Typed(Vec v)
{
  const bool parallel = v->ops->destroy == host_destroy[PARALLEL];
  Vec saved;
  PetscFunctionBegin;
  if (!parallel && v->ops->destroy != host_destroy[SEQUENTIAL]) PetscFunctionReturn(PETSC_SUCCESS);
  v->ops->destroy = parallel ? DestroyParallel : DestroySequential;
  if (KeepsLists()) PetscCall(HmAliasesAdd(v->data));
  if (KeepsLists()) HmCountArraysIfNeeded(v, parallel ? PETSC_TRUE : PETSC_FALSE);

  PetscCall(PetscObjectQuery((PetscObject)v, SAVED, (PetscObject *)&saved));
  if (!saved) PetscFunctionReturn(PETSC_SUCCESS);
  if (parallel && HmVecIsOurs(saved)) AwaitGhosts(v);
  PetscCall(PetscObjectCompose((PetscObject)v, SAVED, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHost(Vec v, int kind)
{
  PetscFunctionBegin;
  HmAwaitType(NULL);
  PetscCall(host_create[kind](v));
  PetscCall(Typed(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHostSequential(Vec v) { return CreateHost(v, SEQUENTIAL); }
static PetscErrorCode CreateHostParallel(Vec v) { return CreateHost(v, PARALLEL); }

/* VecSetType() ends by handing over a copy of the entries, which are still there. It does so only on ranks that have
   entries, and must not leave their state ahead of the others', or only some would take a norm from their cache. */
static PetscErrorCode DeclineCopy(Vec v, const PetscScalar *array)
{
  Vec saved;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)v, SAVED, (PetscObject *)&saved));
  v->ops->replacearray = saved->ops->replacearray;
  ((PetscObject)v)->state--;
  PetscCall(PetscObjectCompose((PetscObject)v, SAVED, NULL));
  PetscCall(PetscFree(array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own device vectors can neither keep ghosts nor stand on an array of the program's. With those, a vector that
   has either stays on the host. */
static PetscErrorCode CanRecover(Vec v, Vec saved, int kind, PetscBool *can)
{
  const char *const name = ((PetscObject)saved)->type_name;
  const char *const last_name = ((PetscObject)v)->type_name; /* which newer versions have cleared */
  const HmVecHeader *header = saved->data;
  Vec local;
  PetscFunctionBegin;
  *can = PETSC_FALSE;
  /* With another state or name, the vector has been something else in between. */
  if (((PetscObject)saved)->state != ((PetscObject)v)->state || (last_name && strcmp(last_name, name) != 0))
    PetscFunctionReturn(PETSC_SUCCESS);
  if (strcmp(name, VECSEQ) != 0 && strcmp(name, VECMPI) != 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (kind != EITHER && strcmp(name, host_types[kind]) != 0) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmVecLocalForm(saved, &local));
  if (HmDeviceVectorsAreOurs() || local || header->array != header->array_allocated) *can = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Adopt(Vec v)
{
  Vec local;
  PetscFunctionBegin;
  PetscCall(HmVecAdopt(v, PETSC_TRUE));
  PetscCall(HmVecLocalForm(v, &local));
  /* PETSc frees a plain vector's array in a change of type, so no program can rely on it. A local form's is lent. */
  if (!local && !HmVecIsHeld(v)) PetscFunctionReturn(HmForgetCountedArrays(v->data));

  PetscCall(HmHoldCountedArrays(v));
  if (local) PetscCall(HmHoldCountedArrays(local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOurs(Vec v, int kind)
{
  PetscBool recover = PETSC_FALSE;
  Vec saved;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)v, SAVED, (PetscObject *)&saved));
  if (saved) PetscCall(CanRecover(v, saved, kind, &recover));
  if (!recover) {
    PetscCall(PetscObjectCompose((PetscObject)v, SAVED, NULL));
    PetscFunctionReturn(our_create[kind](v));
  }

  PetscCall(MoveContents(saved, v));
  saved->ops->destroy = NULL;
  if (HmDeviceVectorsAreOurs() && !HmVecIsOurs(v)) PetscCall(Adopt(v));
  if (HM_SET_TYPE_DROPS_ENTRIES || !v->map->n) PetscFunctionReturn(PetscObjectCompose((PetscObject)v, SAVED, NULL));

  saved->ops->replacearray = v->ops->replacearray;
  v->ops->replacearray = DeclineCopy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Vec v) { return CreateOurs(v, SEQUENTIAL); }
static PetscErrorCode CreateParallel(Vec v) { return CreateOurs(v, PARALLEL); }
static PetscErrorCode CreateEither(Vec v) { return CreateOurs(v, EITHER); }

static PetscErrorCode Finalize(void)
{
  PetscFunctionBegin;
  PetscCall(HmAliasesClear());
  PetscCall(HmForgetAllCountedArrays());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRetypingRegister(void)
{
  PetscErrorCode (*const hosts[])(Vec) = {CreateHostSequential, CreateHostParallel};
  PetscErrorCode (*const ours[])(Vec) = {CreateSequential, CreateParallel, CreateEither};
  PetscFunctionBegin;
  for (int kind = SEQUENTIAL; kind <= PARALLEL; kind++) {
    struct _VecOps ops;
    PetscCall(HmVecSampleOps(host_types[kind], &ops));
    host_destroy[kind] = ops.destroy;
    PetscCall(PetscFunctionListFind(VecList, host_types[kind], host_create + kind));
    PetscCall(VecRegister(host_types[kind], hosts[kind]));
  }

  for (int kind = SEQUENTIAL; kind <= EITHER; kind++) {
    PetscCall(PetscFunctionListFind(VecList, our_types[kind], our_create + kind));
    PetscCall(VecRegister(our_types[kind], ours[kind]));
  }

  PetscCall(PetscRegisterFinalize(Finalize));
  PetscCall(HmWatchVectors(Typed, Forget));
  PetscFunctionReturn(PETSC_SUCCESS);
}
