#include "petsc/pc/level_arrays.h"

#include "petsc/compat/aij.h"
#include "petsc/pc/level_host.h"

static PetscErrorCode BecomeSequential(Mat A)
{
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  PetscCheck(!level->parallel, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "A parallel matrix has no single array of values");
  PetscCall(HmLevelBecomeAIJ(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Get(Mat A, PetscScalar **values)
{
  const PetscErrorCode error = BecomeSequential(A);
  return error ? error : MatSeqAIJGetArray(A, values);
}

static PetscErrorCode GetRead(Mat A, const PetscScalar **values)
{
  const PetscErrorCode error = BecomeSequential(A);
  return error ? error : MatSeqAIJGetArrayRead(A, values);
}

static PetscErrorCode GetCSR(Mat A, const PetscInt **start, const PetscInt **column, PetscScalar **values,
                             PetscMemType *where)
{
  const PetscErrorCode error = BecomeSequential(A);
  return error ? error : MatSeqAIJGetCSRAndMemType(A, start, column, values, where);
}

PetscErrorCode HmLevelSetStandIn(Mat A, PetscInt longest_row)
{
  HmSeqAIJ *stand_in;
  PetscFunctionBegin;
  PetscCall(PetscNew(&stand_in));
  *stand_in =
      (HmSeqAIJ){.longest_row = longest_row, .get = Get, .get_read = GetRead, .get_write = Get, .get_csr = GetCSR};
  A->data = stand_in;
  PetscFunctionReturn(PETSC_SUCCESS);
}
