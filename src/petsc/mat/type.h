/* The Mat types: their constructors, names, ops and composed functions. */
#pragma once

#include "petsc/compat/compat.h"

/* Registers the matrix types and their solver. */
PetscErrorCode HmMatRegister(void);
