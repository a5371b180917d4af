/* MatSetPreallocationCOO() and MatSetValuesCOO(), whose arrays may each be on the host or on the device. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmMatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[]);
PetscErrorCode HmMatSetPreallocationCOOLocal(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[]);
/* As for PETSc's GPU types, NULL stands for zeros. */
PetscErrorCode HmMatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode);
