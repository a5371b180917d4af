/* Assembly from coordinate lists, summed on the device. Parallel products use it too. */
#pragma once

#include "petsc/mat/mat_impl.h"

typedef struct {
  PetscCount count, received;
  PetscInt entries[2];
  hm_scatter_plan own[2], incoming[2]; /* into each block's values */
  PetscSF sf;                          /* from the entries for other ranks to their places there */
  HmHalo *exchange;
} HmCOO;

/* Collective. Gives A its pattern, assembled, with zero values. `plan` starts as zero, and must be destroyed. */
PetscErrorCode HmCOOCreate(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[], HmCOO *plan);
PetscErrorCode HmCOODestroy(void *data);
/* Collective even with an `error`. The values are on the device. An assembly of A must follow. */
PetscErrorCode HmCOOSetValues(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscErrorCode error);
