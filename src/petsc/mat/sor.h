/* MatSOR. */
#pragma once

#include "petsc/mat/names.h"

void HmMatSetSOROps(struct _MatOps *ops, PetscBool parallel);
