/* Replaces: the applications of PCMG and GAMG with an operator of ours, by the same with a step before and after.
   Why: a cycle sets each level's solution to zero, which its smoother then overwrites unread. And it borrows the
   caller's right side without a reference, and gives it back only if it succeeds.
   Without it: each level costs one more launch and pass, and KSPDestroy() after the device had run out of memory in a
   cycle would destroy that vector a second time. Single precision would leave out the finest level. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/pc/smoother.h"

#include <petsc/private/pcmgimpl.h>

static HmParentPC mg, gamg;
static struct _PCOps parent;

static PetscErrorCode GiveBack(PC pc, const void *borrowed, PetscErrorCode error)
{
  PC_MG_Levels **levels = ((PC_MG *)pc->data)->levels;
  if (!error || !levels) return error;

  PC_MG_Levels *finest = levels[levels[0]->levels - 1];
  if (finest->b == borrowed) finest->b = NULL;
  if (finest->B == borrowed) finest->B = NULL;
  return error;
}

/* Deeper hierarchies merely store their zeros. */
enum { MOST_LEVELS = 32 };

/* Only for the time of a cycle, since afterwards the program may look at a vector through a device pointer it kept. */
static PetscErrorCode Apply(PC pc, Vec b, Vec x)
{
  const PC_MG *mg = pc->data;
  HmStorage *storage[MOST_LEVELS];
  int count = 0;
  PetscFunctionBegin;
  PetscCall(HmMultigridRoundFinest(pc, PETSC_TRUE));
  for (PetscInt l = 0; l < PetscMin(mg->nlevels, MOST_LEVELS); l++) {
    Vec solution = l + 1 < mg->nlevels ? mg->levels[l]->x : x;
    if (!solution || !HmVecIsOurs(solution)) continue;
    storage[count] = HmVecStateOf(solution)->view.storage;
    storage[count]->references++;
    storage[count++]->marks_zeros++;
  }

  const PetscErrorCode error = GiveBack(pc, b, parent.apply(pc, b, x));
  while (count--) {
    storage[count]->marks_zeros--;
    PetscCall(HmStorageDestroy(storage + count));
  }
  PetscCall(HmMultigridRoundFinest(pc, PETSC_FALSE));
  PetscFunctionReturn(error);
}

static PetscErrorCode ApplyTranspose(PC pc, Vec b, Vec x) { return GiveBack(pc, b, parent.applytranspose(pc, b, x)); }
static PetscErrorCode MatApply(PC pc, Mat B, Mat X) { return GiveBack(pc, B, parent.matapply(pc, B, X)); }

static PetscErrorCode ApplyRichardson(PC pc, Vec b, Vec x, Vec work, PetscReal rtol, PetscReal atol, PetscReal dtol,
                                      PetscInt most, PetscBool from_zero, PetscInt *done,
                                      PCRichardsonConvergedReason *reason)
{
  return GiveBack(pc, b, parent.applyrichardson(pc, b, x, work, rtol, atol, dtol, most, from_zero, done, reason));
}

#define WRAP(op, ours)                                                                                                 \
  do {                                                                                                                 \
    if (pc->ops->op && pc->ops->op != (ours)) {                                                                        \
      parent.op = pc->ops->op;                                                                                         \
      pc->ops->op = (ours);                                                                                            \
    }                                                                                                                  \
  } while (0)

/* The set-up chooses some of the ops, so they are replaced after it. */
static PetscErrorCode SetUp(PC pc, const HmParentPC *class)
{
  PetscFunctionBegin;
  PetscCall(class->setup(pc));
  if (!HmMatIsOurs(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);

  WRAP(apply, Apply);
  WRAP(applytranspose, ApplyTranspose);
  WRAP(matapply, MatApply);
  WRAP(applyrichardson, ApplyRichardson);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpMG(PC pc) { return SetUp(pc, &mg); }
static PetscErrorCode SetUpGAMG(PC pc) { return SetUp(pc, &gamg); }
static PetscErrorCode CreateMG(PC pc) { return HmCreateWrappedPC(pc, SetUpMG, &mg); }
static PetscErrorCode CreateGAMG(PC pc) { return HmCreateWrappedPC(pc, SetUpGAMG, &gamg); }

PetscErrorCode HmMultigridCycleRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapPC(PCMG, CreateMG, &mg));
  PetscCall(HmWrapPC(PCGAMG, CreateGAMG, &gamg));
  PetscFunctionReturn(PETSC_SUCCESS);
}
