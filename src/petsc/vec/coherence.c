/* Where a vector's entries are, and moving them only when the other side asks. */
#include "petsc/runtime/address_map.h"
#include "petsc/vec/vec_impl.h"

static PetscHmAddressMap states;

static PetscErrorCode GetArrayRead(Vec v, const PetscScalar **array)
{
  return HmVecEntries(v, HM_ON_HOST, HM_READ, (PetscScalar **)array);
}
PetscBool HmVecIsOurs(Vec v) { return v->ops->getarrayread == GetArrayRead ? PETSC_TRUE : PETSC_FALSE; }

PetscErrorCode HmVecStateOf(Vec v, HmVecState **state)
{
  PetscFunctionBegin;
  *state = HmFind(states, (uintptr_t)v);
  if (PetscLikely(*state)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(state));
  (*state)->has_host_array = *(PetscScalar **)v->data ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(HmRemember(&states, (uintptr_t)v, *state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecDropState(Vec v)
{
  HmVecState *state = HmFind(states, (uintptr_t)v);
  PetscFunctionBegin;
  if (!state) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmRemember(&states, (uintptr_t)v, NULL));
  PetscCall(VecDestroy(&state->whole));
  HmCall(hm_free(&state->pooled));
  HmCall(hm_free_foreign(state->adopted));
  PetscCall(PetscFree(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecMoveState(Vec from, Vec to)
{
  PetscFunctionBegin;
  PetscCall(HmRemember(&states, (uintptr_t)to, HmFind(states, (uintptr_t)from)));
  PetscCall(HmRemember(&states, (uintptr_t)from, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Follows a part to the vector that holds its entries. */
static PetscErrorCode Resolve(Vec *v, HmVecState **state, PetscInt *offset)
{
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(*v, state));
  while ((*state)->whole) {
    if (offset) *offset += (*state)->offset;
    *v = (*state)->whole;
    PetscCall(HmVecStateOf(*v, state));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t Bytes(Vec v) { return (size_t)v->map->n * sizeof(PetscScalar); }
static PetscScalar *HostArray(Vec v) { return *(PetscScalar **)v->data; }

/* Most work vectors never reach the host, so the host array waits for its first use. */
static PetscErrorCode ToHost(Vec v, HmVecState *state)
{
  PetscFunctionBegin;
  if (!state->has_host_array) {
    PetscScalar *array;
    PetscCall(PetscCalloc1(v->map->n, &array));
    PetscCall(HmVecParent(v)->replacearray(v, array));
    state->has_host_array = PETSC_TRUE;
  }
  if (v->offloadmask == PETSC_OFFLOAD_UNALLOCATED) v->offloadmask = PETSC_OFFLOAD_CPU;
  if (v->offloadmask != PETSC_OFFLOAD_GPU) PetscFunctionReturn(PETSC_SUCCESS);
  HmCallLogged(HM_Download, hm_download(HostArray(v), state->device, Bytes(v)));
  if (Bytes(v)) HmHostAccess(Bytes(v));
  v->offloadmask = PETSC_OFFLOAD_BOTH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AllocateOnDevice(Vec v, HmVecState *state)
{
  PetscFunctionBegin;
  if (state->device) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmUseDevice());
  HmCall(hm_alloc(Bytes(v), &state->pooled));
  state->device = state->pooled;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ToDevice(Vec v, HmVecState *state)
{
  PetscFunctionBegin;
  if (v->offloadmask & PETSC_OFFLOAD_GPU) PetscFunctionReturn(PETSC_SUCCESS);
  if (v->offloadmask == PETSC_OFFLOAD_UNALLOCATED) HmCall(hm_set_bytes(state->device, 0, Bytes(v)));
  else HmCallLogged(HM_Upload, hm_upload(state->device, HostArray(v), Bytes(v)));
  v->offloadmask = (PetscOffloadMask)(v->offloadmask | PETSC_OFFLOAD_GPU);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyHeld(Vec v, const HmVecState *state, hm_side to, PetscInt offset, size_t bytes)
{
  PetscFunctionBegin;
  if (!bytes) PetscFunctionReturn(PETSC_SUCCESS);
  if (to == HM_ON_DEVICE) HmCallLogged(HM_Upload, hm_upload(state->device + offset, HostArray(v) + offset, bytes));
  else HmCallLogged(HM_Download, hm_download(HostArray(v) + offset, state->device + offset, bytes));
  HmFallback("a vector whose array is out", bytes, "call VecRestoreArray() before other operations on the vector");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecEntries(Vec v, hm_side side, hm_access access, PetscScalar **array)
{
  const size_t wanted = Bytes(v);
  HmVecState *state;
  PetscInt offset = 0;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, &offset));
  PetscCall(side == HM_ON_HOST ? ToHost(v, state) : AllocateOnDevice(v, state));
  if (side == HM_ON_DEVICE && state->holders)
    PetscCall(CopyHeld(v, state, side, offset, access & HM_READ ? wanted : 0));
  else if (side == HM_ON_DEVICE && ((access & HM_READ) || wanted < Bytes(v))) PetscCall(ToDevice(v, state));
  *array = side == HM_ON_HOST ? HostArray(v) : state->device;
  if (offset) *array += offset;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecWritten(Vec v, hm_side side)
{
  const size_t written = Bytes(v);
  HmVecState *state;
  PetscInt offset = 0;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, &offset));
  if (side == HM_ON_DEVICE && state->holders) PetscCall(CopyHeld(v, state, HM_ON_HOST, offset, written));
  v->offloadmask = side == HM_ON_HOST || state->holders ? PETSC_OFFLOAD_CPU : PETSC_OFFLOAD_GPU;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A release without a hold, which PETSc's own code makes in places, does nothing. */
PetscErrorCode HmVecHold(Vec v, PetscBool hold)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, NULL));
  if (hold) v->offloadmask = PETSC_OFFLOAD_CPU;
  state->holders += hold ? 1 : state->holders ? -1 : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecIsCurrent(Vec v, hm_side side, PetscBool *current)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, NULL));
  *current = v->offloadmask != (side == HM_ON_HOST ? PETSC_OFFLOAD_GPU : PETSC_OFFLOAD_CPU) ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecShareEntries(Vec a, Vec b, PetscBool *share)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&a, &state, NULL));
  PetscCall(Resolve(&b, &state, NULL));
  *share = a == b ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecDistrustDevice(Vec v)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, NULL));
  if (v->offloadmask == PETSC_OFFLOAD_BOTH) v->offloadmask = PETSC_OFFLOAD_CPU;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also for VecGetArrayWrite(), since hypre and others read what they asked only to write. */
static PetscErrorCode GetArray(Vec v, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(HmVecEntries(v, HM_ON_HOST, HM_READ_WRITE, array));
  PetscCall(HmVecHold(v, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program may have written through an array that it got only for reading. */
PetscErrorCode HmVecRestoreHostArray(Vec v, PETSC_UNUSED PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(HmVecHold(v, PETSC_FALSE));
  PetscCall(HmVecDistrustDevice(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SettleOnHost(Vec v)
{
  HmVecState *state;
  PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(v, &state));
  PetscCheck(!state->whole, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A sub-vector or local vector cannot be given another array");
  PetscCall(HmVecEntries(v, HM_ON_HOST, HM_READ, &array));
  PetscCall(HmVecWritten(v, HM_ON_HOST));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceArray(Vec v, const PetscScalar *array)
{
  PetscFunctionBegin;
  PetscCall(SettleOnHost(v));
  PetscCall(HmVecLocalFormPlaced(v, PETSC_TRUE));
  PetscCall(HmVecParent(v)->placearray(v, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResetArray(Vec v)
{
  PetscFunctionBegin;
  PetscCall(SettleOnHost(v));
  PetscCall(HmVecParent(v)->resetarray(v));
  PetscCall(HmVecLocalFormPlaced(v, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSetType() passes NULL for a vector that had no array. */
static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  HmVecState *state;
  PetscFunctionBegin;
  if (HmVecDeclinesCopy(v)) PetscFunctionReturn(PetscFree(array));
  PetscCall(HmVecStateOf(v, &state));
  if (state->has_host_array || state->whole) PetscCall(SettleOnHost(v));
  PetscCall(HmVecParent(v)->replacearray(v, array));
  state->has_host_array = array ? PETSC_TRUE : PETSC_FALSE;
  v->offloadmask = array ? PETSC_OFFLOAD_CPU : PETSC_OFFLOAD_UNALLOCATED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetArrayOps(struct _VecOps *ops)
{
  ops->getarrayread = GetArrayRead;
  ops->getarray = ops->getarraywrite = GetArray;
  ops->restorearray = ops->restorearraywrite = HmVecRestoreHostArray;
  ops->placearray = PlaceArray;
  ops->resetarray = ResetArray;
  ops->replacearray = ReplaceArray;
}
