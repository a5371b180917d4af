/* Users' own kernels reach a sequential matrix's CSR arrays through these. */
#include "petsc/mat/mat_impl.h"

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

PetscErrorCode HmMatGetDevicePattern(Mat A, PetscBool compressed, const int **start, const int **column)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMirrorBuild(A, HM_CSR_ARRAYS, &mirror));
  if (start) *start = compressed && mirror->plain.filled_start ? mirror->plain.filled_start : mirror->plain.csr.start;
  if (column) *column = mirror->plain.csr.column;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetDeviceValues(Mat A, hm_access access, PetscScalar **values)
{
  HmMirror *mirror;
  hm_storage *storage;
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMirrorBuild(A, HM_CSR_ARRAYS, &mirror));
  if (access & HM_READ) PetscCall(HmMirrorGet(A, HM_CSR_ARRAYS, &storage));
  *values = mirror->plain.csr.value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatRestoreDeviceValues(Mat A, hm_access access, PetscScalar **values)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(CheckType(A));
  PetscCall(HmMirrorBuild(A, HM_WHAT_EXISTS, &mirror));
  PetscCheck(mirror->plain.csr.start, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix has no device array out, or its pattern changed meanwhile");
  if (access & HM_WRITE) PetscCall(HmValuesWritten(A, mirror->plain.csr.value));
  if (values) *values = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
