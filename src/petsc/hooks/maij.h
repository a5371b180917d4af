#pragma once

#include "petsc/compat/compat.h"

/* Sends the multiplies of a MAIJ matrix to an expanded copy in the family of `model`; leaves other types alone. */
PetscErrorCode HmMaijUseDevice(Mat A, Mat model);
