/* The vectors that go with a matrix. A PETSc without HIP fails on the vector type "hip" wherever it makes a dense
   matrix to match, as for an explicit Schur complement. So the type stays "standard", and the op makes ours. */
#pragma once

#include "petsc/compat/compat.h"

/* "hip", or the name of PETSc's own device vectors where those are used. */
VecType HmDeviceVecType(void);
/* Device vectors, unless the matrix has been given some other type than "standard". */
PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left);
/* The same for a matrix that may have taken its type, "seq" or "mpi", from one of our vectors. */
PetscErrorCode HmMatCreateDeviceVecs(Mat A, Vec *right, Vec *left);

/* Together these make MatCreateVecs() give device vectors: the first ours, the second PETSc's own. */
void HmMatSetVectorOps(struct _MatOps *ops);
PetscErrorCode HmMatUseDeviceVectors(Mat A);
/* If A's vector type is ours, replaces it with that op. */
PetscErrorCode HmMatHideVecType(Mat A);
/* Whether A has been given one of those ops. */
PetscBool HmMatMakesDeviceVectors(Mat A);
