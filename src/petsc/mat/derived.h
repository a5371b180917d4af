/* Matrices made from ours, which are ours too: duplicates, blocks and pieces. */
#pragma once

#include "petsc/compat/compat.h"

void HmMatSetDerivedOps(struct _MatOps *ops, PetscBool parallel);
