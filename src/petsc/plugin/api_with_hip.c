/* In a PETSc with HIP, the functions for a matrix's device memory take only PETSc's aijhipsparse. hipmat.h redirects
   them here, where they take sellhip too. */
#define HIPMAT_KEEP_PETSC_NAMES
#include "petsc/mat/device_array.h"
#include "petsc/mat/names.h"

#if HM_NATIVE_HIP
#define VALUE_FUNCTIONS(suffix, Scalar, access)                                                                        \
  PetscErrorCode HipmatMatGetArray##suffix(Mat A, Scalar **a)                                                          \
  {                                                                                                                    \
    if (!A || !HmMatIsOurs(A)) return MatSeqAIJHIPSPARSEGetArray##suffix(A, a);                                        \
    return HmMatGetDeviceValues(A, access, (PetscScalar **)a);                                                         \
  }                                                                                                                    \
  PetscErrorCode HipmatMatRestoreArray##suffix(Mat A, Scalar **a)                                                      \
  {                                                                                                                    \
    if (!A || !HmMatIsOurs(A)) return MatSeqAIJHIPSPARSERestoreArray##suffix(A, a);                                    \
    return HmMatRestoreDeviceValues(A, access, (PetscScalar **)a);                                                     \
  }
VALUE_FUNCTIONS(, PetscScalar, HM_READ_WRITE)
VALUE_FUNCTIONS(Read, const PetscScalar, HM_READ)
VALUE_FUNCTIONS(Write, PetscScalar, HM_WRITE)

#if !defined(PETSC_USE_64BIT_INDICES)
PetscErrorCode HipmatMatGetIJ(Mat A, PetscBool compressed, const int **i, const int **j)
{
  if (!A || !HmMatIsOurs(A)) return MatSeqAIJHIPSPARSEGetIJ(A, compressed, i, j);
  return HmMatGetDevicePattern(A, compressed, i, j);
}

PetscErrorCode HipmatMatRestoreIJ(Mat A, PetscBool compressed, const int **i, const int **j)
{
  if (!A || !HmMatIsOurs(A)) return MatSeqAIJHIPSPARSERestoreIJ(A, compressed, i, j);
  if (i) *i = NULL;
  if (j) *j = NULL;
  return PETSC_SUCCESS;
}
#endif
#endif
