/* SOR for a level, without a host copy. */
#pragma once

#include "petsc/pc/level.h"

PetscErrorCode HmLevelSOR(Mat A, Vec b, PetscReal omega, MatSORType flag, PetscReal shift, PetscInt its,
                          PetscInt local_its, Vec x);
