/* -mat_hipmat_keep_on_device: values that were written on the device reach the host only when it uses them.

   PETSc reads AIJ's array directly, also from the ops of factors, products and MAIJ, so no table of ops can catch every
   use. The array therefore lies in guarded memory. A block is any sequential AIJ matrix. */
#pragma once

#include "petsc/compat/compat.h"
#include "sparse/matrix.h"

/* For a block whose values are new zeros, so that nobody has their address: moves them to guarded memory if `wanted`,
   and lets go of any that the block had. */
PetscErrorCode HmDeferredSetUp(Mat block, PetscInt entries, PetscBool wanted);
PetscBool HmDeferredIsSetUp(Mat block);

/* The mirror has been written on the device, and is kept until the host has its values. It needs HmDeferredSetUp(). */
PetscErrorCode HmDeferCopy(Mat block, hm_matrix *mirror);
/* While this holds, the host has neither read nor written the values. */
PetscBool HmCopyIsDeferred(Mat block);
/* Makes the copy now, if it is deferred. Unlike a direct access, this can return an error. */
PetscErrorCode HmCompleteCopy(Mat block);
