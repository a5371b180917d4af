/* The host's arrays of any AIJ matrix, and who else can see them. A block is a sequential matrix. */
#pragma once

#include "petsc/mat/names.h"
#include "sparse/pattern.h"

typedef struct {
  int count; /* two for a parallel matrix that has been preallocated, none before that */
  Mat block[2];
  const PetscInt *ghost_columns; /* the global numbers of the off-diagonal block's columns */
} HmBlocks;

/* A sequential matrix is its own only block. */
PetscErrorCode HmMatGetBlocks(Mat A, HmBlocks *blocks);

/* AIJ's own arrays. Before the preallocation `start` is NULL. */
hm_pattern HmHostPattern(Mat block);
PetscInt HmHostEntries(Mat block);
/* For comparing only: it leaves a deferred copy so. */
const void *HmHostValuesAddress(Mat block);
/* Refuses a matrix that has a structure alone. To write to them, use MatSeqAIJGetArray(). */
PetscErrorCode HmHostValues(Mat block, const PetscScalar **values);

/* From now on the block counts the pointers to its values that are out. */
void HmHostCountHolds(Mat block);
/* Attached to a block whose arrays hipmat itself has lent it, and changes only with notice. */
#define HM_OWN_ARRAYS "HipmatOwnArrays"
/* The program can change what it has lent or holds at any time, without telling PETSc. */
PetscBool HmHostValuesAreHeld(Mat block);
PetscBool HmHostValuesAreLent(Mat block);
PetscBool HmHostPatternIsLent(Mat block);
