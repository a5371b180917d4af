/* Some columns of any dense matrix on the device: its own if it lives there and fits, else a temporary copy. */
#pragma once

#include "petsc/mat/dense/columns.h"

typedef struct {
  hm_panel panel;
  Mat staged;       /* the local matrix, if the panel is a copy */
  PetscBool native; /* the panel is in one of PETSc's own device matrices */
  PetscInt first;
  HmWindow window;
} HmDenseOperand;

/* `access` is HM_READ or HM_WRITE. A copy lasts as long as the arena. */
PetscErrorCode HmDenseAcquire(Mat A, PetscInt first, PetscInt count, hm_access access, hm_arena *arena,
                              HmDenseOperand *operand);
/* Must follow a write, with the error so far, which it returns. */
PetscErrorCode HmDenseWritten(const HmDenseOperand *operand, PetscErrorCode error);
