#include "petsc/mat/vectors.h"

#include "petsc/vec/implementation.h"

VecType HmDeviceVecType(void)
{
  return HmDeviceVectorsAreOurs() ? VECHIP : HmDeviceVectors()->native_type[0] + strlen(VECSEQ);
}

static PetscErrorCode CreateVec(Mat A, PetscLayout layout, Vec *v)
{
  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscLayoutSetUp(layout));
  PetscCall(VecCreate(PetscObjectComm((PetscObject)A), v));
  PetscCall(VecSetLayout(*v, layout));
  PetscCall(VecSetType(*v, strcmp(A->defaultvectype, VECSTANDARD) ? A->defaultvectype : HmDeviceVecType()));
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
  if (!strstr(A->defaultvectype, VECHIP)) PetscFunctionReturn(PETSC_SUCCESS);

  if (!A->ops->getvecs) HmMatSetVectorOps(A->ops);
  PetscCall(HmDeviceVectorsAreOurs() ? MatSetVecType(A, VECSTANDARD) : HmMatUseDeviceVectors(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmMatSetVectorOps(struct _MatOps *ops)
{
  if (HmDeviceVectorsAreOurs()) ops->getvecs = HmMatCreateVecs;
}

PetscErrorCode HmMatUseDeviceVectors(Mat A)
{
  return HmDeviceVectorsAreOurs() ? PETSC_SUCCESS : MatSetVecType(A, HmDeviceVecType());
}

PetscBool HmMatMakesDeviceVectors(Mat A) { return A->ops->getvecs == HmMatCreateVecs ? PETSC_TRUE : PETSC_FALSE; }
