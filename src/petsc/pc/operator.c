#include "petsc/pc/operator.h"

#include "petsc/pc/level_type.h"
#include "petsc/vec/implementation.h"

HmArrayMultiply HmOperatorMultiply(Mat A)
{
  const HmArrayMultiply multiply = HmMatArrayMultiply(A) ? HmMatArrayMultiply(A) : HmLevelArrayMultiply(A);
  if (!multiply || !A->assembled || A->factortype) return NULL;

  const size_t bytes = ((size_t)A->rmap->size + 1) * sizeof *A->rmap->range;
  return memcmp(A->rmap->range, A->cmap->range, bytes) ? NULL : multiply;
}

bool HmOperatorFits(Mat A, Vec v) { return HmOperatorMultiply(A) && HmVecOnDevice(v) && v->map->n == A->rmap->n; }

PetscErrorCode HmOperatorApply(Mat A, const HmVecMultiply *operands, PetscErrorCode error)
{
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(MAT_Mult, A, operands->x, operands->y, 0));
  error = HmMatApplyFused(HmOperatorMultiply(A), A, PETSC_FALSE, operands, error);
  PetscCall(PetscLogEventEnd(MAT_Mult, A, operands->x, operands->y, 0));
  PetscFunctionReturn(error);
}
