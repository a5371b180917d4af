/* The SLEPc module. It is built when SLEPc's headers are found, and acts once the program has loaded its library. */
#pragma once

#include "petsc/compat/compat.h"

/* Registers the basis type "hip", now or when the first matrix of ours is made. */
PetscErrorCode HmSlepcRegister(void);
