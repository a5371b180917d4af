/* Replaces: the application of GASM, for our vectors and one of our matrices.
   Why: PETSc's joins a rank's subdomains in a host vector and cuts its array. This cuts a device vector.
   Without it: each application takes five vectors through the host. */
#include "petsc/compat/layouts.h"
#include "petsc/hooks/wrap_pc.h"

#define SUBDOMAINS "HipmatSubdomains"
enum { IN, OUT };
typedef struct {
  Vec joined[2], *part[2];
  PetscInt count;
} Subdomains;

static HmParentPC parent;
static PetscErrorCode (*on_host[2])(PC, Vec, Vec); /* the second is the transpose */

static PetscErrorCode DestroyVectors(void *data)
{
  Subdomains *s = data;
  PetscFunctionBegin;
  for (int side = IN; side <= OUT; side++) {
    for (PetscInt i = 0; s->part[side] && i < s->count; i++) PetscCall(VecDestroy(s->part[side] + i));
    PetscCall(PetscFree(s->part[side]));
    PetscCall(VecDestroy(s->joined + side));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLike(Vec model, Vec *v)
{
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)model), v));
  PetscCall(VecSetLayout(*v, model->map));
  PetscCall(VecSetType(*v, VECHIP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetVectors(PC pc, Subdomains **vectors)
{
  const HmGasm *gasm = pc->data;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, SUBDOMAINS, vectors));
  if (*vectors) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(vectors));
  Subdomains *s = *vectors;
  s->count = gasm->count;
  PetscCall(HmAttach((PetscObject)pc, SUBDOMAINS, s, DestroyVectors));
  for (int side = IN; side <= OUT; side++) {
    PetscCall(CreateLike(gasm->joined_x, s->joined + side));
    PetscCall(PetscCalloc1(s->count, s->part + side));
    for (PetscInt i = 0; i < s->count; i++) PetscCall(CreateLike(gasm->x[i], s->part[side] + i));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveSubdomains(PC pc, bool transposed, const Subdomains *s)
{
  const HmGasm *gasm = pc->data;
  PetscFunctionBegin;
  for (PetscInt i = 0, offset = 0; i < s->count; offset += s->part[IN][i++]->map->n) {
    for (int side = IN; side <= OUT; side++) PetscCall(HmVecAttach(s->part[side][i], s->joined[side], offset));
    PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(gasm->solvers[i], s->part[IN][i], s->part[OUT][i]));
    PetscCall(KSPCheckSolve(gasm->solvers[i], pc, s->part[OUT][i]));
    for (int side = IN; side <= OUT; side++) PetscCall(HmVecDetach(s->part[side][i]));
  }
  PetscCall(PetscObjectStateIncrease((PetscObject)s->joined[OUT]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ScatterToZeros(VecScatter scatter, Vec from, Vec to, InsertMode join, ScatterMode direction)
{
  PetscFunctionBegin;
  PetscCall(VecSet(to, 0));
  PetscCall(VecScatterBegin(scatter, from, to, join, direction));
  PetscCall(VecScatterEnd(scatter, from, to, join, direction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyEither(PC pc, bool transposed, Vec x, Vec y)
{
  const HmGasm *gasm = pc->data;
  VecScatter restriction = gasm->type & PC_GASM_RESTRICT ? gasm->to_outer : gasm->to_inner;
  VecScatter interpolation = gasm->type & PC_GASM_INTERPOLATE ? gasm->to_outer : gasm->to_inner;
  Subdomains *s;
  PetscFunctionBegin;
  if (!HmVecIsOurs(x) || !HmVecIsOurs(y) || !HmMatIsOurs(pc->pmat) || gasm->to_permuted)
    PetscFunctionReturn(on_host[transposed](pc, x, y));

  PetscCall(GetVectors(pc, &s));
  PetscCall(ScatterToZeros(transposed ? interpolation : restriction, x, s->joined[IN], INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecSet(s->joined[OUT], 0));
  PetscCall(SolveSubdomains(pc, transposed, s));
  PetscCall(ScatterToZeros(transposed ? restriction : interpolation, s->joined[OUT], y, ADD_VALUES, SCATTER_REVERSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y) { return ApplyEither(pc, false, x, y); }
static PetscErrorCode ApplyTranspose(PC pc, Vec x, Vec y) { return ApplyEither(pc, true, x, y); }

static PetscErrorCode SetUp(PC pc)
{
  PetscFunctionBegin;
  PetscCall(parent.setup(pc));
  PetscCall(PetscObjectCompose((PetscObject)pc, SUBDOMAINS, NULL));
  if (!HmMatIsOurs(pc->pmat) || pc->ops->apply == Apply) PetscFunctionReturn(PETSC_SUCCESS);

  on_host[0] = pc->ops->apply;
  on_host[1] = pc->ops->applytranspose;
  pc->ops->apply = Apply;
  pc->ops->applytranspose = ApplyTranspose;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmGasmRegister(void) { return HM_GASM_IS_KNOWN ? HmWrapPC(PCGASM, Create, &parent) : PETSC_SUCCESS; }
