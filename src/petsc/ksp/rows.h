/* Where each rank's rows go, and the way there and back for whatever has an entry per row.
   Gathered rows are numbered group by group, and rank by rank within a group. */
#pragma once

#include "petsc/ksp/shared.h"

typedef struct {
  const HmTeam *team;
  PetscLayout layout;    /* the program's */
  PetscInt *new_start;   /* for each rank: the new number of its first row */
  PetscInt first, count; /* this group's rows, in the new numbers */
  PetscInt offset;       /* of this rank's among them */
  HmShared stage;        /* a scalar for each of the group's rows */
} HmRows;

/* All are collective on the team unless they say otherwise. */
PetscErrorCode HmRowsCreate(const HmTeam *team, PetscLayout layout, HmRows **created);
PetscErrorCode HmRowsDestroy(HmRows **rows);
/* Not collective: the new number of any of the program's rows. */
PetscErrorCode HmRowsRenumber(const HmRows *rows, PetscInt row, PetscInt *new_row);

/* `unit` is an entry's size, at most a scalar's. The solving rank may read `all` until its next call here. */
PetscErrorCode HmRowsGather(HmRows *rows, const void *mine, size_t unit, const void **all);
/* `gathered` is a device vector on a solving rank, and is not looked at elsewhere. */
PetscErrorCode HmRowsGatherVec(HmRows *rows, Vec v, Vec gathered);
PetscErrorCode HmRowsScatterVec(HmRows *rows, Vec gathered, Vec v);
