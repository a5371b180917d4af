/* Which products run on the device, and the way back to PETSc's own for the rest. */
#include "petsc/mat/product.h"

#define HOST_SYMBOLIC "HipmatHostSymbolic_C"

/* PETSc's parallel algorithms multiply the blocks, which are ours too. Those products must then stay on the host. */
static PetscBool inside_host_product;

PetscErrorCode HmProductSymbolicOnHost(Mat C, PetscBool blocks_too)
{
  const PetscBool before = inside_host_product;
  PetscFunctionBegin;
  PetscCheck(C->ops->productsymbolic, PetscObjectComm((PetscObject)C), PETSC_ERR_SUP,
             "PETSc has no product %s for these matrices on the host", MatProductTypes[C->product->type]);
  if (blocks_too) inside_host_product = PETSC_TRUE;
  const PetscErrorCode error = C->ops->productsymbolic(C);
  inside_host_product = before;
  PetscFunctionReturn(error);
}

Mat HmProductModel(const Mat_Product *product)
{
  return HmMatIsOurs(product->A)                 ? product->A
         : HmMatIsOurs(product->B)               ? product->B
         : product->C && HmMatIsOurs(product->C) ? product->C
                                                 : NULL;
}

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
  *asked = inside_host_product;
  if (*asked) PetscFunctionReturn(PETSC_SUCCESS);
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
  Mat model = HmProductModel(C->product);
  PetscFunctionBegin;
  PetscCall(IsSparseTimesDense(C->product, &dense));
  PetscCall(HostWasAskedFor(C, &on_host));
  PetscCall(PetscObjectQueryFunction((PetscObject)C, HOST_SYMBOLIC, &symbolic));
  C->ops->productsymbolic = symbolic;
  PetscCall(HmProductSymbolicOnHost(C, on_host));
  if (C->ops->productsymbolic == symbolic) C->ops->productsymbolic = HostSymbolic;
  if (dense && !on_host) C->ops->productnumeric = HmDenseProductNumeric;
  else if (!inside_host_product) HmFallback("MatProduct", 0, on_host ? "the host was asked for" : NULL);
  if (model && HmMatIsPlain(C)) PetscCall(HmMatAdoptLike(C, model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's search goes by type names and ops, so it is repeated with our operands posing as their parents. */
PetscErrorCode HmProductUseHost(Mat C)
{
  const Mat operands[3] = {C->product->A, C->product->B, C->product->C};
  char *names[3] = {NULL, NULL, NULL};
  PetscFunctionBegin;
  for (int i = 0; i < 3; i++) {
    if (!operands[i] || !HmMatIsOurs(operands[i])) continue;
    names[i] = HmMatPoseAsParent(operands[i]);
    operands[i]->ops->productsetfromoptions = HmMatParent(operands[i])->productsetfromoptions;
    PetscCall(PetscObjectComposeFunction((PetscObject)operands[i], "MatProductSetFromOptions_anytype_C", NULL));
  }
  const PetscErrorCode error = MatProductSetFromOptions(C);
  for (int i = 0; i < 3; i++) {
    if (!names[i]) continue;
    ((PetscObject)operands[i])->type_name = names[i];
    operands[i]->ops->productsetfromoptions = HmMatProductSetFromOptions;
    PetscCall(PetscObjectComposeFunction((PetscObject)operands[i], "MatProductSetFromOptions_anytype_C",
                                         HmMatProductSetFromOptions));
  }
  PetscFunctionReturn(error);
}

PetscErrorCode HmProductNumericOnHost(Mat C)
{
  const Mat_Product *product = C->product;
  Mat D;
  PetscFunctionBegin;
  HmFallback("MatProduct", 0, "it does not fit on the device; use more GPUs");
  PetscCall(MatProductCreate(product->A, product->B, product->C, &D));
  PetscCall(MatProductSetType(D, product->type));
  PetscCall(HmProductUseHost(D));
  const PetscBool before = inside_host_product;
  inside_host_product = PETSC_TRUE;
  const PetscErrorCode error = MatProductSymbolic(D);
  inside_host_product = before;
  PetscCall(error);
  PetscCall(MatProductNumeric(D));
  PetscCall(MatCopy(D, C, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&D));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsLackOfRoom(PetscErrorCode error)
{
  return error == PETSC_ERR_GPU_RESOURCE || error == PETSC_ERR_INT_OVERFLOW ? PETSC_TRUE : PETSC_FALSE;
}

typedef struct {
  char text[512];
} FirstError;

static PetscErrorCode KeepFirstError(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line,
                                     PETSC_UNUSED const char *function, PETSC_UNUSED const char *file,
                                     PetscErrorCode error, PetscErrorType type, const char *message, void *context)
{
  FirstError *first = context;
  if (type == PETSC_ERROR_INITIAL && !*first->text && message)
    (void)snprintf(first->text, sizeof first->text, "%s", message);
  return error;
}

PetscErrorCode HmProductTry(Mat C, PetscErrorCode (*step)(Mat, void *), void *context, PetscBool *fits)
{
  FirstError first = {""};
  PetscFunctionBegin;
  PetscCall(PetscPushErrorHandler(KeepFirstError, &first));
  const PetscErrorCode error = step(C, context);
  PetscCall(PetscPopErrorHandler());
  int any[2] = {IsLackOfRoom(error), error && !IsLackOfRoom(error)};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, 2, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)C)));
  *fits = any[0] ? PETSC_FALSE : PETSC_TRUE;
  if (any[0]) PetscFunctionReturn(PetscInfo(C, "hipmat computes this product on the host: %s\n", first.text));
  PetscCheck(!error, PETSC_COMM_SELF, error, "%s", first.text);
  if (any[1]) PetscCall(HmOtherRankFailed());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AllSparse(Mat C, PetscBool *all)
{
  const Mat_Product *product = C->product;
  const Mat operands[3] = {product->A, product->B, product->type == MATPRODUCT_ABC ? product->C : NULL};
  PetscFunctionBegin;
  *all = C->force_diagonals ? PETSC_FALSE : PETSC_TRUE;
  for (int i = 0; i < 3 && operands[i] && *all; i++) {
    PetscCall(PetscObjectTypeCompareAny((PetscObject)operands[i], all, MATSEQMAIJ, MATMPIMAIJ, ""));
    if (HmMatIsOurs(operands[i]) || HmMatIsPlain(operands[i])) *all = PETSC_TRUE;
    if (*all && ((HmMatIsOurs(operands[i]) && HmIsBoundToCPU(operands[i])) ||
                 HmMatIsParallel(operands[i]) != HmMatIsParallel(product->A)))
      *all = PETSC_FALSE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatProductSetFromOptions(Mat C)
{
  PetscBool sparse, on_host;
  PetscFunctionBegin;
  PetscCall(AllSparse(C, &sparse));
  PetscCall(HostWasAskedFor(C, &on_host));
  if (sparse && !on_host && HmProductModel(C->product)) {
    C->ops->productsymbolic = HmSparseProductSymbolic;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(HmProductUseHost(C));
  if (!C->ops->productsymbolic) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)C, HOST_SYMBOLIC, C->ops->productsymbolic));
  C->ops->productsymbolic = HostSymbolic;
  PetscFunctionReturn(PETSC_SUCCESS);
}
