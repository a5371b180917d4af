/* Replaces MatShellSetVecType(), so that a shell with the type "hip" makes our vectors but reports "standard"; and the
   default, so that a shell of the program's follows -vec_type hip.

   No option reaches a shell's vectors. PETSc passes a matrix's vector type to MatCreateDenseFromVecType(), which has no
   registry. Without this hook, an explicit Schur complement of such a shell would fail with "not compiled with HIP". */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/vectors.h"
#include "petsc/runtime/requests.h"
#include "petsc/runtime/stack.h"

static HmMatMethod parent;
static PetscErrorCode (*parent_set_vec_type)(Mat, VecType);

static PetscErrorCode SetVecType(Mat A, VecType type)
{
  PetscFunctionBegin;
  PetscCall(parent_set_vec_type(A, type));
  if (A->ops->getvecs == HmMatCreateVecs) A->ops->getvecs = NULL; /* from an earlier call */
  PetscCall(HmMatHideVecType(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc builds other types on a shell, and those follow their parts. */
static bool FollowsOption(void)
{
  return HmTypesAreRequested() && HmVecTypeIsRequested() && HmProgramIsWithin(2); /* MatCreateShell(), MatSetType() */
}

static PetscErrorCode Create(Mat A)
{
  PetscFunctionBegin;
  PetscCall(parent(A));
  if (FollowsOption()) HmMatSetVectorOps(A->ops);
  if (!HM_HAS_DENSE_FROM_VEC_TYPE) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatShellSetVecType_C", &parent_set_vec_type));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatShellSetVecType_C", SetVecType));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmShellVectorsRegister(void) { return HmWrapMat(MATSHELL, Create, &parent); }
