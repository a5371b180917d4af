#pragma once

#include "problems.h"

/* `coordinates` is for elasticity, and else NULL. */
PetscErrorCode Assemble(const Problem *problem, MatType type, Mat *A, Vec *coordinates);
