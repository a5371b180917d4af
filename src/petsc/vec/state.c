#include "petsc/vec/state.h"

#include "petsc/runtime/address_map.h"
#include "petsc/vec/aliases.h"

static PetscHmAddressMap states;
static struct _VecOps parents[2];

HmVecState *HmVecStateOf(Vec v) { return HmFind(states, (uintptr_t)v->data); }

PetscErrorCode HmVecSampleOps(VecType type, struct _VecOps *ops)
{
  Vec sample;
  PetscFunctionBegin;
  PetscCall(VecCreate(PETSC_COMM_SELF, &sample));
  PetscCall(VecSetSizes(sample, 0, 0));
  PetscCall(VecSetType(sample, type));
  *ops = *sample->ops;
  PetscCall(VecDestroy(&sample));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static struct _VecOps *ParentOf(Vec v) { return parents + (((PetscObject)v)->type_name[0] == 'm'); }
const struct _VecOps *HmVecParent(Vec v) { return ParentOf(v); }

PetscErrorCode HmVecLearnParent(Vec v)
{
  return ParentOf(v)->destroy ? PETSC_SUCCESS : HmVecSampleOps(((PetscObject)v)->type_name, ParentOf(v));
}

static hm_range RangeOf(Vec v, const HmView *view)
{
  return (hm_range){(size_t)view->offset * sizeof(PetscScalar), (size_t)v->map->n * sizeof(PetscScalar)};
}

static int HoldsOf(const HmView *view) { return view->holds + view->read_holds; }

/* Sets the two fields that PETSc reads. The mask is only for VecGetOffloadMask(). PETSc tells a vector of
   VecRestoreArrayRead() only if it is not "native", so it denies that while an array is out. */
static void Publish(Vec v, const HmVecState *state)
{
  v->offloadmask = (PetscOffloadMask)state->view.storage->buffer.sides;
  v->petscnative = HoldsOf(&state->view) || HoldsOf(&state->unplaced) ? PETSC_FALSE : PETSC_TRUE;
}

static PetscScalar *LentArray(const HmView *view)
{
  return view->storage && view->storage->lent ? (PetscScalar *)view->storage->buffer.host + view->offset : NULL;
}

/* The parent's header names only arrays that are lent to us, so that a lender which is ours too can find out. */
static PetscErrorCode ViewChanged(Vec v, const HmVecState *state)
{
  HmVecHeader *header = v->data;
  Publish(v, state);
  header->array = LentArray(&state->view);
  header->unplacedarray = LentArray(&state->unplaced);
  return header->array || header->unplacedarray ? HmAliasesAdd(header) : HmAliasesRemove(header);
}

static PetscErrorCode EndView(HmView *view)
{
  HmStorage *storage = view->storage;
  while (view->holds--) HmStorageEndHold(storage, HM_WRITE);
  while (view->read_holds--) HmStorageEndHold(storage, HM_READ);
  *view = (HmView){.storage = NULL};
  return HmStorageDestroy(&storage);
}

PetscErrorCode HmVecCreateState(Vec v, PetscInt room, PetscBool keep_entries)
{
  HmVecHeader *header = v->data;
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(HmVecLearnParent(v));
  if (!keep_entries) {
    PetscCall(PetscFree(header->array_allocated));
    header->array = header->unplacedarray = NULL;
  }

  PetscCall(PetscNew(&state));
  if (header->unplacedarray) {
    PetscCall(HmStorageCreate(room, header->unplacedarray, header->array_allocated, &state->unplaced.storage));
    PetscCall(HmStorageCreate(v->map->n, header->array, NULL, &state->view.storage));
  } else {
    PetscCall(HmStorageCreate(room, header->array, header->array_allocated, &state->view.storage));
  }
  header->array_allocated = NULL;
  state->array_may_be_out = keep_entries;

  PetscCall(HmRemember(&states, (uintptr_t)header, state));
  PetscCall(ViewChanged(v, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecDestroyState(Vec v)
{
  HmVecState *state = HmVecStateOf(v);
  PetscFunctionBegin;
  PetscCall(HmRemember(&states, (uintptr_t)v->data, NULL));
  PetscCall(HmAliasesRemove(v->data));
  PetscCall(EndView(&state->view));
  PetscCall(EndView(&state->unplaced));
  PetscCall(PetscFree(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecGetEntries(Vec v, hm_side side, hm_access access, void *array)
{
  const HmVecState *state = HmVecStateOf(v);
  const PetscErrorCode error = HmStorageAcquire(state->view.storage, v, side, access, RangeOf(v, &state->view), array);
  Publish(v, state);
  return error;
}

PetscErrorCode HmVecEntriesWritten(Vec v, hm_side side)
{
  const HmVecState *state = HmVecStateOf(v);
  const PetscErrorCode error = HmStorageWritten(state->view.storage, side, RangeOf(v, &state->view));
  Publish(v, state);
  return error;
}

static hm_buffer *BufferOf(Vec v) { return &HmVecStateOf(v)->view.storage->buffer; }

void HmVecWriteFailed(Vec v) { hm_buffer_write_failed(BufferOf(v)); }

PetscBool HmVecMarkZero(Vec v)
{
  const HmVecState *state = HmVecStateOf(v);
  HmStorage *storage = state->view.storage;
  if (!storage->marks_zeros || storage->deferral || RangeOf(v, &state->view).bytes != storage->buffer.bytes)
    return PETSC_FALSE;
  if (!hm_buffer_become_zeros(&storage->buffer)) return PETSC_FALSE;

  Publish(v, state);
  return PETSC_TRUE;
}

PetscBool HmVecIsCurrent(Vec v, hm_side side)
{
  const hm_buffer *buffer = BufferOf(v);
  return !buffer->sides || hm_buffer_is_current(buffer, side) ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmVecIsHeld(Vec v)
{
  const hm_buffer *buffer = BufferOf(v);
  return buffer->holds || buffer->read_holds ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmVecGetHostArray(Vec v, hm_access access, void *array)
{
  HmVecState *state = HmVecStateOf(v);
  HmView *view = &state->view;
  PetscFunctionBegin;
  HmStorageNoteHolder(view->storage);
  PetscCall(HmStorageAcquire(view->storage, v, HM_ON_HOST, access, RangeOf(v, view), array));

  if (access & HM_WRITE) {
    hm_buffer_hold(&view->storage->buffer);
    view->holds++;
  } else {
    hm_buffer_hold_for_reading(&view->storage->buffer);
    view->read_holds++;
  }
  view->storage->may_be_aliased = PETSC_TRUE;
  state->array_may_be_out = PETSC_FALSE;
  Publish(v, state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Programs, PETSc among them, restore an array with the wrong function, and restore arrays that they never got. */
PetscErrorCode HmVecRestoreHostArray(Vec v, hm_access access)
{
  HmVecState *state = HmVecStateOf(v);
  HmView *view = !HoldsOf(&state->view) && HoldsOf(&state->unplaced) ? &state->unplaced : &state->view;
  hm_buffer *buffer = &view->storage->buffer;
  PetscFunctionBegin;
  PetscCheck(!state->array_may_be_out || buffer->sides != HM_ON_DEVICE, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "hipmat: This array was got before the vector's type changed to hip, and has not followed the vector "
             "since. Restore it before VecSetType() or VecSetFromOptions()");

  if (view->holds && ((access & HM_WRITE) || !view->read_holds)) {
    HmStorageEndHold(view->storage, HM_WRITE);
    view->holds--;
  } else if (view->read_holds) {
    HmStorageEndHold(view->storage, HM_READ);
    view->read_holds--;
  }

  if ((access & HM_WRITE) && hm_buffer_is_current(buffer, HM_ON_HOST))
    PetscCall(HmStorageWritten(view->storage, HM_ON_HOST, RangeOf(v, view)));
  view->storage->may_be_aliased = PETSC_TRUE;
  Publish(v, state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecReplaceView(Vec v, HmView view)
{
  HmVecState *state = HmVecStateOf(v);
  HmView old = state->view;
  PetscFunctionBegin;
  state->view = view;
  PetscCall(ViewChanged(v, state));
  PetscCall(EndView(&old));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecPlaceView(Vec v, HmView view)
{
  HmVecState *state = HmVecStateOf(v);
  if (state->unplaced.storage) return HmVecReplaceView(v, view);

  state->unplaced = state->view;
  state->view = view;
  return ViewChanged(v, state);
}

/* A vector that was made without an array and then placed cannot be told from one whose array is lent. On the host
   both are left without an array. */
PetscErrorCode HmVecResetView(Vec v)
{
  HmVecState *state = HmVecStateOf(v);
  HmView own = state->unplaced;
  PetscFunctionBegin;
  if (!own.storage && !state->view.storage->lent) PetscFunctionReturn(PETSC_SUCCESS);
  if (!own.storage) PetscCall(HmStorageCreate(v->map->n, NULL, NULL, &own.storage));

  state->unplaced = (HmView){.storage = NULL};
  PetscCall(HmVecReplaceView(v, own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAttach(Vec part, Vec whole, PetscInt offset)
{
  PetscFunctionBegin;
  PetscCheck(HmVecIsOurs(part) && HmVecIsOurs(whole), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "hipmat: A host vector cannot share its entries with a device vector");
  const HmView *view = &HmVecStateOf(whole)->view;
  view->storage->references++;
  PetscCall(HmVecPlaceView(
      part, (HmView){.storage = view->storage, .offset = view->offset + offset, .attached = PETSC_TRUE}));
  PetscCall(PetscObjectStateIncrease((PetscObject)part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecDetach(Vec part)
{
  PetscFunctionBegin;
  PetscCall(HmVecResetView(part));
  PetscCall(PetscObjectStateIncrease((PetscObject)part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HmView *OwnView(HmVecState *state) { return state->unplaced.storage ? &state->unplaced : &state->view; }

PetscErrorCode HmVecShareWithLocalForm(Vec v, Vec local)
{
  HmVecState *state = HmVecStateOf(v), *local_state = HmVecStateOf(local);
  HmStorage *shared = OwnView(state)->storage;
  HmView *view = OwnView(local_state);
  PetscFunctionBegin;
  state->local_form = local;
  if (view->storage->buffer.host != shared->buffer.host) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(EndView(view));
  view->storage = shared;
  shared->references++;
  PetscCall(ViewChanged(local, local_state));
  PetscFunctionReturn(PETSC_SUCCESS);
}
