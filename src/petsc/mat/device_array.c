#include "petsc/mat/device_array.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/settings.h"

static PetscErrorCode CheckType(Mat A)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCheck(HmMatIsOurs(A) && !HmMatIsParallel(A), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "This needs a seqaijhipsparse or seqsellhip matrix, not %s; MatMPIAIJGetSeqAIJ() gives the blocks of a "
             "parallel one",
             ((PetscObject)A)->type_name);
  PetscCheck(A->assembled && !A->factortype, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix must be assembled, and not factored");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the vendor's form has them, so a matrix of another format makes one for the purpose. */
static hm_status FindFilledStarts(hm_matrix *mirror, HmMatState *state, const int **start)
{
  const hm_format csr = {.sell = false};
  if (!state->csr_form) HM_TRY(hm_matrix_create(hm_matrix_structure(mirror), &csr, &state->csr_form));
  HM_TRY(hm_matrix_build_form(state->csr_form, false));
  (void)hm_matrix_filled_rows(state->csr_form, start);
  return HM_OK;
}

PetscErrorCode HmMatGetDevicePattern(Mat A, PetscBool compressed, const int **start, const int **column)
{
  const int *filled_start = NULL;
  hm_matrix *mirror;
  hm_format format;
  hm_csr pattern;
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMatGetMirror(A, &mirror));
  HmCall(hm_structure_csr(hm_matrix_structure(mirror), &pattern));

  PetscCall(HmSettingsGetFormat(A, HM_DIAGONAL, &format));
  if (compressed && start && format.sell) {
    HmCall(FindFilledStarts(mirror, A->spptr, &filled_start));
  } else if (compressed && start) {
    PetscCall(HmMatrixBuildForm(mirror, PETSC_FALSE));
    (void)hm_matrix_filled_rows(mirror, &filled_start);
  }

  if (start) *start = filled_start ? filled_start : pattern.start;
  if (column) *column = pattern.column;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetDeviceValues(Mat A, hm_access access, PetscScalar **values)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMatGetMirror(A, &mirror));
  PetscCall(HmMatrixAcquireValues(mirror, access, PETSC_TRUE, values));
  if (access & HM_WRITE) ((HmMatState *)A->spptr)->device_array_out = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatRestoreDeviceValues(Mat A, hm_access access, PetscScalar **values)
{
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMatDetectChanges(A, NULL));

  HmMatState *state = A->spptr;
  PetscCheck(state->mirror && (hm_matrix_buffer(state->mirror)->device || !HmHostEntries(A)), PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE, "The matrix has no device array out, or its pattern changed meanwhile");
  if (values) *values = NULL;
  if (!(access & HM_WRITE)) PetscFunctionReturn(PETSC_SUCCESS);

  state->device_array_out = PETSC_FALSE;
  PetscCall(HmMatEndWrite(A, PETSC_SUCCESS));
  PetscFunctionReturn(PETSC_SUCCESS);
}
