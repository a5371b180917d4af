/* Replaces: under -hipmat_convert, MatMult() and MatCreateVecs() of seqaij and mpiaij, by ones that first convert the
   matrix if the call is the program's, or multiplies a device vector. solves.c converts the operators of a KSP.
   Why: a program that names the type itself never asks -mat_type.
   Without it: the option would miss a matrix inside a shell, or one that an eigensolver or the program multiplies. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/names.h"
#include "petsc/mat/operators.h"
#include "petsc/runtime/requests.h"
#include "petsc/runtime/stack.h"
#include "petsc/vec/implementation.h"

static struct {
  HmMatMethod create;
  PetscErrorCode (*mult)(Mat, Vec, Vec), (*mult_transpose)(Mat, Vec, Vec);
} parents[2];

/* PETSc's own matrices, such as the blocks of a parallel one, stay what its code takes them for. */
static PetscErrorCode Convert(Mat A, Vec x, PetscBool *converted)
{
  *converted = PETSC_FALSE;
  if (!HmMatIsPlain(A)) return PETSC_SUCCESS;
  const HmCaller caller = HmFindCaller();
  if (!caller.called_from_outside && !(caller.at_once && x && HmVecOnDevice(x))) return PETSC_SUCCESS;

  PetscCall(HmOperatorConvert(A, HmConversionType()));
  *converted = HmMatIsOurs(A);
  return PETSC_SUCCESS;
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y)
{
  PetscBool converted;
  PetscCall(Convert(A, x, &converted));
  return (converted ? A->ops->mult : parents[HmMatIsParallel(A)].mult)(A, x, y);
}

static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y)
{
  PetscBool converted;
  PetscCall(Convert(A, x, &converted));
  return (converted ? A->ops->multtranspose : parents[HmMatIsParallel(A)].mult_transpose)(A, x, y);
}

static PetscErrorCode CreateVecs(Mat A, Vec *right, Vec *left)
{
  PetscBool converted;
  PetscCall(Convert(A, NULL, &converted));
  if (A->ops->getvecs != CreateVecs) return MatCreateVecs(A, right, left);

  A->ops->getvecs = NULL;
  const PetscErrorCode error = MatCreateVecs(A, right, left);
  A->ops->getvecs = CreateVecs;
  return error;
}

static PetscErrorCode Create(Mat A, PetscBool parallel)
{
  PetscFunctionBegin;
  PetscCall(parents[parallel].create(A));
  if (strcmp(((PetscObject)A)->type_name, HmMatParentType(parallel)) != 0) PetscFunctionReturn(PETSC_SUCCESS);

  parents[parallel].mult = A->ops->mult;
  parents[parallel].mult_transpose = A->ops->multtranspose;
  A->ops->mult = Mult;
  A->ops->multtranspose = MultTranspose;
  A->ops->getvecs = CreateVecs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A) { return Create(A, PETSC_FALSE); }
static PetscErrorCode CreateParallel(Mat A) { return Create(A, PETSC_TRUE); }

PetscErrorCode HmConversionRegister(void)
{
  PetscFunctionBegin;
  if (!HmConversionType()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmWrapMat(MATSEQAIJ, CreateSequential, &parents[0].create));
  PetscCall(HmWrapMat(MATMPIAIJ, CreateParallel, &parents[1].create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
