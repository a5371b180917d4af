#include "petsc/mat/product_choice.h"

#include "petsc/mat/dense/state.h"
#include "petsc/mat/names.h"
#include "petsc/mat/product_dense.h"
#include "petsc/mat/product_host.h"
#include "petsc/mat/product_sparse.h"
#include "petsc/runtime/counters.h"

#define HOST_SYMBOLIC "HipmatHostSymbolic_C"

static PetscErrorCode IsSparseTimesDense(const Mat_Product *product, PetscBool *is)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)product->B, is, MATSEQDENSE, MATMPIDENSE, ""));
  if (!HmMatIsOurs(product->A) || HmIsBoundToCPU(product->A) ||
      (product->type != MATPRODUCT_AB && product->type != MATPRODUCT_AtB))
    *is = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostWasAskedFor(Mat C, PetscBool *asked)
{
  static const char *const older_names[] = {[MATPRODUCT_AB] = "-matmatmult_backend_cpu",
                                            [MATPRODUCT_AtB] = "-mattransposematmult_backend_cpu",
                                            [MATPRODUCT_ABt] = "-matmattransposemult_backend_cpu",
                                            [MATPRODUCT_PtAP] = "-matptap_backend_cpu",
                                            [MATPRODUCT_RARt] = "-matrart_backend_cpu",
                                            [MATPRODUCT_ABC] = "-matmatmatmult_backend_cpu"};
  PetscFunctionBegin;
  *asked = PETSC_FALSE;
  PetscOptionsBegin(PetscObjectComm((PetscObject)C), ((PetscObject)C)->prefix, "hipmat product options", "Mat");
  PetscCall(PetscOptionsBool("-mat_product_algorithm_backend_cpu", "Compute the product on the host",
                             "MatProductSetFromOptions", *asked, asked, NULL));
  PetscCall(PetscOptionsBool(older_names[C->product->type], "Compute this kind of product on the host",
                             "MatProductSetFromOptions", *asked, asked, NULL));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's symbolic phase also makes the dense result of a product whose numeric phase is ours. */
static PetscErrorCode HostSymbolic(Mat C)
{
  PetscErrorCode (*symbolic)(Mat);
  PetscBool dense, on_host;
  PetscFunctionBegin;
  PetscCall(IsSparseTimesDense(C->product, &dense));
  PetscCall(HostWasAskedFor(C, &on_host));
  if (dense && !on_host && HmDenseIsOurs(C->product->B)) PetscFunctionReturn(HmDenseProductSymbolic(C));

  PetscCall(PetscObjectQueryFunction((PetscObject)C, HOST_SYMBOLIC, &symbolic));
  C->ops->productsymbolic = symbolic;
  PetscCall(HmProductSymbolicOnHost(C, on_host));
  if (C->ops->productsymbolic == symbolic) C->ops->productsymbolic = HostSymbolic;

  if (dense && !on_host) C->ops->productnumeric = HmDenseProductNumeric;
  else HmFallback("MatProduct", 0, on_host ? "the host was asked for" : NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CanMultiplyOnDevice(Mat operand, Mat first, PetscBool *can)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)operand, can, MATSEQMAIJ, MATMPIMAIJ, ""));
  if (HmMatIsPlain(operand)) *can = PETSC_TRUE;
  if (HmMatIsOurs(operand) && !HmIsBoundToCPU(operand)) *can = PETSC_TRUE;
  if (*can && HmMatIsParallel(operand) != HmMatIsParallel(first)) *can = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AllSparse(Mat C, PetscBool *all)
{
  const Mat_Product *product = C->product;
  const Mat operands[3] = {product->A, product->B, product->type == MATPRODUCT_ABC ? product->C : NULL};
  PetscFunctionBegin;
  *all = C->force_diagonals ? PETSC_FALSE : PETSC_TRUE;
  for (int i = 0; i < 3 && operands[i] && *all; i++) PetscCall(CanMultiplyOnDevice(operands[i], product->A, all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatProductSetFromOptions(Mat C)
{
  PetscBool sparse, dense, on_host;
  PetscFunctionBegin;
  PetscCall(AllSparse(C, &sparse));
  PetscCall(HostWasAskedFor(C, &on_host));
  if (sparse && !on_host && HmProductModel(C->product)) {
    C->ops->productsymbolic = HmSparseProductSymbolic;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(IsSparseTimesDense(C->product, &dense));
  if (dense && !on_host && HmDenseIsNative(C->product->B)) {
    C->ops->productsymbolic = HmDenseProductSymbolic;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(HmProductChooseHost(C));
  if (!C->ops->productsymbolic) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)C, HOST_SYMBOLIC, C->ops->productsymbolic));
  C->ops->productsymbolic = HostSymbolic;
  PetscFunctionReturn(PETSC_SUCCESS);
}
