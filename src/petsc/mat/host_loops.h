/* Loops over a block's host CSR, shared among the host threads. None needs sorted rows. */
#pragma once

#include "petsc/mat/host_csr.h"

typedef struct {
  uint64_t fingerprint;     /* the same for equal patterns, whatever the number of threads */
  PetscBool sorted;         /* the columns of every row ascend strictly */
  PetscBool whole_diagonal; /* every row has its diagonal entry */
} HmPatternSummary;

HmPatternSummary HmHostSummarize(Mat block);
/* One step of a fingerprint: add up the results for all values, each with a place of its own. */
static inline uint64_t HmFingerprintTerm(uint64_t place, uint64_t value)
{
  const uint64_t mixed = (place << 32 ^ place >> 32 ^ value) * 0x9e3779b97f4a7c15U + 1;
  return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U;
}

/* Where a row has its diagonal entry twice, these take the first, as AIJ does. Zero where it has none. */
PetscErrorCode HmHostGetDiagonal(Mat block, PetscScalar diagonal[]);
/* The whole diagonal must be there. */
PetscErrorCode HmHostShift(Mat block, PetscScalar shift);

/* Collective: whether Y has a place for every entry of X. */
PetscErrorCode HmHostIsSubset(Mat X, Mat Y, PetscBool *subset);
/* Y += factor X, for such a pair. An assembly of Y must follow. */
PetscErrorCode HmHostAddSubset(Mat Y, PetscScalar factor, Mat X);
