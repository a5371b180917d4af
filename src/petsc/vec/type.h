/* Creating, duplicating and destroying our vectors, and the names hip, seqhip and mpihip. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmVecRegister(void);
/* Makes a VECSEQ or VECMPI ours, with its arrays and its ghosts, or with `keep_entries` false as zeros. */
PetscErrorCode HmVecAdopt(Vec v, PetscBool keep_entries);
/* The local form of a VECMPI that has ghosts, else NULL. Unlike VecGhostGetLocalForm(), it takes no reference and
   leaves the state of `v` alone. */
PetscErrorCode HmVecLocalForm(Vec v, Vec *local);
