/* Local vectors and sub-vectors. Where the entries are contiguous they are the whole's own, on both sides. */
#include "petsc/vec/vec_impl.h"

#define SUBVECTOR "HipmatSubVector"
typedef struct {
  VecScatter scatter; /* NULL when contiguous */
  PetscObjectState state;
} SubVector;

PetscErrorCode HmVecAttach(Vec part, Vec whole, PetscInt offset)
{
  HmVecState *state;
  PetscFunctionBegin;
  PetscCall(HmVecStateOf(part, &state));
  PetscCall(PetscObjectReference((PetscObject)whole));
  PetscCall(VecDestroy(&state->whole));
  state->whole = whole;
  state->offset = offset;
  PetscCall(PetscObjectStateIncrease((PetscObject)part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecDetach(Vec part) { return HmVecAttach(part, NULL, 0); }

/* Block Jacobi passes host vectors that have no array; they become ours, so that the block's solve stays on the device.
 */
static PetscErrorCode GetLocal(Vec v, Vec w, hm_access access)
{
  PetscScalar *array;
  PetscBool sequential;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)w, VECSEQ, &sequential));
  if (sequential && !HmVecIsOurs(w) && !*(PetscScalar **)w->data) PetscCall(HmVecAdopt(w));
  if (HmVecIsOurs(w)) PetscFunctionReturn(HmVecAttach(w, v, 0));
  PetscCall(HmVecEntries(v, HM_ON_HOST, access, &array));
  if (access & HM_WRITE) PetscCall(HmVecHold(v, PETSC_TRUE));
  PetscCall(VecPlaceArray(w, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetLocalVector(Vec v, Vec w) { return GetLocal(v, w, HM_READ_WRITE); }
static PetscErrorCode GetLocalVectorRead(Vec v, Vec w) { return GetLocal(v, w, HM_READ); }
static PetscErrorCode RestoreLocalVectorRead(PETSC_UNUSED Vec v, Vec w)
{
  return HmVecIsOurs(w) ? HmVecDetach(w) : VecResetArray(w);
}

static PetscErrorCode RestoreLocalVector(Vec v, Vec w)
{
  PetscFunctionBegin;
  if (!HmVecIsOurs(w)) PetscCall(HmVecHold(v, PETSC_FALSE));
  PetscCall(RestoreLocalVectorRead(v, w));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(MPI_Comm comm, PetscInt n, PetscInt N, PetscInt block_size, Vec *v)
{
  PetscFunctionBegin;
  PetscCall(VecCreate(comm, v));
  PetscCall(VecSetSizes(*v, n, N));
  PetscCall(VecSetBlockSize(*v, block_size));
  PetscCall(VecSetType(*v, VECHIP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLocalVector(Vec v, Vec *w)
{
  return Create(PETSC_COMM_SELF, v->map->n, v->map->n, PetscAbs(v->map->bs), w);
}

static PetscErrorCode DestroySubVector(void *data) { return VecScatterDestroy(&((SubVector *)data)->scatter); }

static PetscErrorCode GetSubVector(Vec x, IS is, Vec *y)
{
  const PetscInt vector_block = PetscAbs(x->map->bs);
  MPI_Comm comm = PetscObjectComm((PetscObject)x);
  PetscInt n, N, start, block, locks;
  PetscBool contiguous;
  SubVector *record;
  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(is, &n));
  PetscCall(ISGetSize(is, &N));
  PetscCall(ISGetBlockSize(is, &block));
  PetscCall(ISContiguousLocal(is, x->map->rstart, x->map->rend, &start, &contiguous));
  int everywhere[2] = {contiguous, contiguous && n % vector_block == 0 && (!n || start % vector_block == 0)};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, everywhere, 2, MPI_INT, MPI_MIN, comm));
  PetscCall(Create(comm, n, N, block > 1 ? block : everywhere[1] ? vector_block : 1, y));
  PetscCall(PetscNew(&record));
  PetscCall(HmAttach((PetscObject)*y, SUBVECTOR, record, DestroySubVector));
  if (everywhere[0]) {
    PetscCall(HmVecAttach(*y, x, n ? start : 0));
    PetscCall(VecLockGet(x, &locks));
    if (locks > 0) PetscCall(VecLockReadPush(*y));
  } else {
    PetscCall(VecScatterCreate(x, is, *y, NULL, &record->scatter));
    PetscCall(VecScatterBegin(record->scatter, x, *y, INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecScatterEnd(record->scatter, x, *y, INSERT_VALUES, SCATTER_FORWARD));
  }
  PetscCall(PetscObjectStateGet((PetscObject)*y, &record->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreSubVector(Vec x, PETSC_UNUSED IS is, Vec *y)
{
  SubVector *record;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)*y, SUBVECTOR, &record));
  PetscCheck(record, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "This vector did not come from VecGetSubVector()");
  if (((PetscObject)*y)->state != record->state) {
    PetscCall(VecSetErrorIfLocked(x, 1));
    if (record->scatter) PetscCall(VecScatterBegin(record->scatter, *y, x, INSERT_VALUES, SCATTER_REVERSE));
    if (record->scatter) PetscCall(VecScatterEnd(record->scatter, *y, x, INSERT_VALUES, SCATTER_REVERSE));
    PetscCall(PetscObjectStateIncrease((PetscObject)x));
  }
  PetscCall(VecDestroy(y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetPartOps(struct _VecOps *ops)
{
  ops->createlocalvector = CreateLocalVector;
  ops->getlocalvector = GetLocalVector;
  ops->getlocalvectorread = GetLocalVectorRead;
  ops->restorelocalvector = RestoreLocalVector;
  ops->restorelocalvectorread = RestoreLocalVectorRead;
  ops->getsubvector = GetSubVector;
  ops->restoresubvector = RestoreSubVector;
}
