/* Replaces: PETSc's own calls that pass a vector type on by its name (redirect.c).
   Why: our vectors are called seq or mpi, and our matrices' vector type is standard, so what PETSc makes from those
   names is on the host. Here the getters answer with copies of the names whose addresses tell that they are ours.
   Without it: nests, transposes, composites and LMVM matrices make host vectors, an LMVM matrix keeps its basis on the
   host, and so do TAO's reduced systems. */
#include "petsc/hooks/redirect.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/mat/dense/arrays.h"
#include "petsc/mat/operators.h"
#include "petsc/mat/vectors.h"
#include "petsc/vec/vec.h"

/* On a matrix that may have no type yet, and would lose its ops in getting one. */
#define FOLLOWS "HipmatMakesDeviceVectors"

static const struct {
  char sequential[sizeof VECSEQ], parallel[sizeof VECMPI], standard[sizeof VECSTANDARD];
} of_vector = {VECSEQ, VECMPI, ""}, of_matrix = {VECSEQ, VECMPI, VECSTANDARD};

static bool IsFromVector(VecType type) { return (uintptr_t)type - (uintptr_t)&of_vector < sizeof of_vector; }
static bool IsFromMatrix(VecType type) { return (uintptr_t)type - (uintptr_t)&of_matrix < sizeof of_matrix; }

static PetscErrorCode GetType(Vec v, VecType *type)
{
  PetscCall(VecGetType(v, type));
  if (*type && HmVecIsOurs(v)) *type = strcmp(*type, VECSEQ) ? of_vector.parallel : of_vector.sequential;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetType(Vec v, VecType type)
{
  if (!IsFromVector(type)) return VecSetType(v, type);
  return VecSetType(v, type == of_vector.sequential ? VECSEQHIP : VECMPIHIP);
}

static PetscErrorCode Follows(Mat A, PetscBool *follows)
{
  const void *mark;
  *follows = PETSC_FALSE;
  PetscCall(HmAttached((PetscObject)A, FOLLOWS, &mark));
  if (mark && !HmMatHasEntries(A)) *follows = PETSC_TRUE;
  return PETSC_SUCCESS;
}

static PetscErrorCode GetVecType(Mat A, VecType *type)
{
  PetscBool follows;
  PetscCall(MatGetVecType(A, type));
  PetscCall(Follows(A, &follows));

  if (!strcmp(*type, VECSTANDARD) && (follows || HmMatMakesDeviceVectors(A))) *type = of_matrix.standard;
  if (!strcmp(*type, VECSEQ) && follows) *type = of_matrix.sequential;
  if (!strcmp(*type, VECMPI) && follows) *type = of_matrix.parallel;
  return PETSC_SUCCESS;
}

static PetscErrorCode GiveOp(Mat A)
{
  PetscBool follows;
  PetscCall(Follows(A, &follows));
  if (follows && !A->ops->getvecs) A->ops->getvecs = HmMatCreateDeviceVecs;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetVecType(Mat A, VecType type)
{
  char *mark;
  if (A->ops->getvecs == HmMatCreateDeviceVecs && type != A->defaultvectype) A->ops->getvecs = NULL;
  PetscCall(MatSetVecType(A, type));
  if (HmMatHasEntries(A) || (!IsFromVector(type) && !IsFromMatrix(type)))
    return PetscObjectCompose((PetscObject)A, FOLLOWS, NULL);

  PetscCall(PetscNew(&mark));
  PetscCall(HmAttach((PetscObject)A, FOLLOWS, mark, NULL));
  return ((PetscObject)A)->type_name ? GiveOp(A) : PETSC_SUCCESS;
}

static PetscErrorCode CreateVecs(Mat A, Vec *right, Vec *left)
{
  if (A && !A->ops->getvecs) PetscCall(GiveOp(A));
  return MatCreateVecs(A, right, left);
}

#if HM_HAS_DENSE_FROM_VEC_TYPE
static PetscErrorCode CreateDense(MPI_Comm comm, VecType type, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                  PetscInt stride, PetscScalar *array, Mat *A)
{
  if (IsFromVector(type) || strstr(type, VECHIP)) return HmDenseCreate(comm, m, n, M, N, stride, array, A);
  return MatCreateDenseFromVecType(comm, type, m, n, M, N, stride, array, A);
}
#endif

PetscErrorCode HmTypeNamesRegister(void)
{
  static const HmRedirection table[] = {
    HM_REDIRECTION(VecGetType, GetType),
    HM_REDIRECTION(VecSetType, SetType),
    HM_REDIRECTION(MatGetVecType, GetVecType),
    HM_REDIRECTION(MatSetVecType, SetVecType),
    HM_REDIRECTION(MatCreateVecs, CreateVecs),
#if HM_HAS_DENSE_FROM_VEC_TYPE
    HM_REDIRECTION(MatCreateDenseFromVecType, CreateDense),
#endif
    {NULL, NULL}
  };
  return HmRedirect(table);
}
