/* The program's linear system as the solving ranks have it: operators, preconditioner and two vectors.

   PETSc would set the program's PC up on all ranks. So while it is gathered, that PC is a front: it keeps its type
   and answers the program's calls, but its set-up and its applications happen in an inner PC on the solving ranks. */
#pragma once

#include "petsc/ksp/operator.h"

#include <petsc/private/pcimpl.h>

/* Start from zeros. */
typedef struct {
  const HmTeam *team;
  PC front, inner;       /* NULL while no PC is gathered. The inner one is never set up on a rank that does not solve */
  struct _PCOps own_ops; /* of the front */
  void *spare_data;      /* what the inner PC came with, if it works on the front's private data */
  HmRows *rows;
  HmOperator operators[2]; /* the second is unused where one matrix has both roles */
  Vec in, out;             /* for the front's applications */
  PetscBool changed;       /* since the owner last cleared this */
} HmSystem;

extern PetscLogEvent HM_Gather, HM_Scatter;

/* Collective: makes `pc` the front, unless it is already. */
PetscErrorCode HmSystemTakePC(HmSystem *system, const HmTeam *team, PC pc);
/* Collective: frees everything, and leaves the front an ordinary PC that is not set up and has its default settings. */
PetscErrorCode HmSystemReleasePC(HmSystem *system);
/* Collective: brings the inner PC's operators up to date with the front's. */
PetscErrorCode HmSystemUpdate(HmSystem *system);
/* Collective: a vector for the gathered rows, unless `v` is one already; NULL on a rank that does not solve. */
PetscErrorCode HmSystemNeedVec(const HmSystem *system, Vec *v);
/* Collective: gives the front the inner PC's reason for failing, on all ranks. */
PetscErrorCode HmSystemShareFailure(HmSystem *system);
