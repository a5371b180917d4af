/* Replaces: the application of block Jacobi, when a rank has several blocks of one of our matrices.
   Why: PETSc's cuts the vectors' host arrays, and has no way to cut the vectors instead.
   Without it: each application takes both vectors through the host. */
#include "petsc/hooks/wrap_pc.h"
#include "petsc/vec/vec.h"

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

/* They are ours whatever the block's operator is: a program may give a block's solver a host matrix. */
static PetscErrorCode CreateVectors(PetscInt count, const KSP solvers[], Blocks *blocks)
{
  PetscFunctionBegin;
  PetscCall(PetscCalloc2(count, &blocks->x, count, &blocks->y));
  blocks->count = count;
  for (PetscInt i = 0; i < count; i++) {
    Mat block;
    PetscCall(KSPGetOperators(solvers[i], NULL, &block));
    PetscCall(VecCreate(PETSC_COMM_SELF, blocks->x + i));
    PetscCall(VecSetSizes(blocks->x[i], block->rmap->n, block->rmap->n));
    PetscCall(VecSetType(blocks->x[i], VECSEQHIP));
    PetscCall(VecDuplicate(blocks->x[i], blocks->y + i));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y)
{
  PetscInt count, rows = 0;
  Blocks *blocks;
  KSP *solvers;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, BLOCKS, &blocks));
  PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &solvers));
  if (count < 2 || !HmVecIsOurs(x) || !HmVecIsOurs(y) || !HmMatIsOurs(pc->pmat))
    PetscFunctionReturn(blocks->on_host(pc, x, y));

  if (!blocks->count) PetscCall(CreateVectors(count, solvers, blocks));
  for (PetscInt i = 0; i < count; i++) rows += blocks->x[i]->map->n;
  PetscCheck(rows == x->map->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The blocks' operators have %" PetscInt_FMT " rows in all, but this rank has %" PetscInt_FMT, rows,
             x->map->n);

  for (PetscInt i = 0, offset = 0; i < count; offset += blocks->x[i++]->map->n) {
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
PetscErrorCode HmBlockJacobiRegister(void) { return HmWrapPC(PCBJACOBI, Create, &parent); }
