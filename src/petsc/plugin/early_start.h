/* Starting the GPU while the program assembles, on the ranks whose options show that they will want it. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmStartEarlyIfWanted(void);
