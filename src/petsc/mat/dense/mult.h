/* A densehip matrix times a vector. The parallel parent moves the short vector, and calls these for its local matrix.
 */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmDenseSetMultMethods(Mat A);
