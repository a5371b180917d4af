/* Dots and norms. The local forms also serve the split-phase calls, such as VecDotBegin(). */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetReductionOps(struct _VecOps *ops);
/* Joins `count` reals over the ranks of `x`. A rank with an error still takes part, and tells the others. */
PetscErrorCode HmVecJoin(Vec x, PetscErrorCode error, PetscInt count, PetscReal value[], MPI_Op op);
