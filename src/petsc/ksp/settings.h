/* Making the solving ranks' preconditioner from the one that the program set up for all ranks. */
#pragma once

#include "petsc/ksp/rows.h"

#include <petsc/private/pcimpl.h>

/* Gives `pc` PETSc's default type if it has none. Fails, with the reason, if it cannot work on gathered rows. */
PetscErrorCode HmPCCheckMovable(PC pc);
/* PCSetFromOptions() for the options of the PC's type only, since the program may have overruled -pc_type. */
PetscErrorCode HmPCReadOwnOptions(PC pc);
/* A new PC on `comm` with the type and the options of `pc`. Where it can, it also works on, and owns, the private
   data of `pc`, with every setting that the program made by calls. `spare` then gets the data that it came with. */
PetscErrorCode HmPCCreateLike(PC pc, MPI_Comm comm, PC *inner, void **spare);
/* Collective on the team: moves what `pc` holds for each row, which is GAMG's coordinates and fieldsplit's splits. */
PetscErrorCode HmPCGatherRowData(PC pc, HmRows *rows, PC inner);
