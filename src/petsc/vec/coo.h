/* VecSetPreallocationCOO() and VecSetValuesCOO(), with indices and values on either side. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetCOOOps(struct _VecOps *ops);
/* Frees what the preallocation made, if there was one. */
PetscErrorCode HmVecResetCOO(Vec v);
