/* Replaces the multiplies of a MAIJ matrix that multigrid uses with one of our operators, by those of its expansion.

   MAIJ reads the host arrays of the AIJ matrix inside it, whatever that one's type. Without this hook every transfer
   between the grids of a DMDA with several components would take both vectors through the host. */
#include "petsc/hooks/maij.h"

#include "petsc/mat/maij.h"

static PetscErrorCode Apply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  Mat expanded;
  PetscFunctionBegin;
  PetscCall(HmMaijGetExpansion(A, NULL, &expanded));

  if (addend)
    PetscCall((transposed ? expanded->ops->multtransposeadd : expanded->ops->multadd)(expanded, x, addend, y));
  else PetscCall((transposed ? expanded->ops->multtranspose : expanded->ops->mult)(expanded, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y) { return Apply(A, PETSC_FALSE, x, NULL, y); }
static PetscErrorCode MultAdd(Mat A, Vec x, Vec addend, Vec y) { return Apply(A, PETSC_FALSE, x, addend, y); }
static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y) { return Apply(A, PETSC_TRUE, x, NULL, y); }
static PetscErrorCode MultTransposeAdd(Mat A, Vec x, Vec addend, Vec y) { return Apply(A, PETSC_TRUE, x, addend, y); }

PetscErrorCode HmMaijUseDevice(Mat A, Mat model)
{
  Mat expanded;
  PetscFunctionBegin;
  PetscCall(HmMaijGetExpansion(A, model, &expanded));
  if (expanded == A) PetscFunctionReturn(PETSC_SUCCESS);

  A->ops->mult = Mult;
  A->ops->multadd = MultAdd;
  A->ops->multtranspose = MultTranspose;
  A->ops->multtransposeadd = MultTransposeAdd;
  PetscFunctionReturn(PETSC_SUCCESS);
}
