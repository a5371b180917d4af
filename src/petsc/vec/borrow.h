/* Keeps a solve's vectors on the device, though they are host vectors or the program can see their arrays.

   A host vector is ours for that long, in place. So whoever has the Vec gets its true entries, ghosts and DM, and its
   duplicates are device vectors. */
#pragma once

#include "petsc/compat/compat.h"

/* A list, which starts as NULL. */
typedef struct HmBorrowed *HmBorrowed;

/* Adds `v`, or the parts of a nested vector. It passes over NULL, other types, and a vector with arithmetic of the
   program's own. `access` is the solve's. Nothing is copied until it is used. */
PetscErrorCode HmVecBorrow(HmBorrowed *list, Vec v, hm_access access);
/* From now on the program's code may run, and must find true entries in the arrays that it can see. */
PetscErrorCode HmBorrowedWatch(HmBorrowed list);
/* Makes each what it was, with its present entries. Returns `error`, or else its own first. */
PetscErrorCode HmBorrowedReturn(HmBorrowed *list, PetscErrorCode error);
