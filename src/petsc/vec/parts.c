#include "petsc/vec/parts.h"

#include "petsc/vec/aliases.h"
#include "petsc/vec/state.h"

#define SUBVECTOR "HipmatSubVector"
typedef struct {
  VecScatter scatter; /* NULL when contiguous */
  PetscObjectState state;
} SubVector;

/* Block Jacobi passes host vectors that have no array. They become ours, so that the block is solved on the device. */
static PetscErrorCode GetLocal(Vec v, Vec w, hm_access access)
{
  PetscScalar *array;
  PetscBool sequential;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)w, VECSEQ, &sequential));
  if (sequential && !HmVecIsOurs(w) && !((HmVecHeader *)w->data)->array) PetscCall(VecSetType(w, VECSEQHIP));
  if (HmVecIsOurs(w)) PetscFunctionReturn(HmVecAttach(w, v, 0));

  PetscCall(HmVecGetHostArray(v, access, &array));
  PetscCall(VecPlaceArray(w, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreLocal(Vec v, Vec w, hm_access access)
{
  PetscFunctionBegin;
  if (HmVecIsOurs(w) && HmVecStateOf(w)->view.attached) PetscFunctionReturn(HmVecDetach(w));

  PetscCall(VecResetArray(w));
  PetscCall(HmVecRestoreHostArray(v, access));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetLocalVector(Vec v, Vec w) { return GetLocal(v, w, HM_READ_WRITE); }
static PetscErrorCode GetLocalVectorRead(Vec v, Vec w) { return GetLocal(v, w, HM_READ); }
static PetscErrorCode RestoreLocalVector(Vec v, Vec w) { return RestoreLocal(v, w, HM_READ_WRITE); }
static PetscErrorCode RestoreLocalVectorRead(Vec v, Vec w) { return RestoreLocal(v, w, HM_READ); }

static PetscErrorCode Create(MPI_Comm comm, PetscInt n, PetscInt N, PetscInt block_size, Vec *v)
{
  PetscFunctionBegin;
  PetscCall(VecCreate(comm, v));
  PetscCall(VecSetSizes(*v, n, N));
  if (block_size > 1) PetscCall(VecSetBlockSize(*v, block_size));
  PetscCall(VecSetType(*v, VECHIP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLocalVector(Vec v, Vec *w)
{
  return Create(PETSC_COMM_SELF, v->map->n, v->map->n, PetscAbs(v->map->bs), w);
}

static PetscErrorCode DestroySubVector(void *data) { return VecScatterDestroy(&((SubVector *)data)->scatter); }

/* Nests and TAO's preconditioner ask for the same scattered entries in every iteration, and a new scatter would upload
   its indices each time. So the last one stays with the index set, which may change without raising its state. */
#define LAST_SCATTER "HipmatLastScatter"
typedef struct {
  VecScatter scatter;
  PetscInt n, *indices, first_row, rows;
} LastScatter;

static PetscErrorCode DestroyLastScatter(void *data)
{
  LastScatter *last = data;
  PetscCall(PetscFree(last->indices));
  return VecScatterDestroy(&last->scatter);
}

static PetscErrorCode GetScatter(Vec x, IS is, Vec y, VecScatter *scatter)
{
  const PetscInt n = y->map->n, *indices;
  LastScatter *last;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)is, LAST_SCATTER, &last));
  PetscCall(ISGetIndices(is, &indices));
  int same = last && last->scatter && last->n == n && last->first_row == x->map->rstart && last->rows == x->map->n &&
             PetscObjectComm((PetscObject)last->scatter) == PetscObjectComm((PetscObject)x) &&
             (!n || !memcmp(last->indices, indices, (size_t)n * sizeof *indices));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)x)));

  if (!same) {
    PetscCall(PetscNew(&last));
    *last = (LastScatter){.n = n, .first_row = x->map->rstart, .rows = x->map->n};
    PetscCall(HmAttach((PetscObject)is, LAST_SCATTER, last, DestroyLastScatter));
    PetscCall(PetscMalloc1(n, &last->indices));
    PetscCall(PetscArraycpy(last->indices, indices, n));
  }
  PetscCall(ISRestoreIndices(is, &indices));
  if (!same) PetscCall(VecScatterCreate(x, is, y, NULL, &last->scatter));

  PetscCall(PetscObjectReference((PetscObject)last->scatter));
  *scatter = last->scatter;
  PetscFunctionReturn(PETSC_SUCCESS);
}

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

  /* The block size is the index set's, or else the vector's if each rank takes a contiguous whole number of blocks. */
  enum { CONTIGUOUS, WHOLE_BLOCKS };
  int everywhere[2] = {contiguous, contiguous && n % vector_block == 0};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, everywhere, 2, MPI_INT, MPI_MIN, comm));
  if (block <= 1 && everywhere[WHOLE_BLOCKS]) block = vector_block;

  PetscCall(Create(comm, n, N, block, y));
  PetscCall(PetscNew(&record));
  PetscCall(HmAttach((PetscObject)*y, SUBVECTOR, record, DestroySubVector));
  if (everywhere[CONTIGUOUS]) {
    PetscCall(HmVecAttach(*y, x, n ? start : 0));
    PetscCall(VecLockGet(x, &locks));
    if (locks > 0) PetscCall(VecLockReadPush(*y));
  } else {
    PetscCall(GetScatter(x, is, *y, &record->scatter));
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
