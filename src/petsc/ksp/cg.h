/* The Krylov method hipcg. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmCGRegister(void);
