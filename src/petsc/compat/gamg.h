/* What differs between the versions of GAMG, and the settings that its aggregation keeps private. */
#pragma once

#include "petsc/compat/compat.h"

#include <petsc/private/pcgamgimpl.h>

typedef struct {
  PetscInt smoothing_steps, aggressive_levels;
  PetscBool squares_graph; /* on the aggressive levels; else they aggregate `passes` times */
  PetscInt passes;
  PetscBool by_degree;
} HmAggregation;

/* Whether PETSc's setters change what HmAggregationOf() reads. */
PetscErrorCode HmAggregationIsKnown(PetscBool *known);
HmAggregation HmAggregationOf(const PC_GAMG *gamg);

/* The option for a setting that is in use, that older versions lack, and that the device does not have; or NULL. */
const char *HmGamgNewerChoice(const PC_GAMG *gamg);
