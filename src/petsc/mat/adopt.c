#include "petsc/mat/adopt.h"

#include "petsc/mat/parent.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/state.h"
#include "petsc/mat/vectors.h"
#include "petsc/runtime/requests.h"

typedef void (*Op)(void);
enum { OPS = sizeof(struct _MatOps) / sizeof(Op) };
typedef union {
  struct _MatOps named;
  Op op[OPS];
} OpTable;

static const HmMatClass *our_class;

void HmMatSetClass(const HmMatClass *class) { our_class = class; }

/* While the matrix fills a hash table, the ops that serve that stay in place. */
static void ReplaceOps(Mat A, const OpTable *after)
{
  struct _MatOps *lasting = HmMatLastingOps(A);
  const OpTable before = {*lasting};
  OpTable now = {*A->ops};

  for (int i = 0; i < OPS; i++)
    if (now.op[i] == before.op[i]) now.op[i] = after->op[i];
  *lasting = after->named;
  *A->ops = now.named;
}

static PetscErrorCode Install(Mat A, HmFamily family)
{
  const PetscBool parallel = HmMatIsParallel(A);
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatLearnParents());
  PetscCall(HmMatDropSubclass(A));
  if (!parallel) HmHostCountHolds(A);

  OpTable ops = {*HmMatLastingOps(A)};
  PetscCall(HmMatGetState(A, &state));
  state->destroy = ops.named.destroy;
  state->view = ops.named.view;
  state->adopted_late = A->preallocated;
  our_class->set_ops(&ops.named, parallel);
  ReplaceOps(A, &ops);

  PetscCall(PetscObjectChangeTypeName((PetscObject)A, HmMatTypeOf(family, parallel)));
  PetscCall(our_class->compose(A, PETSC_TRUE));
  HmSetBoundToCPU(A, PETSC_FALSE);
  PetscCall(HmMatUseDeviceVectors(A));
  HmNoteDeviceMatrix(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAdoptBlocks(Mat A)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  if (!HmMatIsParallel(A) || HmMatIsPosing(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    if (HmMatIsOurs(blocks.block[b])) continue;
    PetscCall(Install(blocks.block[b], HmMatFamily(A)));
    PetscCall(HmSettingsInherit(blocks.block[b], A, b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAdopt(Mat A, HmFamily family)
{
  PetscFunctionBegin;
  if (HmMatIsOurs(A) && HmMatFamily(A) == family) PetscFunctionReturn(PETSC_SUCCESS);

  if (HmMatIsOurs(A)) PetscCall(HmMatDisown(A));
  PetscCall(Install(A, family));
  if (A->assembled) PetscCall(HmMatAdoptBlocks(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAdoptLike(Mat A, Mat model)
{
  PetscFunctionBegin;
  if (!HmMatIsAIJ(A) || HmMatIsPosing(model)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatAdopt(A, HmMatFamily(model)));
  PetscCall(HmSettingsInherit(A, model, HM_DIAGONAL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An op that the program has replaced since the adoption stays. */
PetscErrorCode HmMatRestoreParent(Mat A)
{
  const HmMatState *state = A->spptr;
  OpTable parent = {HmMatParent(A)->ops}, ops = {*HmMatLastingOps(A)}, ours = {.op = {NULL}};
  PetscFunctionBegin;
  if (state && state->destroy) parent.named.destroy = state->destroy;
  if (state && state->view) parent.named.view = state->view;

  our_class->set_ops(&ours.named, HmMatIsParallel(A));
  for (int i = 0; i < OPS; i++)
    if (ours.op[i] && ops.op[i] == ours.op[i]) ops.op[i] = parent.op[i];
  ReplaceOps(A, &ops);

  PetscCall(HmMatDropState(A));
  PetscCall(our_class->compose(A, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Uninstall(Mat A)
{
  PetscFunctionBegin;
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatRestoreParent(A));
  PetscCall(HmSettingsInherit(A, NULL, HM_DIAGONAL));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, HmMatParentType(HmMatIsParallel(A))));
  HmSetBoundToCPU(A, PETSC_TRUE);
  PetscCall(MatSetVecType(A, VECSTANDARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatDisown(Mat A)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) PetscCall(Uninstall(blocks.block[b]));
  PetscCall(Uninstall(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
