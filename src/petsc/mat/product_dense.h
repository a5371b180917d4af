/* Sparse times dense. The dense matrices live on the host, so their columns go to the device a batch at a time. */
#pragma once

#include "petsc/compat/compat.h"

/* For AB and AtB, after PETSc's own symbolic phase. */
PetscErrorCode HmDenseProductNumeric(Mat C);
