/* Creating, duplicating and destroying our vectors, and the names hip, seqhip and mpihip. */
#include "petsc/vec/vec_impl.h"

typedef PetscErrorCode (*Constructor)(Vec);
enum { SEQUENTIAL, PARALLEL };
static struct _VecOps parents[2];

static int KindOf(Vec v) { return ((PetscObject)v)->type_name[0] == 'm' ? PARALLEL : SEQUENTIAL; }
const struct _VecOps *HmVecParent(Vec v) { return parents + KindOf(v); }

void HmVecLearnParent(Vec v)
{
  if (!HmVecParent(v)->destroy) parents[KindOf(v)] = *v->ops;
}

static PetscErrorCode Destroy(Vec v)
{
  PetscFunctionBegin;
  if (((PetscObject)v)->refct > 0) PetscFunctionReturn(HmVecShelve(v));
  PetscCall(HmVecDropState(v));
  PetscCall(HmVecParent(v)->destroy(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Construct(Vec v, int kind);

static PetscErrorCode Duplicate(Vec v, Vec *copy)
{
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)v), copy));
  PetscCall(PetscLayoutReference(v->map, &(*copy)->map));
  PetscCall(Construct(*copy, KindOf(v)));
  *(*copy)->ops = *v->ops; /* with the viewer and loader of a DM */
  (*copy)->stash.donotstash = v->stash.donotstash;
  (*copy)->stash.ignorenegidx = v->stash.ignorenegidx;
  (*copy)->bstash.bs = v->bstash.bs;
  PetscCall(PetscObjectListDuplicate(((PetscObject)v)->olist, &((PetscObject)*copy)->olist));
  PetscCall(PetscFunctionListDuplicate(((PetscObject)v)->qlist, &((PetscObject)*copy)->qlist));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent's version makes one host block for all of them. */
static PetscErrorCode DuplicateVecs(Vec v, PetscInt count, Vec *copies[])
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, copies));
  for (PetscInt i = 0; i < count; i++) PetscCall(VecDuplicate(v, *copies + i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAdopt(Vec v)
{
  PetscFunctionBegin;
  HmVecLearnParent(v);
  v->ops->destroy = Destroy;
  v->ops->duplicate = Duplicate;
  v->ops->duplicatevecs = DuplicateVecs;
  HmVecSetArrayOps(v->ops);
  HmVecSetArithmeticOps(v->ops);
  HmVecSetReductionOps(v->ops);
  HmVecSetPartOps(v->ops);
  HmVecSetScatterOps(v->ops);
  v->offloadmask = PETSC_OFFLOAD_UNALLOCATED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent is shown an empty layout, so that it allocates no host array. */
static PetscErrorCode Construct(Vec v, int kind)
{
  PetscLayout layout = v->map;
  Constructor parent;
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(VecList, kind == PARALLEL ? VECMPI : VECSEQ, &parent));
  PetscCall(PetscLayoutSetUp(layout));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_SELF, 0, 0, PetscAbs(layout->bs), &v->map));
  const PetscErrorCode error = parent(v);
  PetscCall(PetscLayoutDestroy(&v->map));
  v->map = layout;
  PetscCall(error);
  PetscCall(v->ops->replacearray(v, NULL));
  PetscCall(HmVecAdopt(v));
  /* The state rises on every rank, or only some would take the next norm from their cache. */
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In a PETSc with CUDA, our names stand for its own device vectors. */
static PetscErrorCode Create(Vec v, int kind, VecType parent)
{
  Constructor native;
  PetscBool recovered;
  PetscFunctionBegin;
  PetscCall(HmVecUnshelve(v, parent, &recovered));
  if (recovered) PetscFunctionReturn(HmVecIsOurs(v) ? PETSC_SUCCESS : HmVecAdoptGhosted(v));
  if (!HM_NATIVE) PetscFunctionReturn(Construct(v, kind));
  PetscCall(
      PetscFunctionListFind(VecList, kind == PARALLEL ? "mpi" HM_NATIVE_VEC_TYPE : "seq" HM_NATIVE_VEC_TYPE, &native));
  PetscCall(native(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Vec v) { return Create(v, SEQUENTIAL, VECSEQ); }
static PetscErrorCode CreateParallel(Vec v) { return Create(v, PARALLEL, VECMPI); }

static PetscErrorCode CreateEither(Vec v)
{
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)v), &ranks));
  PetscCall(Create(v, ranks == 1 ? SEQUENTIAL : PARALLEL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRegister(void)
{
  PetscFunctionBegin;
  PetscCall(VecInitializePackage());
  if (HM_NATIVE_HIP) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecRegister(VECHIP, CreateEither));
  PetscCall(VecRegister(VECSEQHIP, CreateSequential));
  PetscCall(VecRegister(VECMPIHIP, CreateParallel));
  if (!HM_NATIVE) PetscCall(HmScatterRegister());
  PetscCall(HmWatchForGhosts());
  PetscFunctionReturn(PETSC_SUCCESS);
}
