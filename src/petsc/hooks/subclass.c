/* Replaces the conversions behind MatSeqAIJSetType(), so that one of our matrices becomes plain first.

   That function asks the matrix nothing, and seqaijperm and its kin take over `spptr` and some of the ops. Without this
   hook our other ops would go on to read their data as ours. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/adopt.h"

typedef PetscErrorCode (*Conversion)(Mat, MatType, MatReuse, Mat *);
static PetscFunctionList originals;

static PetscErrorCode Convert(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  Conversion original;
  PetscFunctionBegin;
  if (HmMatIsOurs(A)) PetscCall(HmMatDisown(A));
  PetscCall(PetscFunctionListFind(originals, type, &original));
  PetscCall(original(A, type, reuse, B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finalize(void) { return PetscFunctionListDestroy(&originals); }

PetscErrorCode HmSubclassRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PetscRegisterFinalize(Finalize));
  PetscCall(HmWrapAll(&MatSeqAIJList, (void (*)(void))Convert, &originals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
