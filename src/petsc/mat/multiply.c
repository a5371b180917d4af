/* MatMult and its kin. In parallel the halo travels while the diagonal block multiplies. */
#include "petsc/mat/mat_impl.h"

PetscErrorCode HmMatGhostsDestroy(HmMatGhosts *halo)
{
  PetscFunctionBegin;
  PetscCall(HmHaloDestroy(&halo->exchange));
  PetscCall(PetscSFDestroy(&halo->sf));
  HmCall(hm_release(&halo->ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective, so it goes only by what changes on all ranks together: MPIAIJ replaces a block everywhere or nowhere. */
static PetscErrorCode UpdateHalo(Mat A, const Mat block[2], const PetscInt ghost_columns[], HmMatGhosts *halo)
{
  const PetscObjectId id[2] = {((PetscObject)block[0])->id, ((PetscObject)block[1])->id};
  PetscFunctionBegin;
  if (halo->sf && !memcmp(id, halo->block_id, sizeof id) && halo->nonzerostate == A->nonzerostate)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmMatGhostsDestroy(halo));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)A), &halo->sf));
  PetscCall(PetscSFSetGraphLayout(halo->sf, A->cmap, block[HM_OFF_DIAGONAL]->cmap->n, NULL, PETSC_COPY_VALUES,
                                  ghost_columns));
  PetscCall(HmHaloSetUpSF(halo->sf));
  PetscCall(HmHaloCreate(halo->sf, &halo->exchange));
  memcpy(halo->block_id, id, sizeof id);
  halo->nonzerostate = A->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyBlock(Mat block, PetscBool transposed, const hm_multiply *m)
{
  hm_storage *storage;
  PetscFunctionBegin;
  PetscCall(HmMirrorGet(block, transposed ? HM_MULTIPLY_TRANSPOSED : HM_MULTIPLY, &storage));
  HmCall(hm_storage_multiply(storage, m));
  /* As AIJ counts them: without an addend, each row's first product needs no addition. */
  const int64_t first_products = m->addend || transposed ? 0 : ((HmMatState *)block->spptr)->mirror.filled_rows;
  PetscCall(HmLogDeviceFlops(2.0 * storage->csr.entries - (double)first_products));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyParallel(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m,
                                    PetscErrorCode error)
{
  const PetscInt *ghost_columns;
  Mat block[2];
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, &ghost_columns));
  HmMatGhosts *halo = &((HmMatState *)A->spptr)->halo;
  PetscCall(UpdateHalo(A, block, ghost_columns, halo));
  const PetscInt ghosts = block[HM_OFF_DIAGONAL]->cmap->n;
  if (!error && !halo->ghosts) error = HmError(HM_NEW(ghosts, &halo->ghosts));
  const HmMove move = transposed ? (HmMove){HM_TO_ROOTS, HM_ADD, halo->ghosts, m->y, PETSC_TRUE, PETSC_TRUE, 0}
                                 : (HmMove){HM_TO_LEAVES, HM_REPLACE, m->x, halo->ghosts, PETSC_TRUE, PETSC_TRUE, 0};

  if (!error && transposed && ghosts)
    error = ApplyBlock(block[HM_OFF_DIAGONAL], transposed, &(hm_multiply){m->x, NULL, halo->ghosts, m->subtract});
  error = HmHaloBegin(halo->exchange, &move, error);
  if (!error && part == HM_WHOLE) error = ApplyBlock(block[HM_DIAGONAL], transposed, m);
  error = HmHaloEnd(halo->exchange, &move, error);
  if (!error && !transposed && ghosts)
    error = ApplyBlock(block[HM_OFF_DIAGONAL], transposed, &(hm_multiply){halo->ghosts, m->y, m->y, m->subtract});
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatApply(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m, PetscErrorCode error)
{
  if (HmMatIsParallel(A)) return ApplyParallel(A, transposed, part, m, error);
  return error || part != HM_WHOLE ? error : ApplyBlock(A, transposed, m);
}

static PetscErrorCode ApplyOnHost(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y, PetscBool subtract)
{
  const struct _MatOps *parent = HmMatParent(A);
  PetscFunctionBegin;
  if (addend && !subtract)
    PetscFunctionReturn((transposed ? parent->multtransposeadd : parent->multadd)(A, x, addend, y));
  PetscCall((transposed ? parent->multtranspose : parent->mult)(A, x, y));
  if (subtract) PetscCall(VecAYPX(y, -1, addend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y, PetscBool subtract)
{
  HmOperands operands = {.operation = transposed ? "MatMultTranspose" : "MatMult"};
  PetscScalar *in = NULL, *added = NULL, *out = NULL;
  PetscFunctionBegin;
  if (HmIsBoundToCPU(A)) PetscFunctionReturn(ApplyOnHost(A, transposed, x, addend, y, subtract));
  PetscErrorCode error = HmVecAcquire(&operands, x, HM_READ, &in);
  if (!error && addend && addend != y) error = HmVecAcquire(&operands, addend, HM_READ, &added);
  if (!error) error = HmVecAcquire(&operands, y, addend == y ? HM_READ_WRITE : HM_WRITE, &out);
  PetscCall(HmVecRelease(&operands, HmMatApply(A, transposed, HM_WHOLE,
                                               &(hm_multiply){in, addend == y ? out : added, out, subtract}, error)));
  PetscCall(PetscObjectStateIncrease((PetscObject)y)); /* PETSc leaves this to VecRestoreArray() */
  HmCount(transposed ? HM_COUNT_MULT_TRANSPOSE : HM_COUNT_MULT);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc locks x around these four and does not unlock it after an error, which would leave it read-only for good. */
static PetscErrorCode ApplyLocked(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  const PetscErrorCode error = Apply(A, transposed, x, addend, y, PETSC_FALSE);
  PetscInt locks = 0;
  PetscFunctionBegin;
  if (error) PetscCall(VecLockGet(x, &locks));
  if (locks > 0) PetscCall(VecLockReadPop(x));
  PetscFunctionReturn(error);
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y) { return ApplyLocked(A, PETSC_FALSE, x, NULL, y); }
static PetscErrorCode MultAdd(Mat A, Vec x, Vec addend, Vec y) { return ApplyLocked(A, PETSC_FALSE, x, addend, y); }
static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y) { return ApplyLocked(A, PETSC_TRUE, x, NULL, y); }
static PetscErrorCode MultTransposeAdd(Mat A, Vec x, Vec addend, Vec y)
{
  return ApplyLocked(A, PETSC_TRUE, x, addend, y);
}

/* MatResidual() leaves to its op the checks that MatMult() would make. */
static PetscErrorCode Residual(Mat A, Vec b, Vec x, Vec r)
{
  PetscFunctionBegin;
  if (A->ops->mult != Mult || !A->assembled || A->factortype || x == r || x->map->n != A->cmap->n ||
      r->map->n != A->rmap->n || b->map->n != r->map->n) {
    PetscCall(MatMult(A, x, r));
    PetscFunctionReturn(VecAYPX(r, -1, b));
  }
  PetscCall(VecSetErrorIfLocked(r, 4));
  PetscCall(Apply(A, PETSC_FALSE, x, b, r, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc builds the Hermitian forms from these and VecConjugate(), all on the device. */
void HmMatSetMultiplyOps(Mat A)
{
  A->ops->mult = Mult;
  A->ops->multadd = MultAdd;
  A->ops->multtranspose = MultTranspose;
  A->ops->multtransposeadd = MultTransposeAdd;
  A->ops->residual = Residual;
}
