/* Norms of a window, on the device. Collective on `comm`, whose ranks each have some of the rows. */
#pragma once

#include "petsc/mat/dense/columns.h"

/* NORM_1, NORM_2 or NORM_INFINITY of each column. */
PetscErrorCode HmWindowColumnNorms(MPI_Comm comm, HmWindow window, NormType type, PetscReal norms[]);
/* NORM_1, NORM_FROBENIUS or NORM_INFINITY of the whole. */
PetscErrorCode HmWindowNorm(MPI_Comm comm, HmWindow window, NormType type, PetscReal *norm);
