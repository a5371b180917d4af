/* Replaces the registered orderings, to send a parallel matrix of ours back into MatGetOrdering() as its parent.

   That function knows MPIAIJ by its exact name, up to PETSc 3.25. Without this hook it would return local numbers for
   our matrices, which are no permutation. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/parent.h"

static PetscFunctionList originals;

static PetscErrorCode GetOrdering(Mat A, MatOrderingType type, IS *rows, IS *columns)
{
  PetscErrorCode (*original)(Mat, MatOrderingType, IS *, IS *);
  PetscFunctionBegin;
  if (HmMatIsOurs(A) && HmMatIsParallel(A) && !HmMatIsPosing(A))
    PetscFunctionReturn(HM_POSING(A, MatGetOrdering(A, type, rows, columns)));

  PetscCall(PetscFunctionListFind(originals, type, &original));
  PetscCall(original(A, type, rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finalize(void) { return PetscFunctionListDestroy(&originals); }

PetscErrorCode HmOrderingRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PetscRegisterFinalize(Finalize));
  PetscCall(HmWrapAll(&MatOrderingList, (void (*)(void))GetOrdering, &originals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
