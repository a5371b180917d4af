#include "petsc/vec/type.h"

#include "petsc/runtime/requests.h"
#include "petsc/vec/arithmetic.h"
#include "petsc/vec/coo.h"
#include "petsc/vec/host_array.h"
#include "petsc/vec/implementation.h"
#include "petsc/vec/measures.h"
#include "petsc/vec/parts.h"
#include "petsc/vec/reductions.h"
#include "petsc/vec/state.h"

typedef PetscErrorCode (*Constructor)(Vec);
enum { SEQUENTIAL, PARALLEL };

static int KindOf(Vec v) { return ((PetscObject)v)->type_name[0] == 'm' ? PARALLEL : SEQUENTIAL; }

/* Ranks whose states differed would not agree on whether a norm is cached. */
PetscErrorCode HmVecLocalForm(Vec v, Vec *local)
{
  const PetscObjectState state = ((PetscObject)v)->state;
  Vec form;
  PetscFunctionBegin;
  PetscCall(VecGhostGetLocalForm(v, &form));
  *local = form == v ? NULL : form;
  PetscCall(VecGhostRestoreLocalForm(v, &form));
  ((PetscObject)v)->state = state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A vector that lives on is changing its type. The parent's destructor then keeps its data, and the state with it. */
static PetscErrorCode Destroy(Vec v)
{
  PetscFunctionBegin;
  if (!((PetscObject)v)->refct) {
    PetscCall(HmVecResetCOO(v));
    PetscCall(HmVecDestroyState(v));
  }
  PetscCall(HmVecComposeArithmetic(v, PETSC_FALSE));
  PetscCall(HmVecParent(v)->destroy(v));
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

  PetscCall(HmVecAdopt(v, PETSC_FALSE));
  /* The state rises on every rank, or only some would take the next norm from their cache. */
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the parent can copy the ghosts. It gives the copy our ops, and may ask for its array before it is ours. */
static PetscErrorCode DuplicateGhosted(Vec v, Vec *copy)
{
  const struct _VecOps ours = *v->ops;
  PetscFunctionBegin;
  v->ops->getarray = v->ops->restorearray = NULL;
  const PetscErrorCode error = HmVecParent(v)->duplicate(v, copy);
  *v->ops = ours;
  PetscCall(error);

  PetscCall(HmVecAdopt(*copy, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Duplicate(Vec v, Vec *copy)
{
  PetscFunctionBegin;
  if (HmVecStateOf(v)->local_form) PetscFunctionReturn(DuplicateGhosted(v, copy));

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

static PetscErrorCode AdoptOneForm(Vec v, PetscInt room, PetscBool keep_entries)
{
  PetscFunctionBegin;
  if (HmVecIsOurs(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmVecCreateState(v, room, keep_entries));
  HmNoteDeviceVector();

  v->ops->destroy = Destroy;
  v->ops->duplicate = Duplicate;
  v->ops->duplicatevecs = DuplicateVecs;
  HmVecSetHostArrayOps(v->ops);
  HmVecSetArithmeticOps(v->ops);
  HmVecSetReductionOps(v->ops);
  HmVecSetMeasureOps(v->ops);
  HmVecSetPartOps(v->ops);
  HmVecSetCOOOps(v->ops);
  PetscCall(HmVecComposeArithmetic(v, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAdopt(Vec v, PetscBool keep_entries)
{
  Vec local = NULL;
  PetscFunctionBegin;
  PetscCall(HmVecLocalForm(v, &local));
  PetscCall(AdoptOneForm(v, (local ? local : v)->map->n, keep_entries));
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(AdoptOneForm(local, local->map->n, keep_entries));
  PetscCall(HmVecShareWithLocalForm(v, local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Vec v, int kind)
{
  Constructor native;
  PetscFunctionBegin;
  if (HmDeviceVectorsAreOurs()) PetscFunctionReturn(Construct(v, kind));

  PetscCall(PetscFunctionListFind(VecList, HmDeviceVectors()->native_type[kind], &native));
  PetscCall(native(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Vec v) { return Create(v, SEQUENTIAL); }
static PetscErrorCode CreateParallel(Vec v) { return Create(v, PARALLEL); }

static PetscErrorCode CreateEither(Vec v)
{
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)v), &ranks));
  PetscCall(Create(v, ranks == 1 ? SEQUENTIAL : PARALLEL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecRegister(void)
{
  PetscFunctionBegin;
  PetscCall(VecRegister(VECHIP, CreateEither));
  PetscCall(VecRegister(VECSEQHIP, CreateSequential));
  PetscCall(VecRegister(VECMPIHIP, CreateParallel));
  PetscFunctionReturn(PETSC_SUCCESS);
}
