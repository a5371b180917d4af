/* The splits of a fieldsplit preconditioner, which options cannot give where they come from the program or a DM. */
#pragma once

#include "petsc/ksp/rows.h"

#include <petsc/private/pcimpl.h>

/* Sets `reason` if the splits cannot move, and otherwise leaves it alone. */
PetscErrorCode HmSplitsFindObstacle(PC pc, const char **reason);
/* Collective on the team: gives `inner` the splits of `pc`, unless it has some or will find them itself. */
PetscErrorCode HmSplitsGather(PC pc, HmRows *rows, PC inner);
