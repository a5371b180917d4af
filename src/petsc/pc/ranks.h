/* The communication that src/amg asks for, over MPI and PetscSF, and the rule that a failure reaches every rank. */
#pragma once

#include "amg/ranks.h"
#include "petsc/runtime/runtime.h"

typedef struct {
  hm_ranks table;
  MPI_Comm comm;
  hm_status failure; /* that all ranks know of */
} HmRanks;

PetscErrorCode HmRanksInitialize(MPI_Comm comm, HmRanks *ranks);
/* Collective. Call it with the status of each step. It returns the worst of any rank, with that rank's message. */
hm_status HmRanksShareStatus(HmRanks *ranks, hm_status status);
/* Whether the host could do what failed in this way. */
PetscBool HmHostCanTakeOver(hm_status status);
