/* Discretised equations on a cube of nodes, numbered as a DMDA numbers them. */
#pragma once

#include "bench.h"

/* The side nearest to `nodes` in all that multigrid can halve down to a few nodes, and its number of levels. */
PetscInt MultigridSide(double nodes, PetscInt *levels);
PetscErrorCode MakeFamily(Family family, ValueKind values, const FamilySize *size, Csr *a);
PetscErrorCode MakePoisson(PetscInt side, Csr *a);
/* Trilinear elements, clamped below. */
PetscErrorCode MakeElasticity(PetscInt side, Csr *a);
PetscErrorCode AttachRigidBodyModes(PetscInt side, Mat A);
/* Trilinear, from the grid of every other node. */
PetscErrorCode MakeInterpolation(PetscInt side, Csr *p);
