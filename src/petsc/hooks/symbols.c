/* Replaces a few of PETSc's functions by defining their symbols. That works only where this library comes before
   PETSc's, by linking or LD_PRELOAD, but unlike exact_functions.c also in a PETSc linked with -Bsymbolic.

   Each tests a type's exact name, and has no op, registry or composed function. With neither hook MatAIJGetLocalMat()
   returns the parallel matrix itself, and the others refuse our types. */
#include "petsc/mat/dense/arrays.h"
#include "petsc/mat/parent.h"

#include <dlfcn.h>

/* Declares `original`, which is PETSc's function of that name. */
#define FIND_ORIGINAL(name)                                                                                            \
  __typeof__(name) *original = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                            \
  PetscCheck(original, PETSC_COMM_SELF, PETSC_ERR_LIB, "hipmat: PETSc's %s() was not found", #name)

#define EXPORTED __attribute__((visibility("default")))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORTED PetscErrorCode MatAIJGetLocalMat(Mat A, Mat *local)
{
  FIND_ORIGINAL(MatAIJGetLocalMat);
  if (A && HmMatIsOurs(A) && HmMatIsParallel(A)) return MatMPIAIJGetLocalMat(A, MAT_INITIAL_MATRIX, local);
  return original(A, local);
}

EXPORTED PetscErrorCode MatMPIAIJGetLocalMatCondensed(Mat A, MatReuse reuse, IS *rows, IS *columns, Mat *local)
{
  FIND_ORIGINAL(MatMPIAIJGetLocalMatCondensed);
  return HM_POSING(A, original(A, reuse, rows, columns, local));
}

EXPORTED PetscErrorCode MatCreateKAIJ(Mat A, PetscInt p, PetscInt q, const PetscScalar S[], const PetscScalar T[],
                                      Mat *K)
{
  FIND_ORIGINAL(MatCreateKAIJ);
  return HM_POSING(A, original(A, p, q, S, T, K));
}

EXPORTED PetscErrorCode MatKAIJSetAIJ(Mat K, Mat A)
{
  FIND_ORIGINAL(MatKAIJSetAIJ);
  return HM_POSING(A, original(K, A));
}

#if HM_HAS_DENSE_FROM_VEC_TYPE && !HM_NATIVE_HIP
EXPORTED PetscErrorCode MatCreateDenseFromVecType(MPI_Comm comm, VecType type, PetscInt m, PetscInt n, PetscInt M,
                                                  PetscInt N, PetscInt lda, PetscScalar *data, Mat *A)
{
  FIND_ORIGINAL(MatCreateDenseFromVecType);
  if (!type || !strstr(type, VECHIP)) return original(comm, type, m, n, M, N, lda, data, A);

  PetscFunctionBegin;
  PetscCall(HmDenseCreate(comm, m, n, M, N, lda, data, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
