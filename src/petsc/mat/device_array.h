/* Users' own kernels reach a sequential matrix's CSR arrays through these. */
#pragma once

#include "petsc/compat/compat.h"

/* With `compressed`, the starts leave out the empty rows if the vendor's multiply does. */
PetscErrorCode HmMatGetDevicePattern(Mat A, PetscBool compressed, const int **start, const int **column);
PetscErrorCode HmMatGetDeviceValues(Mat A, hm_access access, PetscScalar **values);
/* What was written is copied to the host. */
PetscErrorCode HmMatRestoreDeviceValues(Mat A, hm_access access, PetscScalar **values);
