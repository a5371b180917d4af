#include "petsc/mat/check.h"

#include "petsc/mat/state.h"

/* A SELL matrix has no copy in CSR order that the buffer could compare, so it is given one. */
static hm_status Compare(hm_matrix *mirror)
{
  hm_buffer *buffer = hm_matrix_buffer(mirror);
  PetscScalar *values;
  HM_TRY(hm_matrix_acquire_values(mirror, HM_READ, false, &values));
  return hm_buffer_acquire(buffer, HM_ON_DEVICE, HM_READ, hm_whole(buffer), &values);
}

PetscErrorCode HmMatCheckValues(Mat block, hm_matrix *mirror)
{
  PetscFunctionBegin;
  if (!hm_matrix_is_on_device(mirror)) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscErrorCode error = HmErrorFor(block, Compare(mirror));
  if (error) PetscCall(HmMatInvalidate(block, HM_NEW_VALUES));
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatReportStalePattern(Mat block)
{
  const char *name = ((PetscObject)block)->name;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ARG_CORRUPT,
          "hipmat: -hipmat_check found an unseen write to the pattern of Mat \"%s\". The likely cause is a write to "
          "the indices from MatGetRowIJ()",
          name ? name : "unnamed");
}

PetscErrorCode HmMatNameBlocks(Mat A)
{
  const char *outer = ((PetscObject)A)->name;
  char name[128];
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(PetscSNPrintf(name, sizeof name, "%s, %sdiagonal block", outer ? outer : "unnamed", b ? "off-" : ""));
    PetscCall(PetscObjectSetName((PetscObject)blocks.block[b], name));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
