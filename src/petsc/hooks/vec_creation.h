/* Notice of each vector that PETSc builds without a registered constructor. */
#pragma once

#include "petsc/compat/compat.h"

/* Until PetscFinalize(), calls `typed` once a new vector has its data and ops, though not yet its name. `freed` gets
   each block that one of PETSc's vector destructors frees. Both run inside PETSc's allocator. */
PetscErrorCode HmWatchVectors(PetscErrorCode (*typed)(Vec), PetscErrorCode (*freed)(const void *));
/* Has `typed` called again for a vector that has lost its data, or with NULL forgets the one that is awaited. */
void HmAwaitType(Vec v);
