/* The ops that write a vector. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetArithmeticOps(struct _VecOps *ops);
/* Adds those that PETSc looks up by name, or takes them away. */
PetscErrorCode HmVecComposeArithmetic(Vec v, PetscBool ours);
