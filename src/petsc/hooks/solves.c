/* Replaces: the set-up and the solve of every KSP type, by ones that first borrow the vectors (vec/borrow.h).
   Why: a Krylov method clones its work vectors from the solution, and frameworks hand it host vectors, or vectors on
   arrays of their own. The operator has no say.
   Without it: the method and the finest smoother run on the host, and each multiply copies two vectors. */
#include "petsc/hooks/vec_hooks.h"
#include "petsc/mat/operators.h"
#include "petsc/mat/vectors.h"
#include "petsc/runtime/requests.h"
#include "petsc/runtime/stack.h"
#include "petsc/vec/borrow.h"
#include "petsc/vec/vec.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#define PARENT "HipmatParentSolver"
typedef PetscErrorCode (*Method)(KSP);
typedef struct {
  Method set_up, solve;
} Parent;

/* A solve that is under way. */
typedef struct Scope {
  HmBorrowed borrowed;
  struct Scope *outer;
} Scope;
static Scope *innermost;

static PetscErrorCode Survey(KSP ksp, HmOperatorParts *parts, PetscBool *on_device)
{
  PetscBool on_host_arrays;
  PetscFunctionBegin;
  *parts = (HmOperatorParts){.device = PETSC_FALSE};
  *on_device = PETSC_FALSE;
  if (!ksp->pc || !HmTypesAreRequested() || !HmDeviceVectorsAreOurs()) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmOperatorSurvey(ksp->pc->mat, parts));
  if (ksp->pc->pmat != ksp->pc->mat) PetscCall(HmOperatorSurvey(ksp->pc->pmat, parts));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &on_host_arrays, KSPIBCGS, KSPFBCGSR, KSPHIPGATHER, ""));

  /* What a shell multiplies with cannot be seen. In a program that uses our types it is taken to be those. */
  const bool presumed = parts->shell && !parts->host && HmTypesAreRequestedEverywhere();
  if (!on_host_arrays && (parts->device || presumed)) *on_device = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseDeviceVectors(PC pc)
{
  PetscFunctionBegin;
  PetscCall(HmOperatorUseDeviceVectors(pc->mat));
  if (pc->pmat != pc->mat) PetscCall(HmOperatorUseDeviceVectors(pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Before the first solve the work vectors come from a DM or from the operator, which may make host vectors. */
static PetscErrorCode SetUpOnDevice(KSP ksp, Method set_up)
{
  Mat A = ksp->pc->mat;
  HmBorrowed borrowed = NULL;
  Vec *model = NULL;
  PetscFunctionBegin;
  PetscCall(UseDeviceVectors(ksp->pc));
  if (!ksp->vec_sol && A && (ksp->dm || !HmMatMakesDeviceVectors(A))) PetscCall(KSPCreateVecs(ksp, 1, &model, 0, NULL));
  if (model) ksp->vec_sol = *model;

  PetscErrorCode error = HmVecBorrow(&borrowed, ksp->vec_sol, HM_READ);
  if (!error) error = HmVecBorrow(&borrowed, ksp->vec_rhs, HM_READ);
  if (!error) error = set_up(ksp);
  error = HmBorrowedReturn(&borrowed, error);

  if (model) ksp->vec_sol = NULL;
  if (model) PetscCall(VecDestroyVecs(1, &model));
  PetscFunctionReturn(error);
}

static PetscErrorCode HasCallbacks(KSP ksp, const HmOperatorParts *parts, PetscBool *has)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp->pc, has, PCSHELL, "python", PCCOMPOSITE, ""));
  if (parts->callback || HmIsProgramCode((const void *)ksp->converged)) *has = PETSC_TRUE;
  for (PetscInt i = 0; i < ksp->numbermonitors; i++)
    if (HmIsProgramCode((const void *)ksp->monitor[i])) *has = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* They stay borrowed until the outermost solve ends, or an inner one would upload them in each outer iteration. */
static PetscErrorCode BorrowNullSpaces(Mat A)
{
  const MatNullSpace spaces[] = {A->nullsp, A->transnullsp};
  Scope *outermost = innermost;
  PetscFunctionBegin;
  while (outermost->outer) outermost = outermost->outer;

  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(spaces); s++)
    for (PetscInt i = 0; spaces[s] && i < spaces[s]->n; i++)
      PetscCall(HmVecBorrow(&outermost->borrowed, spaces[s]->vecs[i], HM_READ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(KSP ksp)
{
  PetscBool on_device, has_callbacks;
  HmOperatorParts parts;
  PetscFunctionBegin;
  PetscCall(Survey(ksp, &parts, &on_device));
  if (on_device) {
    PetscCall(UseDeviceVectors(ksp->pc));
    PetscCall(HmVecBorrow(&innermost->borrowed, ksp->vec_sol, HM_READ_WRITE));
    PetscCall(HmVecBorrow(&innermost->borrowed, ksp->vec_rhs, HM_READ));
    PetscCall(BorrowNullSpaces(ksp->pc->mat));
    if (ksp->pc->pmat != ksp->pc->mat) PetscCall(BorrowNullSpaces(ksp->pc->pmat));
  }

  for (const Scope *scope = innermost; scope; scope = scope->outer) {
    if (!scope->borrowed) continue;
    PetscCall(HasCallbacks(ksp, &parts, &has_callbacks));
    if (has_callbacks) PetscCall(HmBorrowedWatch(scope->borrowed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp)
{
  Scope scope = {.outer = innermost};
  const Parent *parent;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)ksp, PARENT, &parent));
  if (!HmTypesAreRequested()) PetscFunctionReturn(parent->solve(ksp));

  innermost = &scope;
  PetscErrorCode error = Prepare(ksp);
  if (!error) error = parent->solve(ksp);
  innermost = scope.outer;
  PetscFunctionReturn(HmBorrowedReturn(&scope.borrowed, error));
}

/* Several types choose their solve in the set-up, and hooks below this one look at it there. */
static PetscErrorCode SetUp(KSP ksp)
{
  HmOperatorParts parts;
  PetscBool on_device;
  Parent *parent;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)ksp, PARENT, &parent));
  PetscCall(Survey(ksp, &parts, &on_device));

  if (ksp->ops->solve == Solve) ksp->ops->solve = parent->solve;
  const PetscErrorCode error = on_device ? SetUpOnDevice(ksp, parent->set_up) : parent->set_up(ksp);
  parent->solve = ksp->ops->solve;
  if (parent->solve) ksp->ops->solve = Solve;
  PetscFunctionReturn(error);
}

static PetscErrorCode Wrap(KSP ksp)
{
  Parent *parent;
  PetscFunctionBegin;
  if (!ksp->ops->setup || ksp->ops->setup == SetUp) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(&parent));
  parent->set_up = ksp->ops->setup;
  PetscCall(HmAttach((PetscObject)ksp, PARENT, parent, NULL));
  ksp->ops->setup = SetUp;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A constructor is not told its type, so each type needs one of its own. PETSc 3.26 has 50. */
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_SLOT(X)                                                                                                   \
  EIGHT(X, 00)                                                                                                         \
  EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07) EIGHT(X, 010)             \
      EIGHT(X, 011)
enum { SLOTS = 80 };
static Method parent_constructors[SLOTS];

static PetscErrorCode Create(KSP ksp, int slot)
{
  PetscFunctionBegin;
  PetscCall(parent_constructors[slot](ksp));
  PetscCall(Wrap(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define DEFINE(slot)                                                                                                   \
  static PetscErrorCode Create##slot(KSP ksp) { return Create(ksp, slot); }
EACH_SLOT(DEFINE)
#define NAME(slot) Create##slot,
static const Method constructors[SLOTS] = {EACH_SLOT(NAME)};

PetscErrorCode HmSolvesRegister(void)
{
  const char **types;
  int count;
  PetscFunctionBegin;
  if (PetscDefined(HAVE_THREADSAFETY)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPInitializePackage());
  PetscCall(PetscFunctionListGet(KSPList, &types, &count));

  for (int slot = 0; slot < PetscMin(count, SLOTS) && types[slot]; slot++) {
    PetscCall(PetscFunctionListFind(KSPList, types[slot], parent_constructors + slot));
    PetscCall(KSPRegister(types[slot], constructors[slot]));
  }
  PetscCall(PetscFree(types));
  PetscFunctionReturn(PETSC_SUCCESS);
}
