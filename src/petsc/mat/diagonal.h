/* MatGetDiagonal(), into a vector on the device. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmMatGetDiagonal(Mat A, Vec v);
