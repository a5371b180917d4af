/* Replaces the constructors of mffd and lmvmbfgs, so that such a matrix stays what it is under -mat_type.

   PETSc makes both for itself, for -snes_mf and for TAO's lcl, and gives them to MatSetFromOptions() with no prefix.
   That offers a matrix no way to refuse the option, so without this hook both would be emptied by the option that
   selects our types. Unless that option is given, nothing changes. */
#include "petsc/hooks/mat_contents.h"
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/names.h"

#include <petscksp.h>

static struct {
  HmMatMethod create, destroy, set_up;
} mffd, lmvm;

static PetscErrorCode IsThreatened(Mat A, PetscBool *threatened)
{
  *threatened = PETSC_FALSE;
  return HmMatIsBeingRetyped(A) ? HmMatOptionNamesOurs(A, threatened) : PETSC_SUCCESS;
}

/* Newer versions convert in place, not destroy, when the type's name begins with "sell". */
static PetscErrorCode Convert(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscBool by_option = PETSC_FALSE;
  PetscFunctionBegin;
  if (reuse == MAT_INPLACE_MATRIX) PetscCall(HmMatOptionNamesOurs(A, &by_option));
  if (!by_option) PetscUseTypeMethod(A, convert, type, reuse, B);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseConversions(Mat A)
{
  static const char *const targets[] = {MATSELL, HM_SEQ_SELL, HM_MPI_SELL};
  char name[128];
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(targets); i++) {
    PetscCall(PetscSNPrintf(name, sizeof name, "MatConvert_%s_%s_C", ((PetscObject)A)->type_name, targets[i]));
    PetscCall(PetscObjectComposeFunction((PetscObject)A, name, Convert));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc knows a shell by its destructor, so this is only the callback that the shell makes first. The shell is torn
   down whatever it does, so a copy is set aside, with the context. */
static PetscErrorCode DestroyContext(Mat A)
{
  PetscBool threatened;
  void *context;
  Mat copy;
  PetscFunctionBegin;
  PetscCall(IsThreatened(A, &threatened));
  if (!threatened) PetscFunctionReturn(mffd.destroy(A));

  PetscCall(MatShellGetContext(A, &context));
  PetscCall(HmMatCreateHolder(A, MATSHELL, &copy));
  PetscCall(MatShellSetContext(copy, context));
  PetscCall(A->ops->copy(A, copy, SAME_NONZERO_PATTERN));
  copy->preallocated = A->preallocated;
  PetscCall(MatSetNullSpace(copy, A->nullsp));
  PetscCall(MatSetNearNullSpace(copy, A->nearnullsp));

  PetscCall(PetscObjectChangeTypeName((PetscObject)copy, ((PetscObject)A)->type_name));
  PetscCall(PetscFunctionListDuplicate(((PetscObject)A)->qlist, &((PetscObject)copy)->qlist));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatShellSetContext_C", NULL)); /* it may refuse the shell */
  PetscCall(HmMatKeepHolder(A, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateMFFD(Mat A)
{
  void (*destroy)(void);
  PetscBool wanted;
  PetscFunctionBegin;
  PetscCall(mffd.create(A));
  PetscCall(HmAnyMatOptionNamesOurs(&wanted));
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatShellGetOperation(A, MATOP_DESTROY, (HmShellOperation *)&destroy));
  mffd.destroy = (HmMatMethod)destroy;
  PetscCall(MatShellSetOperation(A, MATOP_DESTROY, (HmShellOperation)(void (*)(void))DestroyContext));
  PetscCall(RefuseConversions(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyLMVM(Mat A)
{
  PetscBool threatened;
  PetscFunctionBegin;
  PetscCall(IsThreatened(A, &threatened));
  if (threatened && A->ops->destroy == DestroyLMVM) PetscCall(HmMatSetContentsAside(A));
  PetscCall(lmvm.destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpLMVM(Mat A)
{
  A->assembled = PETSC_TRUE;
  return lmvm.set_up(A);
}

static PetscErrorCode CreateLMVM(Mat A)
{
  PetscBool wanted;
  PetscFunctionBegin;
  PetscCall(lmvm.create(A));
  PetscCall(HmAnyMatOptionNamesOurs(&wanted));
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);

  lmvm.destroy = A->ops->destroy;
  A->ops->destroy = DestroyLMVM;
  PetscCall(RefuseConversions(A));
  if (!A->assembled) PetscFunctionReturn(PETSC_SUCCESS);

  /* Newer versions call it assembled from the start. The conversion would then set it up, and lcl's has no size yet. */
  A->assembled = PETSC_FALSE;
  lmvm.set_up = A->ops->setup;
  A->ops->setup = SetUpLMVM;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixFreeRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage()); /* which registers lmvmbfgs */
  PetscCall(HmWrapMat(MATMFFD, CreateMFFD, &mffd.create));
  PetscCall(HmWrapMat(MATLMVMBFGS, CreateLMVM, &lmvm.create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
