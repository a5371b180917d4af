/* Where a vector's entries are, and moving them only when the other side asks. */
#include "address_map.h"
#include "vec_impl.h"

static PetscHmAddressMap states;

static PetscErrorCode GetArrayRead(Vec v, const PetscScalar **array)
{
  return HmVecEntries(v, HM_HOST, HM_READ, (PetscScalar **)array);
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

static PetscErrorCode ToDevice(Vec v, HmVecState *state, HmAccess access)
{
  PetscFunctionBegin;
  if (!state->device) {
    PetscCall(HmUseDevice());
    HmCall(hm_alloc(Bytes(v), &state->pooled));
    state->device = state->pooled;
  }
  if (!(access & HM_READ) || (v->offloadmask & PETSC_OFFLOAD_GPU)) PetscFunctionReturn(PETSC_SUCCESS);
  if (v->offloadmask == PETSC_OFFLOAD_UNALLOCATED) HmCall(hm_set_bytes(state->device, 0, Bytes(v)));
  else HmCallLogged(HM_Upload, hm_upload(state->device, HostArray(v), Bytes(v)));
  v->offloadmask = (PetscOffloadMask)(v->offloadmask | PETSC_OFFLOAD_GPU);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecEntries(Vec v, HmSide side, HmAccess access, PetscScalar **array)
{
  const PetscInt wanted = v->map->n;
  HmVecState *state;
  PetscInt offset = 0;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, &offset));
  PetscCall(side == HM_HOST ? ToHost(v, state) : ToDevice(v, state, wanted < v->map->n ? HM_READ_WRITE : access));
  *array = side == HM_HOST ? HostArray(v) : state->device;
  if (offset) *array += offset;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecWritten(Vec v, HmSide side)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, NULL));
  v->offloadmask = side == HM_HOST ? PETSC_OFFLOAD_CPU : PETSC_OFFLOAD_GPU;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecIsCurrent(Vec v, HmSide side, PetscBool *current)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(Resolve(&v, &state, NULL));
  *current = v->offloadmask != (side == HM_HOST ? PETSC_OFFLOAD_GPU : PETSC_OFFLOAD_CPU) ? PETSC_TRUE : PETSC_FALSE;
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
  PetscCall(HmVecEntries(v, HM_HOST, HM_READ_WRITE, array));
  PetscCall(HmVecWritten(v, HM_HOST));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The vector may have been read on the device while the array was out. A restore without a get, which PETSc's own
   code makes in places, must not undo a later write on the device. */
static PetscErrorCode RestoreArray(Vec v, PETSC_UNUSED PetscScalar **array) { return HmVecDistrustDevice(v); }

static PetscErrorCode SettleOnHost(Vec v)
{
  HmVecState *state;
  PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(v, &state));
  PetscCheck(!state->whole, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A sub-vector or local vector cannot be given another array");
  PetscCall(GetArray(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceArray(Vec v, const PetscScalar *array)
{
  PetscFunctionBegin;
  PetscCall(SettleOnHost(v));
  PetscCall(HmVecParent(v)->placearray(v, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResetArray(Vec v)
{
  PetscFunctionBegin;
  PetscCall(SettleOnHost(v));
  PetscCall(HmVecParent(v)->resetarray(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSetType() passes NULL for a vector that had no array. */
static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  HmVecState *state;
  PetscFunctionBegin;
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
  ops->restorearray = ops->restorearraywrite = RestoreArray;
  ops->placearray = PlaceArray;
  ops->resetarray = ResetArray;
  ops->replacearray = ReplaceArray;
}
