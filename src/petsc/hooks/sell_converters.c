/* Replaces: the constructors of seqsell and mpisell, which in a PETSc with HIP offer a conversion to its own sellhip.
   Why: MatConvert() asks the matrix for a converter before it asks the new type, and the name is ours now.
   Without it: the result would be PETSc's SELL, and its duplicates our AIJ, into which PETSc would write as SELL. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"

static HmMatMethod create_sequential, create_parallel;

static PetscErrorCode Create(Mat A, HmMatMethod original, const char converter[])
{
  PetscFunctionBegin;
  PetscCall(original(A));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, converter, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A)
{
  return Create(A, create_sequential, "MatConvert_seqsell_seqsellhip_C");
}
static PetscErrorCode CreateParallel(Mat A) { return Create(A, create_parallel, "MatConvert_mpisell_mpisellhip_C"); }

PetscErrorCode HmSellConvertersRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapMat(MATSEQSELL, CreateSequential, &create_sequential));
  PetscCall(HmWrapMat(MATMPISELL, CreateParallel, &create_parallel));
  PetscFunctionReturn(PETSC_SUCCESS);
}
