/* A MAIJ matrix, which a DMDA makes for interpolating several components, has no device form of its own.
   It gets an expanded AIJ copy, whose repeated structure the SELL format stores compactly. */
#include "petsc/mat/mat_impl.h"

#define EXPANSION "HipmatExpansion"
typedef struct {
  Mat expanded;
  PetscObjectState state;
} Expansion;

static PetscErrorCode DestroyExpansion(void *data) { return MatDestroy(&((Expansion *)data)->expanded); }

PetscErrorCode HmMaijExpanded(Mat A, Mat model, Mat *expanded)
{
  PetscBool maij;
  Expansion *known;
  Mat inner;
  PetscFunctionBegin;
  *expanded = A;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &maij, MATSEQMAIJ, MATMPIMAIJ, ""));
  if (!maij) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMAIJGetAIJ(A, &inner));
  PetscCall(HmAttached((PetscObject)A, EXPANSION, &known));
  if (!known || known->state != ((PetscObject)inner)->state) {
    Expansion *fresh;
    PetscCall(PetscNew(&fresh));
    PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &fresh->expanded));
    PetscCall(HmMatAdoptLike(fresh->expanded, known ? known->expanded : model));
    fresh->state = ((PetscObject)inner)->state;
    PetscCall(HmAttach((PetscObject)A, EXPANSION, fresh, DestroyExpansion));
    known = fresh;
  }
  *expanded = known->expanded;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  Mat expanded;
  PetscFunctionBegin;
  PetscCall(HmMaijExpanded(A, NULL, &expanded));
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
  PetscCall(HmMaijExpanded(A, model, &expanded));
  if (expanded == A) PetscFunctionReturn(PETSC_SUCCESS);
  A->ops->mult = Mult;
  A->ops->multadd = MultAdd;
  A->ops->multtranspose = MultTranspose;
  A->ops->multtransposeadd = MultTransposeAdd;
  PetscFunctionReturn(PETSC_SUCCESS);
}
