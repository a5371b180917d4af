#include "petsc/vec/borrow.h"

#include "petsc/compat/layouts.h"
#include "petsc/vec/aliases.h"
#include "petsc/vec/arithmetic.h"
#include "petsc/vec/coo.h"
#include "petsc/vec/held_arrays.h"
#include "petsc/vec/state.h"
#include "petsc/vec/type.h"

/* What a host vector, or its local form, was before it became ours. */
typedef struct {
  Vec v;
  struct _VecOps ops;
  HmVecHeader header;
  PetscBool native;
  PetscOffloadMask mask;
} HostForm;

struct HmBorrowed {
  Vec v;
  HmStorage *storage;
  PetscBool deferred, needs_watching;
  int forms; /* none for a vector that was ours already */
  HostForm form[2];
  HmBorrowed next;
};

/* Programs replace these for a weighted inner product, or one that leaves out shared entries. */
static bool HasOwnArithmetic(Vec v)
{
  const struct _VecOps *a = v->ops, *b = HmVecParent(v);
  const bool reductions = a->dot != b->dot || a->tdot != b->tdot || a->mdot != b->mdot || a->mtdot != b->mtdot ||
                          a->norm != b->norm || a->dot_local != b->dot_local || a->norm_local != b->norm_local;
  return reductions || a->set != b->set || a->copy != b->copy || a->scale != b->scale || a->axpy != b->axpy ||
         a->aypx != b->aypx || a->waxpy != b->waxpy || a->maxpy != b->maxpy;
}

/* With its allocation hidden, the array counts as lent and stays the host vector's. */
static void SaveForm(HmBorrowed b, Vec v)
{
  HmVecHeader *header = v->data;
  b->form[b->forms++] = (HostForm){v, *v->ops, *header, v->petscnative, v->offloadmask};
  header->array_allocated = NULL;
}

static PetscErrorCode Adopt(HmBorrowed b)
{
  Vec local;
  PetscFunctionBegin;
  PetscCall(HmVecLocalForm(b->v, &local));
  if (!HmHostArrayMayBeSeen(b->v) && !(local && HmHostArrayIsOut(local))) b->needs_watching = PETSC_FALSE;

  SaveForm(b, b->v);
  if (local && !HmVecIsOurs(local)) SaveForm(b, local);
  PetscCall(HmVecAdopt(b->v, PETSC_TRUE));
  for (int f = 0; f < b->forms; f++) HmVecStateOf(b->form[f].v)->array_may_be_out = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Disown(const HostForm *form)
{
  Vec v = form->v;
  const int holds = HmVecStateOf(v)->view.holds + HmVecStateOf(v)->view.read_holds;
  PetscFunctionBegin;
  PetscCall(HmVecResetCOO(v));
  PetscCall(HmVecDestroyState(v));
  PetscCall(HmVecComposeArithmetic(v, PETSC_FALSE));

  *v->ops = form->ops;
  *(HmVecHeader *)v->data = form->header;
  v->petscnative = form->native;
  v->offloadmask = form->mask;
  PetscCall(HmAliasesAdd(v->data));
  PetscCall(HmCountMoreArrays(v, holds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A callback has given it another array, and the host vector that it was is no more. */
static PetscErrorCode KeepForGood(HmBorrowed b)
{
  HmVecState *state = HmVecStateOf(b->v);
  PetscScalar *allocated = b->form[0].header.array_allocated;
  if (!state || !state->unplaced.storage) return PetscFree(allocated);

  state->unplaced.storage->allocated = allocated;
  return PETSC_SUCCESS;
}

static PetscErrorCode BecomeHostAgain(HmBorrowed b)
{
  const HmVecState *state = HmVecStateOf(b->v);
  PetscFunctionBegin;
  if (!state || state->view.storage != b->storage) PetscFunctionReturn(KeepForGood(b));
  for (int f = b->forms - 1; f >= 0; f--) PetscCall(Disown(b->form + f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Add(HmBorrowed *list, Vec v, hm_access access)
{
  HmBorrowed b;
  PetscFunctionBegin;
  PetscCall(PetscNew(&b));
  PetscCall(PetscObjectReference((PetscObject)v));
  *b = (struct HmBorrowed){.v = v, .needs_watching = access & HM_WRITE ? PETSC_TRUE : PETSC_FALSE, .next = *list};
  *list = b;

  if (!HmVecIsOurs(v)) PetscCall(Adopt(b));
  b->storage = HmVecStateOf(v)->view.storage;
  b->storage->references++;
  PetscCall(HmStorageDefer(b->storage, v, &b->deferred));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// NOLINTNEXTLINE(misc-no-recursion): a nested vector's parts may be nested
PetscErrorCode HmVecBorrow(HmBorrowed *list, Vec v, hm_access access)
{
  PetscBool nested, standard;
  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);
  if (HmVecIsOurs(v)) {
    const bool may_be_seen = HmVecIsHeld(v) || HmVecStateOf(v)->view.storage->may_be_aliased;
    PetscFunctionReturn(may_be_seen ? Add(list, v, access) : PETSC_SUCCESS);
  }

  PetscCall(PetscObjectTypeCompare((PetscObject)v, VECNEST, &nested));
  for (PetscInt i = 0; nested && i < HmNestOf(v)->count; i++)
    PetscCall(HmVecBorrow(list, HmNestOf(v)->part[i], access));

  PetscCall(PetscObjectTypeCompareAny((PetscObject)v, &standard, VECSEQ, VECMPI, ""));
  if (standard) PetscCall(HmVecLearnParent(v));
  if (standard && !HasOwnArithmetic(v)) PetscCall(Add(list, v, access));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBorrowedWatch(HmBorrowed list)
{
  PetscFunctionBegin;
  for (HmBorrowed b = list; b; b = b->next)
    if (b->deferred && b->needs_watching) HmCallFor(b->v, HmDeferralWatch(b->storage->deferral));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Return(HmBorrowed b)
{
  PetscFunctionBegin;
  const PetscErrorCode error = b->deferred ? HmStorageEndDeferral(b->storage, b->v) : PETSC_SUCCESS;
  if (b->forms) PetscCall(BecomeHostAgain(b));
  PetscCall(HmStorageDestroy(&b->storage));
  PetscCall(VecDestroy(&b->v));
  PetscCall(PetscFree(b));
  PetscFunctionReturn(error);
}

PetscErrorCode HmBorrowedReturn(HmBorrowed *list, PetscErrorCode error)
{
  while (*list) {
    HmBorrowed b = *list;
    *list = b->next;
    const PetscErrorCode late = Return(b);
    if (!error) error = late;
  }
  return error;
}
