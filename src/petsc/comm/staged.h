/* A halo for a PETSc that cannot pack device arrays: the PetscSF's graph is followed here, and the messages pass
   through pinned host memory. The functions are those of halo.h; `unit` is the MPI type of one unit. */
#pragma once

#include "petsc/comm/move.h"

typedef struct HmStaged HmStaged;

PetscErrorCode HmStagedCreate(PetscSF sf, HmStaged **staged);
PetscErrorCode HmStagedDestroy(HmStaged **staged);
PetscBool HmStagedHasLocalPart(const HmStaged *staged);
PetscErrorCode HmStagedCovers(HmStaged *staged, HmDirection direction, PetscInt units, PetscBool *covers);

PetscErrorCode HmStagedPack(HmStaged *staged, const HmMove *move, PetscErrorCode error);
/* Does nothing if the move has been sent. */
PetscErrorCode HmStagedSend(HmStaged *staged, const HmMove *move, MPI_Datatype unit, PetscErrorCode error);
PetscErrorCode HmStagedUnpack(HmStaged *staged, const HmMove *move, MPI_Datatype unit, PetscErrorCode error);
