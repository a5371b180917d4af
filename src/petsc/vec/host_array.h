/* The ops that give out a vector's host array, and those that give it another. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetHostArrayOps(struct _VecOps *ops);

/* VecGetArrayAndMemType() and its form for reading first ask `claim`, with the address of their caller's pointer. If
   it answers true, no entries are fetched, and that pointer is set to its own address. */
typedef PetscBool (*HmArrayClaim)(Vec v, const void *pointer);
void HmVecSetArrayClaim(HmArrayClaim claim);
