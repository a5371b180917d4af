/* A diffusion problem on a square DMDA, with coupled fields, on either side. */
#pragma once

#include "pairs.h"

#include <petscdmda.h>

PetscErrorCode CreateDM(int side, PetscInt n, PetscInt fields, DM *dm);
/* Symmetric positive definite. `reaction`, if not NULL, adds three times its square to the diagonal. */
PetscErrorCode FillOperator(DM dm, Vec reaction, Mat A);
/* Takes its operators from the DM, on every level, and its method from the options. */
PetscErrorCode CreateSolver(int side, PetscInt n, PetscInt fields, KSP *ksp);
