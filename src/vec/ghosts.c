/* Ghosted vectors. The local form holds the entries, on either side, and the global form is a part of it.

   PETSc changes a vector's type by destroying its contents and calling the new constructor, which would lose the
   ghosts. So a ghosted vector, of the host or ours, only puts its contents aside then, for our constructor to find. */
#include "vec_impl.h"

#define SHELF "HipmatGhostShelf"

static void MoveContents(Vec from, Vec to)
{
  to->data = from->data;
  *to->ops = *from->ops;
  to->stash = from->stash;
  to->bstash = from->bstash;
  from->data = NULL;
}

/* The shelf is a vector, so that it frees contents that nobody comes for. Its owner's id stands in for its state. */
static PetscErrorCode Shelve(Vec v)
{
  Vec shelf;
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)v), &shelf));
  PetscCall(PetscLayoutReference(v->map, &shelf->map));
  MoveContents(v, shelf);
  shelf->ops->destroy = HmVecParent(v)->destroy;
  ((PetscObject)shelf)->state = ((PetscObject)v)->id;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, (PetscObject)shelf));
  PetscCall(VecDestroy(&shelf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Vec v)
{
  PetscFunctionBegin;
  if (HmVecIsOurs(v)) PetscCall(HmVecLeaveType(v));
  PetscCall(((PetscObject)v)->refct > 0 ? Shelve(v) : HmVecParent(v)->destroy(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Adopt(Vec v, PetscOffloadMask entries);

static PetscErrorCode Duplicate(Vec v, Vec *copy)
{
  PetscFunctionBegin;
  PetscCall(HmVecParent(v)->duplicate(v, copy));
  PetscCall(Adopt(*copy, PETSC_OFFLOAD_UNALLOCATED));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSetType() ends with this, handing over a copy that has no room for the ghosts. */
static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  PetscScalar *entries;
  PetscFunctionBegin;
  if (!array) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetArrayWrite(v, &entries));
  PetscCall(PetscArraycpy(entries, array, v->map->n));
  PetscCall(VecRestoreArrayWrite(v, &entries));
  PetscCall(PetscFree(array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `entries` says where they are, unless the local form is ours already and knows. */
static PetscErrorCode Adopt(Vec v, PetscOffloadMask entries)
{
  Vec local;
  PetscFunctionBegin;
  PetscCall(VecGhostGetLocalForm(v, &local));
  if (!HmVecIsOurs(local) || entries == PETSC_OFFLOAD_UNALLOCATED) {
    PetscCall(HmVecAdopt(local));
    local->offloadmask = entries;
  }
  PetscCall(HmVecAdopt(v));
  PetscCall(HmVecAttach(v, local, 0));
  PetscCall(VecGhostRestoreLocalForm(v, &local));
  v->ops->destroy = Destroy;
  v->ops->duplicate = Duplicate;
  v->ops->replacearray = ReplaceArray;
  v->ops->placearray = HmVecParent(v)->placearray; /* these pass the array on to the local form */
  v->ops->resetarray = HmVecParent(v)->resetarray;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecGotGhosts(Vec v)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  HmVecLearnParent(v);
  v->ops->destroy = Destroy;
  if (HmVecHasJustLeftType(v)) PetscCall(Adopt(v, PETSC_OFFLOAD_UNALLOCATED));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRecoverGhosted(Vec v, PetscBool *recovered)
{
  Vec shelf;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)v, SHELF, (PetscObject *)&shelf));
  *recovered = shelf && ((PetscObject)shelf)->state == ((PetscObject)v)->id ? PETSC_TRUE : PETSC_FALSE;
  if (!*recovered) PetscFunctionReturn(PETSC_SUCCESS);
  MoveContents(shelf, v);
  shelf->ops->destroy = NULL;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  PetscCall(PetscObjectChangeTypeName((PetscObject)v, VECMPI));
  if (!HM_NATIVE) PetscFunctionReturn(Adopt(v, PETSC_OFFLOAD_CPU));
  v->ops->destroy = Destroy; /* beside PETSc's own device vectors, it stays on the host */
  v->ops->replacearray = ReplaceArray;
  PetscFunctionReturn(PETSC_SUCCESS);
}
