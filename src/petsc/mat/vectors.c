#include "petsc/mat/vectors.h"

#include "petsc/vec/implementation.h"

VecType HmDeviceVecType(void)
{
  return HmDeviceVectorsAreOurs() ? VECHIP : HmDeviceVectors()->native_type[0] + strlen(VECSEQ);
}

static PetscErrorCode CreateVec(Mat A, PetscLayout layout, VecType type, Vec *v)
{
  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscLayoutSetUp(layout));
  PetscCall(VecCreate(PetscObjectComm((PetscObject)A), v));
  PetscCall(VecSetLayout(*v, layout));
  PetscCall(VecSetType(*v, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateVecs(Mat A, VecType type, Vec *right, Vec *left)
{
  PetscFunctionBegin;
  PetscCall(CreateVec(A, A->cmap, type, right));
  PetscCall(CreateVec(A, A->rmap, type, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left)
{
  return CreateVecs(A, strcmp(A->defaultvectype, VECSTANDARD) ? A->defaultvectype : HmDeviceVecType(), right, left);
}

PetscErrorCode HmMatCreateDeviceVecs(Mat A, Vec *right, Vec *left)
{
  if (!strcmp(A->defaultvectype, VECSEQ)) return CreateVecs(A, VECSEQHIP, right, left);
  if (!strcmp(A->defaultvectype, VECMPI)) return CreateVecs(A, VECMPIHIP, right, left);
  return HmMatCreateVecs(A, right, left);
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

PetscBool HmMatMakesDeviceVectors(Mat A)
{
  return A->ops->getvecs == HmMatCreateVecs || A->ops->getvecs == HmMatCreateDeviceVecs ? PETSC_TRUE : PETSC_FALSE;
}
