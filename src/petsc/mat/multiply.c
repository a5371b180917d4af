#include "petsc/mat/multiply.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/vec/vec.h"

/* Collective, so it goes only by what changes on all ranks together: MPIAIJ replaces a block everywhere or nowhere. */
static PetscErrorCode UpdateGhosts(Mat A, const HmBlocks *blocks, HmMatState *state)
{
  Mat off_diagonal = blocks->block[HM_OFF_DIAGONAL];
  const PetscObjectId id[2] = {((PetscObject)blocks->block[HM_DIAGONAL])->id, ((PetscObject)off_diagonal)->id};
  PetscFunctionBegin;
  if (state->ghosts.sf && !memcmp(id, state->block_id, sizeof id) && state->nonzerostate == A->nonzerostate)
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), HmMatGhostsDestroy(&state->ghosts)));
  PetscCall(HmMatGhostsCreate(A->cmap, off_diagonal->cmap->n, blocks->ghost_columns, &state->ghosts));
  memcpy(state->block_id, id, sizeof id);
  state->nonzerostate = A->nonzerostate;
  state->has_multiplied[0] = state->has_multiplied[1] = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetMirrors(Mat A, const HmBlocks *blocks, HmPart part, hm_matrix *mirror[2])
{
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, NULL));
  if (part == HM_WHOLE) PetscCall(HmMatGetMirror(blocks->block[HM_DIAGONAL], mirror + HM_DIAGONAL));
  if (blocks->block[HM_OFF_DIAGONAL]->cmap->n)
    PetscCall(HmMatGetMirror(blocks->block[HM_OFF_DIAGONAL], mirror + HM_OFF_DIAGONAL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyParallel(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m,
                                       PetscErrorCode error)
{
  hm_matrix *mirror[2] = {NULL, NULL};
  HmMatState *state;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetState(A, &state));
  PetscCall(HmMatGetBlocks(A, &blocks));
  PetscCall(UpdateGhosts(A, &blocks, state));

  if (!error) error = GetMirrors(A, &blocks, part, mirror);
  error = HmSplitMultiply(mirror, &state->ghosts, transposed, m, error);
  if (state->has_multiplied[transposed] && !hm_buffer_is_checking()) PetscFunctionReturn(error);

  /* The halo takes an error only to the neighbours. The first multiply is the one that builds and uploads, and so
     runs out of memory; a reduction in every later one would cost each solver a synchronisation. */
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), error));
  state->has_multiplied[transposed] = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatMultiply(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m, PetscErrorCode error)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  if (HmMatIsParallel(A)) PetscFunctionReturn(MultiplyParallel(A, transposed, part, m, error));
  if (error || part != HM_WHOLE) PetscFunctionReturn(error);

  PetscCall(HmMatGetMirror(A, &mirror));
  PetscCall(HmMatrixMultiply(mirror, transposed, m));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyOnHost(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y, PetscBool subtract)
{
  const struct _MatOps *parent = &HmMatParent(A)->ops;
  PetscFunctionBegin;
  if (addend && !subtract)
    PetscFunctionReturn((transposed ? parent->multtransposeadd : parent->multadd)(A, x, addend, y));

  PetscCall((transposed ? parent->multtranspose : parent->mult)(A, x, y));
  if (subtract) PetscCall(VecAYPX(y, -1, addend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AcquireAll(HmOperands *operands, const HmVecMultiply *v, hm_multiply *m)
{
  const struct {
    Vec vector;
    const PetscScalar **array;
  } inputs[] = {
      {v->x, &m->x}, {v->addend, &m->addend}, {v->relax.scale, &m->relax.scale}, {v->relax.older, &m->relax.older}};
  hm_access access = HM_WRITE;
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(inputs); i++) {
    PetscScalar *array = NULL;
    if (inputs[i].vector == v->y) access = HM_READ_WRITE;
    else if (inputs[i].vector) PetscCall(HmVecAcquire(operands, inputs[i].vector, HM_READ, &array));
    *inputs[i].array = array;
  }

  PetscCall(HmVecAcquire(operands, v->y, access, &m->y));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(inputs); i++)
    if (inputs[i].vector == v->y) *inputs[i].array = m->y;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatApplyFused(HmArrayMultiply multiply, Mat A, PetscBool transposed, const HmVecMultiply *v,
                               PetscErrorCode error)
{
  HmOperands operands = {.operation = transposed ? "MatMultTranspose" : "MatMult"};
  hm_multiply m = {.subtract = v->subtract,
                   .rounded = v->rounded,
                   .dot = v->dot,
                   .relax = {.own = v->relax.own, .older_weight = v->relax.older_weight, .weight = v->relax.weight}};
  const int flops_per_row = (v->relax.scale ? 6 : 0) + (v->dot ? 2 : 0);
  PetscFunctionBegin;
  if (!error) error = AcquireAll(&operands, v, &m);
  PetscCall(HmVecRelease(&operands, multiply(A, transposed, &m, error)));

  PetscCall(PetscObjectStateIncrease((PetscObject)v->y)); /* PETSc leaves this to VecRestoreArray() */
  HmCount(transposed ? HM_COUNT_MULT_TRANSPOSE : HM_COUNT_MULT);
  PetscCall(HmOperationDone((PetscLogDouble)flops_per_row * v->y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatApply(HmArrayMultiply multiply, Mat A, PetscBool transposed, Vec x, Vec addend, Vec y,
                          PetscBool subtract)
{
  const HmVecMultiply plain = {.x = x, .addend = addend, .y = y, .subtract = subtract};
  return HmMatApplyFused(multiply, A, transposed, &plain, PETSC_SUCCESS);
}

PetscErrorCode HmUnlockAfterError(PETSC_UNUSED Vec x, PetscErrorCode error)
{
  PetscInt locks = 0;
  PetscFunctionBegin;
  if (error) PetscCall(VecLockGet(x, &locks));
  if (locks > 0) PetscCall(VecLockReadPop(x));
  PetscFunctionReturn(error);
}

static PetscErrorCode MultiplyWhole(Mat A, PetscBool transposed, const hm_multiply *m, PetscErrorCode error)
{
  return HmMatMultiply(A, transposed, HM_WHOLE, m, error);
}

static PetscErrorCode Apply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y, PetscBool subtract)
{
  if (HmIsBoundToCPU(A)) return ApplyOnHost(A, transposed, x, addend, y, subtract);
  return HmMatApply(MultiplyWhole, A, transposed, x, addend, y, subtract);
}

static PetscErrorCode ApplyLocked(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  return HmUnlockAfterError(x, Apply(A, transposed, x, addend, y, PETSC_FALSE));
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y) { return ApplyLocked(A, PETSC_FALSE, x, NULL, y); }
static PetscErrorCode MultAdd(Mat A, Vec x, Vec addend, Vec y) { return ApplyLocked(A, PETSC_FALSE, x, addend, y); }
static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y) { return ApplyLocked(A, PETSC_TRUE, x, NULL, y); }
static PetscErrorCode MultTransposeAdd(Mat A, Vec x, Vec addend, Vec y)
{
  return ApplyLocked(A, PETSC_TRUE, x, addend, y);
}

HmArrayMultiply HmMatArrayMultiply(Mat A) { return A->ops->mult == Mult && !HmIsBoundToCPU(A) ? MultiplyWhole : NULL; }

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
void HmMatSetMultiplyOps(struct _MatOps *ops)
{
  ops->mult = Mult;
  ops->multadd = MultAdd;
  ops->multtranspose = MultTranspose;
  ops->multtransposeadd = MultTransposeAdd;
  ops->residual = Residual;
}
