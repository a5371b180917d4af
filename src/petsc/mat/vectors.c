#include "petsc/mat/vectors.h"

static PetscErrorCode CreateVec(Mat A, PetscLayout layout, Vec *v)
{
  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscLayoutSetUp(layout));
  PetscCall(VecCreate(PetscObjectComm((PetscObject)A), v));
  PetscCall(VecSetLayout(*v, layout));
  PetscCall(VecSetType(*v, strcmp(A->defaultvectype, VECSTANDARD) ? A->defaultvectype : HM_NATIVE_VEC_TYPE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left)
{
  PetscFunctionBegin;
  PetscCall(CreateVec(A, A->cmap, right));
  PetscCall(CreateVec(A, A->rmap, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatHideVecType(Mat A)
{
  PetscFunctionBegin;
  if (HM_NATIVE_HIP || !strstr(A->defaultvectype, VECHIP)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatSetVecType(A, HM_NATIVE ? HM_NATIVE_VEC_TYPE : VECSTANDARD));
  if (!HM_NATIVE && !A->ops->getvecs) A->ops->getvecs = HmMatCreateVecs;
  PetscFunctionReturn(PETSC_SUCCESS);
}
