/* Replaces MatAXPY() of seqaij and mpiaij with ours, which does nothing new for them.

   PETSc uses a type's own sum only if both matrices have the same op. Without this hook, the sum of a host matrix and
   one of ours would be inserted row by row, forget the flags, and fail on new entries if the pattern is unknown. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/update.h"

static HmMatMethod parents[2];

static PetscErrorCode Create(Mat A, HmMatMethod parent)
{
  PetscFunctionBegin;
  PetscCall(parent(A));
  if (HmMatIsPlain(A)) HmMatShareAXPY(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A) { return Create(A, parents[0]); }
static PetscErrorCode CreateParallel(Mat A) { return Create(A, parents[1]); }

PetscErrorCode HmMixedSumsRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapMat(MATSEQAIJ, CreateSequential, parents));
  PetscCall(HmWrapMat(MATMPIAIJ, CreateParallel, parents + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}
