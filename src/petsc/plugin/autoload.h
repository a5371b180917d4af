/* A program that was linked with the library, or preloads it, has PetscInitialize() load it. */
#pragma once

#include "petsc/compat/compat.h"

/* Withdraws the request, so that neither the program nor its children see it. */
PetscErrorCode HmAutoloadDone(void);
/* Renews it, if PETSc can be started again. */
void HmAutoloadFinalize(void);
