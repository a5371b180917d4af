/* What the user has chosen for a GAMG preconditioner, by options or by calls. */
#pragma once

#include "petsc/pc/coarsen.h"

#include <petsc/private/pcgamgimpl.h>

static inline PC_GAMG *HmGamgOf(PC pc) { return ((PC_MG *)pc->data)->innerctx; }

typedef struct {
  PetscBool on_host, single;
  PetscInt host_limit;
} HmGamgOptions;

/* The -hipmat_gamg_ options, under the preconditioner's prefix or else under none. */
PetscErrorCode HmGamgReadOptions(PC pc, HmGamgOptions *options);
/* Collective. Names a choice that only PETSc's set-up knows, or gives an empty string. */
PetscErrorCode HmGamgFindObstacle(PC pc, char obstacle[], size_t size);
/* For the level under construction, whose matrix is A. */
PetscErrorCode HmGamgGetLevelSettings(PC pc, Mat A, PetscInt modes, HmCoarseningSettings *settings);
/* Whether PETSc would move a coarse level of that many rows to fewer ranks. */
PetscBool HmGamgReducesRanks(PC pc, PetscInt rows, PetscMPIInt active_ranks, PetscBool is_last);
