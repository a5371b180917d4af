/* How often a host vector's array is out. PETSc keeps no record, so hooks/ghost_arrays.c has some vectors count. */
#pragma once

#include "petsc/compat/compat.h"

/* Gives a new VECSEQ or VECMPI the ops that count. */
void HmStartCountingArrays(Vec v);
/* For arrays that it gave out while it was ours. It passes over a vector that does not count. */
PetscErrorCode HmCountMoreArrays(Vec v, int count);

PetscBool HmHostArrayIsOut(Vec v);
/* False only if the vector counts, its array is its own and not out, and no other vector stands on it. */
PetscBool HmHostArrayMayBeSeen(Vec v);

/* For a vector that has just become ours: has it hold its array as often as that is out. */
PetscErrorCode HmHoldCountedArrays(Vec v);
PetscErrorCode HmForgetCountedArrays(const void *data);
PetscErrorCode HmForgetAllCountedArrays(void);
