/* Replaces MatShellSetVecType(), so that a shell with the type "hip" makes our vectors but reports "standard".

   PETSc passes a matrix's vector type to MatCreateDenseFromVecType(), which has no registry. Without this hook, an
   explicit Schur complement of such a shell would fail with "not compiled with HIP". */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/vectors.h"

static HmMatMethod parent;
static PetscErrorCode (*parent_set_vec_type)(Mat, VecType);

static PetscErrorCode SetVecType(Mat A, VecType type)
{
  PetscFunctionBegin;
  PetscCall(parent_set_vec_type(A, type));
  if (A->ops->getvecs == HmMatCreateVecs) A->ops->getvecs = NULL; /* from an earlier call */
  PetscCall(HmMatHideVecType(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A)
{
  PetscFunctionBegin;
  PetscCall(parent(A));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatShellSetVecType_C", &parent_set_vec_type));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatShellSetVecType_C", SetVecType));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmShellVectorsRegister(void)
{
  return HM_HAS_DENSE_FROM_VEC_TYPE ? HmWrapMat(MATSHELL, Create, &parent) : PETSC_SUCCESS;
}
