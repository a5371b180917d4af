/* A device matrix on the solving ranks that follows one of the program's: entries, block size, flags and null spaces.
 */
#pragma once

#include "petsc/ksp/entries.h"

#include <petscdm.h>

enum { HM_NULL_SPACE, HM_TRANSPOSE_NULL_SPACE, HM_NEAR_NULL_SPACE, HM_NULL_SPACES };

/* What the program's matrix and its two blocks were when they were last gathered. */
typedef struct {
  PetscInt64 id[3], nonzerostate[3], entries[2], block_size[2];
  uint64_t fingerprint; /* of a pattern that the program has lent, and may so change without notice */
} HmPatternKey;

/* Start from zeros. */
typedef struct {
  Mat gathered; /* NULL on a rank that does not solve */
  HmEntries *entries;
  HmPatternKey pattern;
  PetscObjectState state[3];
  PetscObjectId null_space[HM_NULL_SPACES];
} HmOperator;

/* Fails, with the reason, unless A can be gathered. `role` names A in the message. */
PetscErrorCode HmOperatorCheck(Mat A, const char role[]);
/* Collective on the team: moves what has changed in A since the last call. `dm`, or NULL, may supply a near-null space.
 */
PetscErrorCode HmOperatorUpdate(HmOperator *op, HmRows *rows, Mat A, DM dm, PetscBool *changed);
PetscErrorCode HmOperatorReset(HmOperator *op);
