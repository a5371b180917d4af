/* Each entry of the list is a leaf whose root is its place in the vector, so an assembly is one move of a halo. */
#include "petsc/vec/coo.h"

#include "petsc/comm/halo.h"
#include "petsc/runtime/counters.h"
#include "petsc/vec/state.h"

typedef struct HmVecCOO {
  PetscSF sf;
  HmHalo *halo;
} HmVecCOO;

PetscErrorCode HmVecResetCOO(Vec v)
{
  HmVecState *state = HmVecStateOf(v);
  PetscFunctionBegin;
  if (!state->coo) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmHaloDestroy(&state->coo->halo));
  PetscCall(PetscSFDestroy(&state->coo->sf));
  PetscCall(PetscFree(state->coo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsOnDevice(const void *array)
{
  return array && hm_device() && hm_is_device_pointer(array) ? PETSC_TRUE : PETSC_FALSE;
}

/* Leaves in `root` the indices that count, and in `leaf` their places in the list. */
static PetscErrorCode ListEdges(Vec v, PetscCount count, const PetscInt indices[], PetscInt *edges, PetscInt **leaf,
                                PetscInt **root)
{
  const PetscLayout map = v->map;
  PetscFunctionBegin;
  PetscCheck(count < INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "hipmat: VecSetPreallocationCOO() takes fewer than 2^31 entries on one rank; use more ranks");
  PetscCall(PetscMalloc2(count, leaf, count, root));
  PetscCall(HmUseDevice());
  if (IsOnDevice(indices)) HmCall(hm_download(*root, indices, (size_t)count * sizeof *indices));
  else PetscCall(PetscArraycpy(*root, indices, count));

  for (PetscInt k = 0; k < count; k++) {
    const PetscInt index = (*root)[k];
    PetscCheck(index >= 0 || v->stash.ignorenegidx, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "COO entry %" PetscInt_FMT " has a negative index; set VEC_IGNORE_NEGATIVE_INDICES to skip such", k);
    PetscCheck(index < map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "COO entry %" PetscInt_FMT " has index %" PetscInt_FMT ", but the vector's size is %" PetscInt_FMT, k,
               index, map->N);
    if (index < 0 || (v->stash.donotstash && (index < map->rstart || index >= map->rend))) continue;
    (*leaf)[*edges] = k;
    (*root)[(*edges)++] = index;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePlan(Vec v, PetscInt edges, PetscInt leaf[], const PetscInt root[])
{
  HmVecState *state = HmVecStateOf(v);
  PetscFunctionBegin;
  PetscCall(HmVecResetCOO(v));
  PetscCall(PetscNew(&state->coo));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)v), &state->coo->sf));
  PetscCall(PetscSFSetGraphLayout(state->coo->sf, v->map, edges, leaf, PETSC_COPY_VALUES, root));
  PetscCall(HmHaloSetUpSF(state->coo->sf));
  PetscCall(HmHaloCreate(state->coo->sf, &state->coo->halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetPreallocation(Vec v, PetscCount count, const PetscInt indices[])
{
  PetscInt edges = 0, *leaf = NULL, *root = NULL;
  PetscFunctionBegin;
  PetscErrorCode error = ListEdges(v, count, indices, &edges, &leaf, &root);
  error = HmShareError(PetscObjectComm((PetscObject)v), error);
  if (!error) error = CreatePlan(v, edges, leaf, root);
  PetscCall(PetscFree2(leaf, root));
  PetscFunctionReturn(error);
}

/* The vector was preallocated while it was a host vector. */
static PetscErrorCode SetValuesByParent(Vec v, const PetscScalar values[], InsertMode mode)
{
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  int on_device = IsOnDevice(values);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &on_device, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)v)));
  PetscCheck(!on_device, PetscObjectComm((PetscObject)v), PETSC_ERR_ORDER,
             "hipmat: For values on the device, call VecSetPreallocationCOO() after the vector has its type hip");

  PetscCall(HmVecParent(v)->setvaluescoo(v, values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetTarget(Vec v, hm_side side, InsertMode mode, void **array)
{
  const size_t bytes = (size_t)v->map->n * sizeof(PetscScalar);
  PetscFunctionBegin;
  PetscCall(HmVecGetEntries(v, side, mode == INSERT_VALUES ? HM_WRITE : HM_READ_WRITE, array));
  if (mode != INSERT_VALUES) PetscFunctionReturn(PETSC_SUCCESS);

  if (side == HM_ON_DEVICE) HmCall(hm_set_bytes(*array, 0, bytes));
  else PetscCall(PetscMemzero(*array, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The sums are made where the values are. */
static PetscErrorCode SetValues(Vec v, const PetscScalar values[], InsertMode mode)
{
  const HmVecCOO *coo = HmVecStateOf(v)->coo;
  PetscFunctionBegin;
  if (!coo) PetscFunctionReturn(SetValuesByParent(v, values, mode));

  const PetscBool on_device =
      IsOnDevice(values) || (!values && HmVecIsCurrent(v, HM_ON_DEVICE)) ? PETSC_TRUE : PETSC_FALSE;
  const hm_side side = on_device ? HM_ON_DEVICE : HM_ON_HOST;
  HmMove move = {HM_TO_ROOTS, HM_ADD, values, NULL, on_device, on_device, 0};
  PetscErrorCode error = GetTarget(v, side, mode, &move.to);
  error = HmHaloExchange(coo->halo, &move, error);
  if (error) HmVecWriteFailed(v);
  else error = HmVecEntriesWritten(v, side);
  PetscCall(HmShareError(PetscObjectComm((PetscObject)v), error));

  if (on_device) HmCount(HM_COUNT_VEC);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetCOOOps(struct _VecOps *ops)
{
  ops->setpreallocationcoo = SetPreallocation;
  ops->setvaluescoo = SetValues;
}
