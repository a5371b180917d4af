/* Which products run on the device. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmMatProductSetFromOptions(Mat C);
