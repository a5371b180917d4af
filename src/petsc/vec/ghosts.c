/* Ghosted vectors. The local form holds the entries, on either side, and the global form is a part of it. One that
   is on the host only gets our destructor, so that it keeps its ghosts when it is given our type. */
#include "petsc/vec/vec_impl.h"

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
  if (((PetscObject)v)->refct > 0) PetscFunctionReturn(HmVecShelve(v));
  if (HmVecIsOurs(v)) {
    PetscCall(VecGhostGetLocalForm(v, &local));
    if (HmVecIsOurs(local)) PetscCall(SetGlobalForm(local, NULL));
    PetscCall(VecGhostRestoreLocalForm(v, &local));
    PetscCall(HmVecDropState(v));
  }
  PetscCall(HmVecParent(v)->destroy(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* When one form alone gets another array, the global form goes on as a vector of its own, as on the host. */
static PetscErrorCode Separate(Vec v)
{
  PetscScalar *entries;
  PetscFunctionBegin;
  PetscCall(HmVecEntries(v, HM_ON_HOST, HM_READ, &entries));
  PetscCall(HmVecWritten(v, HM_ON_HOST));
  PetscCall(HmVecDetach(v));
  PetscCall(HmVecWritten(v, HM_ON_HOST));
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
  PetscCall(HmVecEntries(state->global_form, HM_ON_HOST, HM_READ, &entries));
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

static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  Vec local = NULL;
  PetscFunctionBegin;
  if (HmVecDeclinesCopy(v)) PetscFunctionReturn(PetscFree(array));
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
  PetscBool was_ours;
  PetscFunctionBegin;
  PetscCall(HmVecClearShelf(v, &was_ours));
  HmVecLearnParent(v);
  v->ops->destroy = Destroy;
  if (was_ours) PetscCall(Adopt(v, PETSC_OFFLOAD_UNALLOCATED));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAdoptGhosted(Vec v)
{
  if (!HM_NATIVE) return Adopt(v, PETSC_OFFLOAD_CPU);
  v->ops->replacearray = ReplaceArray; /* beside PETSc's own device vectors, it stays on the host */
  return PETSC_SUCCESS;
}
