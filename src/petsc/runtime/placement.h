/* This rank's place on its node. Asking MPI would be collective, and a program may load the library on some ranks
   only, so the launcher's word is taken. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmLocalRank(int *rank);
/* The cores that this rank can use without taking them from the node's other ranks; at least one. */
PetscErrorCode HmSpareCores(PetscInt *cores);
