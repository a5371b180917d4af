/* The ops of a level that turn it into AIJ first, and then do what AIJ does. */
#pragma once

#include "petsc/compat/compat.h"

/* Gives A those of them that `aij` has. */
PetscErrorCode HmLevelSetForwardingOps(Mat A, const struct _MatOps *aij);
PetscErrorCode HmLevelRemoveForwarding(Mat A);
/* Makes the type known, and lets the direct solvers that this PETSc has take a level. */
PetscErrorCode HmLevelRegister(void);
