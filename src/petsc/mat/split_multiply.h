/* The multiply of a matrix whose rows on this rank are a diagonal and an off-diagonal block. It needs no Mat. */
#pragma once

#include "petsc/comm/halo.h"
#include "sparse/matrix.h"

/* The entries of x that the off-diagonal block needs from other ranks. All zero is an empty one. */
typedef struct {
  PetscSF sf;
  HmHalo *halo;
  PetscInt count;
  PetscScalar *values; /* on the device */
} HmMatGhosts;

/* Collective, and fails on all ranks or none. Column j of the off-diagonal block is the global ghost_columns[j]. */
PetscErrorCode HmMatGhostsCreate(PetscLayout columns, PetscInt count, const PetscInt ghost_columns[],
                                 HmMatGhosts *ghosts);
PetscErrorCode HmMatGhostsDestroy(HmMatGhosts *ghosts);

/* The halo travels while the diagonal block multiplies; with a NULL diagonal block, the other only adds to y.
   Collective even with an `error`, which it returns: the blocks may then be NULL, and the neighbours fail too. */
PetscErrorCode HmSplitMultiply(hm_matrix *const block[2], HmMatGhosts *ghosts, PetscBool transposed,
                               const hm_multiply *m, PetscErrorCode error);
