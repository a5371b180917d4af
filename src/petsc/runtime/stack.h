/* Whose code an address is. */
#pragma once

#include "petsc/compat/compat.h"

/* False only for a function that PETSc exports. */
PetscBool HmIsProgramCode(const void *function);
