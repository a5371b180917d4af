/* The same system and options twice: on PETSc's host types, and on the device. */
#pragma once

#include "systems.h"

enum { DEVICE = GATHERED };

/* `methods` are options that only one side gets. The device's matrix is a copy of A, of that type. */
PetscErrorCode TwinsCreate(const char *const methods[2], const char options[], Mat A, MatType type, Pair *pair);
