/* Which ranks of a communicator solve, and which of them each other rank hands its rows to.
   A solving rank and those ranks are a group. A group lies within one node. */
#pragma once

#include "petsc/runtime/runtime.h"

typedef enum { HM_GROUPS_BLOCK, HM_GROUPS_CYCLIC } HmGrouping;

typedef struct {
  PetscInt per_node; /* solving ranks, or PETSC_DECIDE for one per GPU */
  HmGrouping grouping;
} HmTeamSettings;

typedef struct {
  MPI_Comm all;   /* borrowed */
  MPI_Comm group; /* in the order of `all`; its first rank solves */
  MPI_Comm peers; /* the solving ranks on one of those, else the others; PETSC_COMM_SELF if only one rank solves */
  PetscMPIInt rank, size, groups;
  PetscMPIInt *group_of; /* for each rank of `all`: its solving rank's place among those */
  PetscBool solves;
} HmTeam;

/* Collective. Only ranks that will solve count the GPUs. They also get the cores of their groups for host threads. */
PetscErrorCode HmTeamCreate(MPI_Comm comm, HmTeamSettings settings, HmTeam **team);
PetscErrorCode HmTeamDestroy(HmTeam **team);

/* Collective: the most ranks that have started one and the same GPU. */
PetscErrorCode HmMostRanksOnOneGPU(MPI_Comm comm, PetscMPIInt *most);
