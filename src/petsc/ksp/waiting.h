/* Collective calls in which a rank sleeps. MPI's own spin, on cores that the solving rank needs for its threads. */
#pragma once

#include "petsc/compat/compat.h"

/* What a rank wrote to shared memory before the barrier, the others see after it. */
PetscErrorCode HmSleepingBarrier(MPI_Comm comm);
/* From the first rank. */
PetscErrorCode HmSleepingBroadcast(MPI_Comm comm, void *data, size_t bytes);
/* A barrier that returns `error` where it is set. The other ranks then raise one with the same code and text. */
PetscErrorCode HmSleepingShareError(MPI_Comm comm, PetscErrorCode error);
