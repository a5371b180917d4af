#include "petsc/mat/host_csr.h"

#include "petsc/compat/aij.h"
#include "petsc/mat/deferred.h"

static HmSeqAIJ *DataOf(Mat block) { return block->data; }

PetscErrorCode HmMatGetBlocks(Mat A, HmBlocks *blocks)
{
  PetscFunctionBegin;
  *blocks = (HmBlocks){.count = 1, .block = {A}};
  if (!HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatMPIAIJGetSeqAIJ(A, blocks->block, blocks->block + 1, &blocks->ghost_columns));
  blocks->count = blocks->block[HM_OFF_DIAGONAL] ? 2 : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

hm_pattern HmHostPattern(Mat block)
{
  const HmSeqAIJ *aij = DataOf(block);
  return (hm_pattern){block->rmap->n, block->cmap->n, (const hm_index *)aij->start, (const hm_index *)aij->column};
}

PetscInt HmHostEntries(Mat block)
{
  const PetscInt *start = DataOf(block)->start;
  return start ? start[block->rmap->n] : 0;
}

const void *HmHostValuesAddress(Mat block) { return DataOf(block)->value; }

PetscErrorCode HmHostValues(Mat block, const PetscScalar **values)
{
  PetscFunctionBegin;
  PetscCall(HmCompleteCopy(block));
  *values = DataOf(block)->value;
  PetscCheck(*values || !HmHostEntries(block), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "hipmat: the matrix has a structure but no values");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller may pass the array to MPI or to a system call, which cannot wait for a deferred copy. */
static PetscErrorCode GetArrayRead(Mat block, const PetscScalar **values)
{
  *values = DataOf(block)->value;
  return DataOf(block)->owns_values ? PETSC_SUCCESS : HmCompleteCopy(block);
}

/* MatSetValues() passes through these two, so they do little but count. */
static PetscErrorCode GetArray(Mat block, PetscScalar **values)
{
  const PetscErrorCode error = GetArrayRead(block, (const PetscScalar **)values);
  if (!error) DataOf(block)->holds++;
  return error;
}

static PetscErrorCode RestoreArray(Mat block, PetscScalar **values)
{
  if (DataOf(block)->holds) DataOf(block)->holds--;
  if (values) *values = NULL;
  return PETSC_SUCCESS;
}

/* MatSeqAIJGetCSRAndMemType() has no restore, so values that it gives out are held for good. */
static PetscErrorCode GetCSR(Mat block, const PetscInt **start, const PetscInt **column, PetscScalar **values,
                             PetscMemType *where)
{
  HmSeqAIJ *aij = DataOf(block);
  if (start) *start = aij->start;
  if (column) *column = aij->column;
  if (where) *where = PETSC_MEMTYPE_HOST;
  if (!values) return PETSC_SUCCESS;

  if (aij->holds < INT_MAX / 2) aij->holds++;
  return GetArrayRead(block, (const PetscScalar **)values);
}

void HmHostCountHolds(Mat block)
{
  HmSeqAIJ *aij = DataOf(block);
  aij->get = aij->get_write = GetArray;
  aij->restore = aij->restore_write = RestoreArray;
  aij->get_read = GetArrayRead;
  aij->get_csr = GetCSR;
}

PetscBool HmHostValuesAreHeld(Mat block) { return DataOf(block)->holds ? PETSC_TRUE : PETSC_FALSE; }

static PetscBool HasOwnArrays(Mat block)
{
  PetscObject arrays = NULL;
  return !PetscObjectQuery((PetscObject)block, HM_OWN_ARRAYS, &arrays) && arrays ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmHostValuesAreLent(Mat block)
{
  const HmSeqAIJ *aij = DataOf(block);
  return aij->value && !aij->owns_values && !HasOwnArrays(block) && !HmDeferredIsSetUp(block) ? PETSC_TRUE
                                                                                              : PETSC_FALSE;
}

PetscBool HmHostPatternIsLent(Mat block)
{
  const HmSeqAIJ *aij = DataOf(block);
  return aij->start && !aij->owns_pattern && !aij->pattern_owner && !HasOwnArrays(block) ? PETSC_TRUE : PETSC_FALSE;
}
