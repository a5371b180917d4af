/* The vectors that go with a matrix. A PETSc without HIP fails on the vector type "hip" wherever it makes a dense
   matrix to match, as for an explicit Schur complement. So the type stays "standard", and the op makes ours. */
#pragma once

#include "petsc/compat/compat.h"

/* Device vectors, unless the matrix has been given some other type than "standard". */
PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left);
/* If A's vector type is ours, replaces it with that op. */
PetscErrorCode HmMatHideVecType(Mat A);
