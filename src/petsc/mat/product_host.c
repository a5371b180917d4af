#include "petsc/mat/product_host.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/convert.h"
#include "petsc/mat/parent.h"
#include "petsc/runtime/counters.h"

Mat HmProductModel(const Mat_Product *product)
{
  const Mat operands[3] = {product->A, product->B, product->C};
  for (int i = 0; i < 3; i++)
    if (operands[i] && HmMatIsOurs(operands[i])) return operands[i];
  return NULL;
}

static PetscErrorCode CallPosing(PetscErrorCode (*call)(Mat), Mat C)
{
  const Mat operands[3] = {C->product->A, C->product->B, C->product->C};
  PetscErrorCode error = PETSC_SUCCESS;
  HmPose pose = {0};

  for (int i = 0; i < 3 && !error; i++) error = HmMatPoseAsParent(operands[i], &pose);
  return HmMatEndPose(&pose, error ? error : call(C));
}

PetscErrorCode HmProductChooseHost(Mat C) { return CallPosing(MatProductSetFromOptions, C); }

PetscErrorCode HmProductSymbolicOnHost(Mat C, PetscBool blocks_too)
{
  Mat model = HmProductModel(C->product);
  PetscFunctionBegin;
  PetscCheck(C->ops->productsymbolic, PetscObjectComm((PetscObject)C), PETSC_ERR_SUP,
             "PETSc has no product %s for these matrices on the host", MatProductTypes[C->product->type]);

  PetscCall(blocks_too ? CallPosing(C->ops->productsymbolic, C) : C->ops->productsymbolic(C));
  if (model && HmMatIsPlain(C)) PetscCall(HmMatAdoptLike(C, model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compute(Mat D)
{
  PetscFunctionBegin;
  PetscCall(MatProductSetFromOptions(D));
  PetscCall(MatProductSymbolic(D));
  PetscCall(MatProductNumeric(D));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmProductNumericOnHost(Mat C)
{
  const Mat_Product *product = C->product;
  Mat D;
  PetscFunctionBegin;
  HmFallback("MatProduct", 0, "it does not fit on the device; use more GPUs");
  PetscCall(MatProductCreate(product->A, product->B, product->C, &D));
  PetscCall(MatProductSetType(D, product->type));

  PetscErrorCode error = CallPosing(Compute, D);
  if (!error) error = HmMatCopyEntries(D, C);
  PetscCall(MatDestroy(&D));
  PetscFunctionReturn(error);
}
