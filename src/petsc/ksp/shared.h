/* Memory that all ranks of a group have mapped. */
#pragma once

#include "petsc/ksp/team.h"

typedef struct {
  void *data;
  size_t bytes;
} HmShared;

/* Collective on the team; `bytes` is the same throughout a group. No page exists until somebody writes to it. */
PetscErrorCode HmSharedCreate(const HmTeam *team, size_t bytes, HmShared *shared);
/* Not collective: the memory lasts until the last rank has let go. */
void HmSharedDestroy(HmShared *shared);
/* Makes the pages that this rank is about to fill, which is quicker than a fault for each. */
void HmSharedPrepare(void *part, size_t bytes);
