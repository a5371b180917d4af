/* Replaces: the set-up and the solve of every KSP type, by ones that first borrow the vectors (vec/borrow.h).
   They also convert the operators under -hipmat_convert, and tell the report where iterations begin. And PETSc's own
   calls of KSPCreateVecs() and KSPSetUp() (redirect.c).
   KSPMatSolve() likewise solves for host blocks on device copies (ksp/block_solve.h).
   Why: a Krylov method clones its work vectors from the solution, and frameworks hand it host vectors, or vectors on
   arrays of their own. The operator has no say.
   Without it: the method and the finest smoother run on the host, and each multiply copies two vectors. */
#include "petsc/hooks/redirect.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/ksp/block_solve.h"
#include "petsc/mat/operators.h"
#include "petsc/mat/vectors.h"
#include "petsc/runtime/iterations.h"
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
  HmBlockSolve block_solve;
  bool only_converts; /* the type itself needs no set-up for a new operator */
} Parent;

typedef struct {
  HmSolve solve; /* first, so that one stands for the other */
  HmBorrowed borrowed;
} Scope;

static Scope *Outer(const Scope *scope) { return (Scope *)scope->solve.outer; }

static bool IsA(KSP ksp, KSPType type) { return !strcmp(((PetscObject)ksp)->type_name, type); }

static PetscErrorCode Survey(KSP ksp, HmOperatorParts *parts, PetscBool *on_device)
{
  PetscFunctionBegin;
  *parts = (HmOperatorParts){.device = PETSC_FALSE};
  *on_device = PETSC_FALSE;
  if (!ksp->pc || IsA(ksp, KSPHIPGATHER)) PetscFunctionReturn(PETSC_SUCCESS);

  const Mat operators[] = {ksp->pc->mat, ksp->pc->pmat};
  for (int i = 0; i < (operators[0] == operators[1] ? 1 : 2); i++) {
    if (HmConversionType()) PetscCall(HmOperatorConvert(operators[i], HmConversionType()));
    PetscCall(HmOperatorSurvey(operators[i], parts));
  }
  /* Those two loop over host arrays. */
  if (!HmDeviceVectorsAreOurs() || IsA(ksp, KSPIBCGS) || IsA(ksp, KSPFBCGSR)) PetscFunctionReturn(PETSC_SUCCESS);

  /* What a shell multiplies with cannot be seen. In a program that uses our types it is taken to be those. */
  const bool presumed = parts->shell && !parts->host && HmTypesAreRequestedEverywhere();
  if (parts->device || presumed) *on_device = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseDeviceVectors(PC pc)
{
  PetscFunctionBegin;
  PetscCall(HmOperatorUseDeviceVectors(pc->mat));
  if (pc->pmat != pc->mat) PetscCall(HmOperatorUseDeviceVectors(pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The vectors that a KSP clones. Before the first solve they would come from a DM or from the operator, which may make
   host vectors, so one of those stands in for the solution. */
typedef struct {
  HmBorrowed borrowed;
  Vec *stand_in;
} Models;

static PetscErrorCode BorrowModels(KSP ksp, Models *models)
{
  Mat A = ksp->pc->mat;
  PetscFunctionBegin;
  PetscCall(UseDeviceVectors(ksp->pc));
  if (!ksp->vec_sol && A && (ksp->dm || !HmMatMakesDeviceVectors(A)))
    PetscCall(KSPCreateVecs(ksp, 1, &models->stand_in, 0, NULL));
  if (models->stand_in) ksp->vec_sol = *models->stand_in;

  PetscCall(HmVecBorrow(&models->borrowed, ksp->vec_sol, HM_READ));
  PetscCall(HmVecBorrow(&models->borrowed, ksp->vec_rhs, HM_READ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReturnModels(KSP ksp, Models *models, PetscErrorCode error)
{
  PetscFunctionBegin;
  error = HmBorrowedReturn(&models->borrowed, error);
  if (!models->stand_in) PetscFunctionReturn(error);

  ksp->vec_sol = NULL;
  PetscCall(VecDestroyVecs(1, &models->stand_in));
  PetscFunctionReturn(error);
}

/* Multigrid asks its smoothers for the vectors of its levels. */
static PetscErrorCode CreateVecs(KSP ksp, PetscInt rights, Vec *right[], PetscInt lefts, Vec *left[])
{
  Models models = {NULL, NULL};
  PetscBool on_device = PETSC_FALSE;
  HmOperatorParts parts;
  PetscFunctionBegin;
  if (((PetscObject)ksp)->type_name) PetscCall(Survey(ksp, &parts, &on_device));

  PetscErrorCode error = on_device ? BorrowModels(ksp, &models) : PETSC_SUCCESS;
  if (!error) error = KSPCreateVecs(ksp, rights, right, lefts, left);
  PetscFunctionReturn(ReturnModels(ksp, &models, error));
}

/* A composite preconditioner applies its members without a solve in which we would see them. */
static PetscErrorCode HasCallbacks(KSP ksp, const HmOperatorParts *parts, PetscBool *has)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp->pc, has, PCSHELL, "python", PCCOMPOSITE, ""));
  if (parts->callback || IsA(ksp, "python") || HmIsProgramCode((const void *)ksp->converged)) *has = PETSC_TRUE;
  for (PetscInt i = 0; i < ksp->numbermonitors; i++)
    if (HmIsProgramCode((const void *)ksp->monitor[i])) *has = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* True on one rank, for what is counted once. */
static PetscBool HoldsFirstRow(KSP ksp)
{
  return ksp->vec_sol->map->n && !ksp->vec_sol->map->rstart ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode Describe(KSP ksp, const HmOperatorParts *parts, HmSolve *solve)
{
  const char *prefix = ((PetscObject)ksp)->prefix;
  const bool sets_up = prefix && strstr(prefix, "esteig_"); /* estimates eigenvalues for a smoother */
  PetscFunctionBegin;
  if (!HmInnermostSolve() && !sets_up && parts->host_aij && !parts->device && HoldsFirstRow(ksp))
    HmCount(HM_COUNT_HOST_AIJ_SOLVE);
  if (!HmTypesAreRequested()) PetscFunctionReturn(PETSC_SUCCESS);

  ksp->its = 0;
  if (!sets_up && !IsA(ksp, KSPPREONLY)) solve->iteration = &ksp->its;
  solve->vector_bytes = (size_t)ksp->vec_sol->map->n * sizeof(PetscScalar);
  solve->first_rank = HoldsFirstRow(ksp);
  solve->preconditioner = ((PetscObject)ksp->pc)->type_name;
  PetscCall(HasCallbacks(ksp, parts, &solve->has_callbacks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* They stay borrowed until the outermost solve ends, or an inner one would upload them in each outer iteration. */
static PetscErrorCode BorrowNullSpaces(Scope *scope, Mat A)
{
  const MatNullSpace spaces[] = {A->nullsp, A->transnullsp};
  PetscFunctionBegin;
  while (Outer(scope)) scope = Outer(scope);

  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(spaces); s++)
    for (PetscInt i = 0; spaces[s] && i < spaces[s]->n; i++)
      PetscCall(HmVecBorrow(&scope->borrowed, spaces[s]->vecs[i], HM_READ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Borrow(Scope *scope, KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(UseDeviceVectors(ksp->pc));
  PetscCall(HmVecBorrow(&scope->borrowed, ksp->vec_sol, HM_READ_WRITE));
  PetscCall(HmVecBorrow(&scope->borrowed, ksp->vec_rhs, HM_READ));
  PetscCall(BorrowNullSpaces(scope, ksp->pc->mat));
  if (ksp->pc->pmat != ksp->pc->mat) PetscCall(BorrowNullSpaces(scope, ksp->pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp)
{
  Scope scope = {.borrowed = NULL};
  const Parent *parent;
  HmOperatorParts parts;
  PetscBool on_device;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)ksp, PARENT, &parent));
  PetscCall(Survey(ksp, &parts, &on_device));
  PetscCall(Describe(ksp, &parts, &scope.solve));

  HmSolveBegin(&scope.solve);
  PetscErrorCode error = on_device ? Borrow(&scope, ksp) : PETSC_SUCCESS;
  for (const Scope *s = &scope; s && scope.solve.has_callbacks && !error; s = Outer(s))
    error = HmBorrowedWatch(s->borrowed);
  if (!error) error = parent->solve(ksp);
  HmSolveEnd(&scope.solve);
  PetscFunctionReturn(HmBorrowedReturn(&scope.borrowed, error));
}

static PetscErrorCode BlockSolve(KSP ksp, Mat B, Mat X)
{
  const Parent *parent;
  HmOperatorParts parts;
  PetscBool on_device;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)ksp, PARENT, &parent));
  PetscCall(Survey(ksp, &parts, &on_device));
  PetscCall(on_device ? HmSolveOnDeviceCopies(parent->block_solve, ksp, B, X) : parent->block_solve(ksp, B, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Several types choose their solve in the set-up, and hooks below this one look at it there. */
static PetscErrorCode SetUp(KSP ksp)
{
  Models models = {NULL, NULL};
  HmOperatorParts parts;
  PetscBool on_device;
  Parent *parent;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)ksp, PARENT, &parent));
  PetscCall(Survey(ksp, &parts, &on_device));
  if (ksp->setupstage == KSP_SETUP_NEWMATRIX && parent->only_converts) PetscFunctionReturn(PETSC_SUCCESS);

  if (parent->only_converts) ksp->setupnewmatrix = PETSC_FALSE;
  if (ksp->ops->solve == Solve) ksp->ops->solve = parent->solve;
  PetscErrorCode error = on_device ? BorrowModels(ksp, &models) : PETSC_SUCCESS;
  if (!error) error = parent->set_up(ksp);
  error = ReturnModels(ksp, &models, error);
  parent->solve = ksp->ops->solve;
  if (parent->solve) ksp->ops->solve = Solve;
  if (ksp->ops->matsolve != BlockSolve) parent->block_solve = ksp->ops->matsolve;
  if (parent->block_solve) ksp->ops->matsolve = BlockSolve;

  /* A later operator must be converted before its preconditioner is built. */
  parent->only_converts = HmConversionType() && !ksp->setupnewmatrix;
  if (parent->only_converts) ksp->setupnewmatrix = PETSC_TRUE;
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

/* A constructor is not told its type, so each type needs one of its own. They are numbered in octal. Types
   beyond the last are wrapped as late ones are. */
// clang-format off
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_SLOT(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) \
                     EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07) EIGHT(X, 010) EIGHT(X, 011)
// clang-format on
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

/* For a type that was registered after this library, as petsc4py's is. */
static PetscErrorCode SetUpAnyType(KSP ksp)
{
  Method create = NULL;
  int slot = 0;
  PetscFunctionBegin;
  if (ksp && ksp->setupstage == KSP_SETUP_NEW && ((PetscObject)ksp)->type_name)
    PetscCall(PetscFunctionListFind(KSPList, ((PetscObject)ksp)->type_name, &create));
  while (create && slot < SLOTS && constructors[slot] != create) slot++;
  if (slot == SLOTS) PetscCall(Wrap(ksp));
  PetscFunctionReturn(KSPSetUp(ksp));
}

PetscErrorCode HmSolvesRegister(void)
{
  static const HmRedirection table[] = {
      HM_REDIRECTION(KSPCreateVecs, CreateVecs), HM_REDIRECTION(KSPSetUp, SetUpAnyType), {NULL, NULL}};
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
  PetscCall(HmRedirect(table));
  PetscFunctionReturn(PETSC_SUCCESS);
}
