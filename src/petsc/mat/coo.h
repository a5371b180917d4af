/* Sums from coordinate lists into a matrix, made on the device. Parallel products use them too. */
#pragma once

#include "petsc/comm/halo.h"

typedef struct {
  PetscCount count, received;
  PetscInt entries[2];
  hm_scatter_plan own[2], incoming[2]; /* into each block's values */
  PetscSF sf;                          /* from the entries for other ranks to their places there */
  HmHalo *halo;
} HmCOO;

/* The name under which the plan of MatSetPreallocationCOO() hangs on a matrix. */
#define HM_COO_PLAN "HipmatCOO"

/* Collective. Gives A its pattern, assembled, with zero values. `plan` starts as zero, and must be destroyed. */
PetscErrorCode HmCOOCreate(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[], HmCOO *plan);
PetscErrorCode HmCOODestroy(void *data);
/* Whether this rank's blocks still have the number of entries that the plan gave them. */
PetscBool HmCOOFits(Mat A, const HmCOO *plan);
/* Collective even with an `error`. The values are on the device. An assembly of A must follow. */
PetscErrorCode HmCOOSetValues(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscErrorCode error);
