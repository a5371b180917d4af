/* Replaces the application of point-block Jacobi: PETSc inverts the blocks on the host, and the device applies them.

   PETSc chooses its device code for this at compile time. Without this hook both vectors would go through the host. */
#include "petsc/hooks/wrap_pc.h"
#include "vector/vector.h"

#define INVERSES "HipmatBlockInverses"
typedef PetscErrorCode (*Application)(PC, Vec, Vec);
typedef struct {
  PetscScalar *blocks;
  PetscInt size;
  Application on_host[2];
} Inverses;

static HmParentPC parent;

static PetscErrorCode DestroyInverses(void *data) { return HmError(hm_free(&((Inverses *)data)->blocks)); }

static PetscErrorCode ApplyEither(PC pc, PetscBool transposed, Vec x, Vec y)
{
  HmOperands operands = {.operation = "PCApply"};
  PetscScalar *in, *out;
  Inverses *inverses;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, INVERSES, &inverses));
  if (!inverses->blocks || !HmVecOnDevice(x)) PetscFunctionReturn(inverses->on_host[transposed](pc, x, y));

  PetscCall(HmVecAcquire(&operands, x, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(
      &operands, hm_block_diagonal_multiply(x->map->n, (int)inverses->size, transposed, inverses->blocks, in, out),
      (2.0 * inverses->size - 1) * x->map->n));
  PetscCall(PetscObjectStateIncrease((PetscObject)y));
  HmCount(HM_COUNT_VEC);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y) { return ApplyEither(pc, PETSC_FALSE, x, y); }
static PetscErrorCode ApplyTranspose(PC pc, Vec x, Vec y) { return ApplyEither(pc, PETSC_TRUE, x, y); }

static PetscErrorCode Upload(const PetscScalar host[], PetscInt rows, Inverses *inverses)
{
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  HmCallLogged(HM_Upload, HM_CLONE(host, (size_t)rows * (size_t)inverses->size, &inverses->blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  const PetscScalar *host;
  Inverses *inverses;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, INVERSES, &inverses));
  if (pc->ops->apply == Apply) {
    pc->ops->apply = inverses->on_host[0];
    pc->ops->applytranspose = inverses->on_host[1];
  }
  PetscCall(PetscObjectCompose((PetscObject)pc, INVERSES, NULL));

  PetscCall(parent.setup(pc));
  if (!HmMatIsOurs(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(&inverses));
  PetscCall(HmAttach((PetscObject)pc, INVERSES, inverses, DestroyInverses));
  PetscCall(MatInvertBlockDiagonal(pc->pmat, &host)); /* the matrix has kept them from the call in PETSc's set-up */
  PetscCall(MatGetBlockSize(pc->pmat, &inverses->size));
  PetscCall(HmShareError(PetscObjectComm((PetscObject)pc), Upload(host, pc->pmat->rmap->n, inverses)));

  inverses->on_host[0] = pc->ops->apply;
  inverses->on_host[1] = pc->ops->applytranspose;
  pc->ops->apply = Apply;
  pc->ops->applytranspose = ApplyTranspose;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmPointBlockRegister(void) { return HmWrapPC(PCPBJACOBI, Create, &parent); }
