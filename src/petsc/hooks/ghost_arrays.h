/* Which host vectors count the arrays that are out. */
#pragma once

#include "petsc/compat/compat.h"

/* For a VECSEQ or VECMPI that is being built, and may turn out to have ghosts. */
void HmCountArraysIfNeeded(Vec v, PetscBool parallel);
