/* A rank's rows of a matrix as one CSR matrix on the device, for a product. */
#pragma once

#include "petsc/mat/mat_impl.h"

typedef struct {
  hm_csr csr;               /* its values are set only during a numeric product */
  int32_t *source;          /* into the values of the parts, one after the other; NULL for the identity */
  PetscInt part_entries[3]; /* the diagonal block, the off-diagonal block, and rows fetched from other ranks */
} HmOperand;

/* For the left of a product. The columns are the diagonal block's, followed by the off-diagonal block's. */
PetscErrorCode HmOperandLeft(Mat A, PetscBool transposed, HmOperand *operand);
/* For the right, of a parallel matrix; `fetched`, if any, adds rows. Column j stands for the global (*columns)[j],
   which ascend; free them with PetscFree(). */
PetscErrorCode HmOperandRight(Mat A, Mat fetched, HmOperand *operand, PetscInt **columns);
PetscErrorCode HmOperandLoad(HmOperand *operand, Mat A, Mat fetched, HmScratch *scratch);
hm_status HmOperandDestroy(HmOperand *operand);
