/* The arrays that are out from a ghosted host vector. */
#pragma once

#include "petsc/compat/compat.h"

/* For a VECMPI that is being built: starts the count if it turns out to have ghosts. */
void HmCountArraysIfGhosted(Vec v);
/* For a vector that has just become ours: has it hold its array as often as that is out. */
PetscErrorCode HmHoldCountedArrays(Vec v);
PetscErrorCode HmForgetCountedArrays(const void *data);
PetscErrorCode HmForgetAllCountedArrays(void);
