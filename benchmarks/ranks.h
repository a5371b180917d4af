/* What -mode solve needs on several ranks. All of it is collective, and works on one rank too. */
#pragma once

#include "bench.h"

int CountRanks(void);
PetscBool IsFirstRank(void);
/* A host aij matrix from `csr`, which only the first rank has. On one rank it uses those arrays. */
PetscErrorCode ShareCsr(const Csr *csr, PetscInt block_size, Mat *A);
/* Wall-clock seconds until all ranks and their devices are idle again. It starts no device. */
PetscErrorCode TimeOnAllRanks(Work work, void *context, double *seconds);
/* The sum of one of hipmat's counters. */
PetscErrorCode SumCounter(const char name[], PetscInt64 *sum);
