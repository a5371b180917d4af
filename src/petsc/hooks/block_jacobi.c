/* With several blocks on a rank, PETSc's block Jacobi cuts the vectors' host arrays. Here it cuts the vectors. */
#include "petsc/hooks/wrap_pc.h"

#define BLOCKS "HipmatBlocks"
typedef struct {
  PetscErrorCode (*on_host)(PC, Vec, Vec);
  PetscInt count;
  Vec *x, *y;
} Blocks;

static HmParentPC parent;

static PetscErrorCode DestroyVectors(void *data)
{
  Blocks *blocks = data;
  PetscFunctionBegin;
  for (PetscInt i = 0; i < blocks->count; i++) {
    PetscCall(VecDestroy(blocks->x + i));
    PetscCall(VecDestroy(blocks->y + i));
  }
  blocks->count = 0;
  PetscCall(PetscFree2(blocks->x, blocks->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y)
{
  PetscInt count, offset = 0;
  Blocks *blocks;
  KSP *solvers;
  Mat block;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, BLOCKS, &blocks));
  PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &solvers));
  if (count < 2 || !HmVecOnDevice(x) || !HmVecOnDevice(y) || !HmMatIsOurs(pc->pmat))
    PetscFunctionReturn(blocks->on_host(pc, x, y));
  if (!blocks->count) PetscCall(PetscCalloc2(count, &blocks->x, count, &blocks->y));
  blocks->count = count;
  for (PetscInt i = 0; i < count; offset += blocks->x[i++]->map->n) {
    PetscCall(KSPGetOperators(solvers[i], NULL, &block));
    if (!blocks->x[i]) PetscCall(MatCreateVecs(block, blocks->x + i, blocks->y + i));
    PetscCall(HmVecAttach(blocks->x[i], x, offset));
    PetscCall(HmVecAttach(blocks->y[i], y, offset));
    PetscCall(KSPSolve(solvers[i], blocks->x[i], blocks->y[i]));
    PetscCall(KSPCheckSolve(solvers[i], pc, blocks->y[i]));
    PetscCall(HmVecDetach(blocks->x[i]));
    PetscCall(HmVecDetach(blocks->y[i]));
  }
  PetscCall(PetscObjectStateIncrease((PetscObject)y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  Blocks *blocks;
  PetscFunctionBegin;
  PetscCall(parent.setup(pc));
  if (pc->ops->apply == Apply) {
    PetscCall(HmAttached((PetscObject)pc, BLOCKS, &blocks));
    PetscFunctionReturn(DestroyVectors(blocks));
  }
  if (!HmMatIsOurs(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&blocks));
  PetscCall(HmAttach((PetscObject)pc, BLOCKS, blocks, DestroyVectors));
  blocks->on_host = pc->ops->apply;
  pc->ops->apply = Apply;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmBlockJacobiRegister(void) { return HM_NATIVE ? PETSC_SUCCESS : HmWrapPC(PCBJACOBI, Create, &parent); }
