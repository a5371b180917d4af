/* Replaces: the application of fieldsplit, when its vectors are nests of device vectors.
   Why: it scatters to its fields, and for that a nested vector gathers its parts into a host array. Here they are
   joined on the device.
   Without it: each scatter takes the whole vector through the host. */
#include "petsc/compat/layouts.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/runtime/requests.h"

#define JOINED "HipmatJoinedVectors"
typedef PetscErrorCode (*Application)(PC, Vec, Vec);
typedef struct {
  Application parent[2]; /* the second is the transpose */
  Vec x, y;
} Joined;

static HmParentPC parent;

static PetscErrorCode DestroyVectors(void *data)
{
  Joined *joined = data;
  PetscFunctionBegin;
  PetscCall(VecDestroy(&joined->x));
  PetscCall(VecDestroy(&joined->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsNest(Vec v) { return !strcmp(((PetscObject)v)->type_name, VECNEST); }

// NOLINTBEGIN(misc-no-recursion): a nested vector's parts may be nested
static bool IsOnDevice(Vec v)
{
  if (!IsNest(v)) return HmVecIsOurs(v);

  bool all = true;
  for (PetscInt i = 0; i < HmNestOf(v)->count; i++) all = all && IsOnDevice(HmNestOf(v)->part[i]);
  return all;
}

static PetscErrorCode CopyParts(Vec v, Vec joined, ScatterMode mode)
{
  PetscFunctionBegin;
  if (!IsNest(v)) PetscFunctionReturn(mode == SCATTER_FORWARD ? VecCopy(v, joined) : VecCopy(joined, v));

  const HmNest *nest = HmNestOf(v);
  for (PetscInt i = 0; i < nest->count; i++) {
    Vec piece;
    PetscCall(VecGetSubVector(joined, nest->indices[i], &piece));
    PetscCall(CopyParts(nest->part[i], piece, mode));
    PetscCall(VecRestoreSubVector(joined, nest->indices[i], &piece));
  }
  if (mode == SCATTER_REVERSE) PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}
// NOLINTEND(misc-no-recursion)

static PetscErrorCode ApplyJoined(PC pc, bool transposed, Vec x, Vec y)
{
  Joined *joined;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, JOINED, &joined));
  if (!IsNest(x) || !IsOnDevice(x) || !IsOnDevice(y)) PetscFunctionReturn(joined->parent[transposed](pc, x, y));

  if (!joined->x) {
    PetscCall(VecCreate(PetscObjectComm((PetscObject)x), &joined->x));
    PetscCall(VecSetLayout(joined->x, x->map));
    PetscCall(VecSetType(joined->x, VECHIP));
    PetscCall(VecDuplicate(joined->x, &joined->y));
  }
  PetscCall(CopyParts(x, joined->x, SCATTER_FORWARD));
  PetscCall(joined->parent[transposed](pc, joined->x, joined->y));
  PetscCall(CopyParts(y, joined->y, SCATTER_REVERSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y) { return ApplyJoined(pc, false, x, y); }
static PetscErrorCode ApplyTranspose(PC pc, Vec x, Vec y) { return ApplyJoined(pc, true, x, y); }

static void Replace(Application *op, Application ours, Application *parents)
{
  if (!*op || *op == ours) return;
  *parents = *op;
  *op = ours;
}

static PetscErrorCode SetUp(PC pc)
{
  Joined *joined;
  PetscFunctionBegin;
  PetscCall(parent.setup(pc));
  if (!HmTypesAreRequested()) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmAttached((PetscObject)pc, JOINED, &joined));
  if (!joined) {
    PetscCall(PetscNew(&joined));
    PetscCall(HmAttach((PetscObject)pc, JOINED, joined, DestroyVectors));
  }
  PetscCall(DestroyVectors(joined));
  Replace(&pc->ops->apply, Apply, joined->parent);
  Replace(&pc->ops->applytranspose, ApplyTranspose, joined->parent + 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmNestedSplitsRegister(void) { return HmWrapPC(PCFIELDSPLIT, Create, &parent); }
