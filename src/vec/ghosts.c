/* Ghosted vectors. The local form holds the entries, on either side, and the global form is a part of it.

   PETSc changes a vector's type by destroying its contents and calling the new constructor, which would lose the
   ghosts. So a ghosted vector, of the host or ours, only puts its contents aside then, for our constructor to find. */
#include "vec_impl.h"

#define SHELF "HipmatGhostShelf"

static struct {
  PetscObjectId id;
  PetscObjectState state;
  PetscBool copy_to_come; /* VecSetType() will end by handing over a copy of the entries */
} last_shelved;

static void MoveContents(Vec from, Vec to)
{
  to->data = from->data;
  *to->ops = *from->ops;
  to->stash = from->stash;
  to->bstash = from->bstash;
  from->data = NULL;
}

/* The shelf is a vector, so that it frees contents that nobody comes for. */
static PetscErrorCode Shelve(Vec v)
{
  Vec shelf;
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)v), &shelf));
  PetscCall(PetscLayoutReference(v->map, &shelf->map));
  MoveContents(v, shelf);
  shelf->ops->destroy = HmVecParent(v)->destroy;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, (PetscObject)shelf));
  PetscCall(VecDestroy(&shelf));
  last_shelved.id = ((PetscObject)v)->id;
  last_shelved.state = ((PetscObject)v)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without the change of state that the public function makes. NULL while the two forms have different arrays. */
static PetscErrorCode LocalFormOf(Vec v, Vec *local)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(v, &state));
  *local = state->whole;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetGlobalForm(Vec local, Vec global)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(local, &state));
  state->global_form = global;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Vec v)
{
  Vec local;
  PetscFunctionBegin;
  if (HmVecIsOurs(v)) {
    PetscCall(VecGhostGetLocalForm(v, &local));
    if (HmVecIsOurs(local)) PetscCall(SetGlobalForm(local, NULL));
    PetscCall(VecGhostRestoreLocalForm(v, &local));
    PetscCall(HmVecLeaveType(v));
  }
  PetscCall(((PetscObject)v)->refct > 0 ? Shelve(v) : HmVecParent(v)->destroy(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* When one form alone gets another array, the global form goes on as a vector of its own, as on the host. */
static PetscErrorCode Separate(Vec v)
{
  PetscScalar *entries;
  PetscFunctionBegin;
  PetscCall(HmVecEntries(v, HM_HOST, HM_READ, &entries));
  PetscCall(HmVecWritten(v, HM_HOST));
  PetscCall(HmVecDetach(v));
  PetscCall(HmVecWritten(v, HM_HOST));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecLocalFormPlaced(Vec local, PetscBool placed)
{
  HmVecState *state;
  PetscScalar *entries;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(local, &state));
  if (!state->global_form || state->placed_by_global_form) PetscFunctionReturn(PETSC_SUCCESS);
  if (placed) PetscFunctionReturn(Separate(state->global_form));
  PetscCall(HmVecEntries(state->global_form, HM_HOST, HM_READ, &entries));
  PetscCall(HmVecAttach(state->global_form, local, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent passes the array on to the local form. It need have no room for the ghosts, so the local form is held:
   then only the entries that an operation names are ever copied. */
static PetscErrorCode Place(Vec v, PetscBool place, const PetscScalar *array)
{
  HmVecState *state;
  Vec local = NULL;
  PetscFunctionBegin;
  PetscCall(LocalFormOf(v, &local));
  PetscCheck(local, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The two forms of this ghosted vector have been given different arrays");
  PetscCall(HmVecStateOf(local, &state));
  if (!place && !state->placed_by_global_form) PetscFunctionReturn(PETSC_SUCCESS);
  state->placed_by_global_form = PETSC_TRUE;
  PetscCall(place ? HmVecParent(v)->placearray(v, array) : HmVecParent(v)->resetarray(v));
  state->placed_by_global_form = place;
  PetscCall(HmVecHold(local, place));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceArray(Vec v, const PetscScalar *array) { return Place(v, PETSC_TRUE, array); }
static PetscErrorCode ResetArray(Vec v) { return Place(v, PETSC_FALSE, NULL); }

/* VecSetType()'s copy has no room for the ghosts. It comes only to ranks with entries, and must not leave their state
   ahead of the others', or only some would take a norm from their cache. */
static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  Vec local = NULL;
  PetscFunctionBegin;
  if (last_shelved.copy_to_come && last_shelved.id == ((PetscObject)v)->id) {
    last_shelved.copy_to_come = PETSC_FALSE;
    ((PetscObject)v)->state--;
    PetscFunctionReturn(PetscFree(array));
  }
  if (HmVecIsOurs(v)) PetscCall(LocalFormOf(v, &local));
  if (local) PetscCall(SetGlobalForm(local, NULL));
  if (HmVecIsOurs(v)) PetscCall(Separate(v));
  PetscCall(HmVecParent(v)->replacearray(v, array));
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
  PetscCall(SetGlobalForm(local, v));
  PetscCall(VecGhostRestoreLocalForm(v, &local));
  v->ops->destroy = Destroy;
  v->ops->duplicate = Duplicate;
  v->ops->replacearray = ReplaceArray;
  v->ops->placearray = PlaceArray;
  v->ops->resetarray = ResetArray;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecGotGhosts(Vec v)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  PetscCall(PetscObjectCompose((PetscObject)v, HM_KEPT_ENTRIES, NULL));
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
  /* With another state or name, the vector has been something else in between. */
  const char *name = ((PetscObject)v)->type_name;
  const bool fresh = last_shelved.id == ((PetscObject)v)->id && last_shelved.state == ((PetscObject)v)->state &&
                     (!name || !strcmp(name, VECMPI));
  *recovered = shelf && fresh ? PETSC_TRUE : PETSC_FALSE;
  if (!*recovered) PetscFunctionReturn(PETSC_SUCCESS);
  MoveContents(shelf, v);
  shelf->ops->destroy = NULL;
  last_shelved.copy_to_come = !HM_SET_TYPE_DROPS_ENTRIES && v->map->n ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  PetscCall(PetscObjectChangeTypeName((PetscObject)v, VECMPI));
  if (!HM_NATIVE) PetscFunctionReturn(Adopt(v, PETSC_OFFLOAD_CPU));
  v->ops->destroy = Destroy; /* beside PETSc's own device vectors, it stays on the host */
  v->ops->replacearray = ReplaceArray;
  PetscFunctionReturn(PETSC_SUCCESS);
}
