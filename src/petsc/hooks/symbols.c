/* Replaces: the program's calls of a few of PETSc's functions. Where this library comes before PETSc's, by linking or
   LD_PRELOAD, it defines their symbols; otherwise it redirects the calls (redirect.c).
   Why: each tests a type's exact name or reads AIJ's data, and has no op, registry or composed function.
   exact_functions.c and level_maij.c work from inside PETSc, and so not in one that was linked with -Bsymbolic.
   Without it, in such a PETSc: MatAIJGetLocalMat() returns the parallel matrix itself, MAIJ and KAIJ crash on one of
   GAMG's levels, and the others refuse our types. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/redirect.h"
#include "petsc/mat/dense/arrays.h"
#include "petsc/mat/parent.h"
#include "petsc/pc/level_host.h"

#include <dlfcn.h>

/* Declares `original`, which is PETSc's function of that name. */
#define FIND_ORIGINAL(name)                                                                                            \
  __typeof__(name) *original = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                            \
  PetscCheck(original, PETSC_COMM_SELF, PETSC_ERR_LIB, "hipmat: PETSc's %s() was not found", #name)

#define EXPORT_AS(name, ours) __attribute__((visibility("default"), alias(#ours))) __typeof__(name)(name)

static PetscErrorCode GetLocalMat(Mat A, Mat *local)
{
  FIND_ORIGINAL(MatAIJGetLocalMat);
  if (A) PetscCall(HmRefuseParallelLevel(A));
  if (A && HmMatIsOurs(A) && HmMatIsParallel(A)) return MatMPIAIJGetLocalMat(A, MAT_INITIAL_MATRIX, local);
  return original(A, local);
}
EXPORT_AS(MatAIJGetLocalMat, GetLocalMat);

static PetscErrorCode GetCondensed(Mat A, MatReuse reuse, IS *rows, IS *columns, Mat *local)
{
  FIND_ORIGINAL(MatMPIAIJGetLocalMatCondensed);
  return HM_POSING(A, original(A, reuse, rows, columns, local));
}
EXPORT_AS(MatMPIAIJGetLocalMatCondensed, GetCondensed);

static PetscErrorCode CreateMaij(Mat A, PetscInt components, Mat *M)
{
  FIND_ORIGINAL(MatCreateMAIJ);
  if (A) PetscCall(HmLevelBecomeAIJ(A));
  return original(A, components, M);
}
EXPORT_AS(MatCreateMAIJ, CreateMaij);

static PetscErrorCode CreateKaij(Mat A, PetscInt p, PetscInt q, const PetscScalar S[], const PetscScalar T[], Mat *K)
{
  FIND_ORIGINAL(MatCreateKAIJ);
  if (A) PetscCall(HmLevelBecomeAIJ(A));
  return HM_POSING(A, original(A, p, q, S, T, K));
}
EXPORT_AS(MatCreateKAIJ, CreateKaij);

static PetscErrorCode SetKaijBase(Mat K, Mat A)
{
  FIND_ORIGINAL(MatKAIJSetAIJ);
  if (A) PetscCall(HmLevelBecomeAIJ(A));
  return HM_POSING(A, original(K, A));
}
EXPORT_AS(MatKAIJSetAIJ, SetKaijBase);

#if HM_HAS_DENSE_FROM_VEC_TYPE && !HM_NATIVE_HIP
static PetscErrorCode CreateDense(MPI_Comm comm, VecType type, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                  PetscInt lda, PetscScalar *data, Mat *A)
{
  FIND_ORIGINAL(MatCreateDenseFromVecType);
  if (!type || !strstr(type, VECHIP)) return original(comm, type, m, n, M, N, lda, data, A);

  PetscFunctionBegin;
  PetscCall(HmDenseCreate(comm, m, n, M, N, lda, data, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
EXPORT_AS(MatCreateDenseFromVecType, CreateDense);
#endif

PetscErrorCode HmSymbolsRegister(void)
{
  static const HmRedirection table[] = {
    HM_REDIRECTION(MatAIJGetLocalMat, GetLocalMat),
    HM_REDIRECTION(MatMPIAIJGetLocalMatCondensed, GetCondensed),
    HM_REDIRECTION(MatCreateMAIJ, CreateMaij),
    HM_REDIRECTION(MatCreateKAIJ, CreateKaij),
    HM_REDIRECTION(MatKAIJSetAIJ, SetKaijBase),
#if HM_HAS_DENSE_FROM_VEC_TYPE && !HM_NATIVE_HIP
    HM_REDIRECTION(MatCreateDenseFromVecType, CreateDense),
#endif
    {NULL, NULL}
  };
  HmRedirectProgram(table);
  return PETSC_SUCCESS;
}
