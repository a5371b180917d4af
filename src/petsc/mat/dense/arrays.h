/* Allocating, placing and giving out the arrays of a densehip matrix. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmDenseSetArrayMethods(Mat A);

/* For MatDenseHIPGetArray() and its kin, which refuse a host matrix. */
PetscErrorCode HmDenseGetDeviceArray(Mat A, hm_access access, PetscScalar **array);
PetscErrorCode HmDenseRestoreDeviceArray(Mat A, hm_access access, PetscScalar **array);
/* Collective. `array` is NULL, or is on the host or the device and stays the caller's. A `stride` that is not positive
   stands for the number of local rows. */
PetscErrorCode HmDenseCreate(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscInt stride,
                             PetscScalar *array, Mat *A);
