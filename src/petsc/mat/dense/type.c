#include "petsc/mat/dense/type.h"

#include "petsc/mat/dense/arithmetic.h"
#include "petsc/mat/dense/arrays.h"
#include "petsc/mat/dense/host_ops.h"
#include "petsc/mat/dense/mult.h"
#include "petsc/mat/dense/parts.h"
#include "petsc/mat/dense/state.h"
#include "petsc/mat/product_dense.h"
#include "petsc/mat/vectors.h"

/* MatHeaderMerge() calls this without a type name. */
static PetscErrorCode Destroy(Mat A, PetscBool parallel)
{
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  PetscCall(HmDenseDestroyState(A));
  PetscCall(HmDenseComposeProducts(A, PETSC_FALSE));
  PetscCall(HmDenseParentOpsOf(parallel)->destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Mat A) { return Destroy(A, PETSC_FALSE); }
static PetscErrorCode DestroyParallel(Mat A) { return Destroy(A, PETSC_TRUE); }

static PetscErrorCode DuplicateSequential(Mat A, MatDuplicateOption option, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), B));
  PetscCall(PetscLayoutReference(A->rmap, &(*B)->rmap));
  PetscCall(PetscLayoutReference(A->cmap, &(*B)->cmap));
  PetscCall(MatSetType(*B, MATSEQDENSEHIP));
  if (option == MAT_SHARE_NONZERO_PATTERN) PetscCall(MatDenseSetLDA(*B, HmDenseHostData(A)->stride));
  PetscCall(MatSetUp(*B));

  if (option == MAT_COPY_VALUES) PetscCall((*B)->ops->copy(A, *B, SAME_NONZERO_PATTERN));
  if (option == MAT_COPY_VALUES) PetscCall(MatPropagateSymmetryOptions(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DuplicateParallel(Mat A, MatDuplicateOption option, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmDenseParentOps(A)->duplicate(A, option, B));
  PetscCall(HmDenseAdopt(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Our names are the host type's with "hip" after them. */
static PetscErrorCode ConvertFrom(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  char host_type[sizeof MATSEQDENSE];
  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(host_type, sizeof host_type, "%.*s", (int)(strlen(type) - strlen(VECHIP)), type));
  PetscCall(MatConvert(A, host_type, reuse, B));
  PetscCall(HmDenseAdopt(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetMethods(Mat A)
{
  PetscFunctionBegin;
  A->ops->destroy = HmDenseIsParallel(A) ? DestroyParallel : DestroySequential;
  A->ops->duplicate = HmDenseIsParallel(A) ? DuplicateParallel : DuplicateSequential;
  A->ops->convertfrom = ConvertFrom;
  HmMatSetVectorOps(A->ops);
  HmDenseSetArithmeticOps(A);

  PetscCall(HmDenseSetMultMethods(A));
  PetscCall(HmDenseSetArrayMethods(A));
  PetscCall(HmDenseSetPartMethods(A));
  PetscCall(HmDenseSetHostMethods(A));
  PetscCall(HmDenseComposeProducts(A, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, MatType parent_type)
{
  PetscErrorCode (*parent)(Mat);
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(MatList, parent_type, &parent));
  PetscCall(parent(A));
  PetscCall(HmDenseAdopt(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A) { return Create(A, MATSEQDENSE); }
static PetscErrorCode CreateParallel(Mat A) { return Create(A, MATMPIDENSE); }

PetscErrorCode HmDenseRegister(void)
{
  PetscFunctionBegin;
  HmDenseSetClass(SetMethods);
  PetscCall(MatRegister(MATSEQDENSEHIP, CreateSequential));
  PetscCall(MatRegister(MATMPIDENSEHIP, CreateParallel));
  PetscFunctionReturn(PETSC_SUCCESS);
}
