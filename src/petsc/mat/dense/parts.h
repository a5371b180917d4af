/* Column vectors and sub-matrices that share the entries of a densehip matrix. */
#pragma once

#include "petsc/mat/dense/columns.h"

PetscErrorCode HmDenseSetPartMethods(Mat A);

/* Collective. A matrix that stands for each rank's window, out of `rows` in all. */
PetscErrorCode HmDenseCreateOnWindow(MPI_Comm comm, PetscInt rows, HmWindow window, Mat *A);
/* Drops a reference to such a matrix. Whoever has another is left with a matrix that has no array. */
PetscErrorCode HmDenseDestroyOnWindow(Mat *A);
