/* Replaces the constructors and destructors of seqaij and mpiaij, to carry their contents through a change of type.

   PETSc changes a type by destroying the contents, unless the new name extends that of an assembled matrix, and tells
   the new type nothing. Without this hook, -mat_type with one of our types would lose the preallocation from
   MatCreateAIJ() and any entries set so far, and MatSetType(A, MATAIJ), which does nothing to an AIJ matrix, would
   empty one of ours. If the new type is not AIJ, what was set aside stays until the matrix is destroyed. */
#include "petsc/compat/aij.h"
#include "petsc/hooks/mat_contents.h"
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/adopt.h"
#include "petsc/mat/parent.h"

/* Sequential and parallel. A matrix that fills a hash table has a destructor of its own. */
static struct {
  HmMatMethod create, set_up, destroy, destroy_hashing;
} parents[2];

static PetscErrorCode KeepIfWanted(Mat A, HmMatMethod destructor, PetscBool *kept)
{
  PetscFunctionBegin;
  *kept = PETSC_FALSE;
  if (!HmMatIsBeingRetyped(A) || A->factortype) PetscFunctionReturn(PETSC_SUCCESS);

  /* Our own destructor ends in the parent's. Another that does so has torn down its part already. */
  if (HmMatIsOurs(A)) *kept = A->ops->destroy == destructor ? PETSC_TRUE : PETSC_FALSE;
  else if (HmMatIsPlain(A) && !A->assembled && A->ops->destroy == destructor) PetscCall(HmMatOptionNamesOurs(A, kept));
  if (!*kept) PetscFunctionReturn(PETSC_SUCCESS);

  if (HmMatIsOurs(A)) PetscCall(HmMatDisown(A));
  PetscCall(HmMatSetContentsAside(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(Mat A, PetscBool parallel, HmMatMethod self)
{
  PetscBool kept;
  PetscFunctionBegin;
  PetscCall(KeepIfWanted(A, self, &kept));
  PetscCall(parents[parallel].destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Mat A) { return Destroy(A, PETSC_FALSE, DestroySequential); }
static PetscErrorCode DestroyParallel(Mat A) { return Destroy(A, PETSC_TRUE, DestroyParallel); }

static PetscErrorCode DestroyHashing(Mat A, PetscBool parallel, HmMatMethod self)
{
  PetscBool kept;
  PetscFunctionBegin;
  PetscCall(KeepIfWanted(A, self, &kept));
  PetscCall((kept ? parents[parallel].destroy : parents[parallel].destroy_hashing)(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyHashingSequential(Mat A)
{
  return DestroyHashing(A, PETSC_FALSE, DestroyHashingSequential);
}
static PetscErrorCode DestroyHashingParallel(Mat A) { return DestroyHashing(A, PETSC_TRUE, DestroyHashingParallel); }

static PetscErrorCode SetUp(Mat A)
{
  const PetscBool parallel = HmMatIsParallel(A);
  PetscFunctionBegin;
  PetscCall(parents[parallel].set_up(A));
  if (!HmMatIsHashing(A)) PetscFunctionReturn(PETSC_SUCCESS);

  parents[parallel].destroy_hashing = A->ops->destroy;
  A->ops->destroy = parallel ? DestroyHashingParallel : DestroyHashingSequential;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, PetscBool parallel)
{
  const MatType type = HmMatParentType(parallel);
  PetscBool recovered, ours_wanted = HmMatIsOurs(A);
  PetscFunctionBegin;
  PetscCall(HmMatRecoverContents(A, type, &recovered));
  if (recovered) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(parents[parallel].create(A));
  if (!strcmp(((PetscObject)A)->type_name, type)) {
    parents[parallel].destroy = A->ops->destroy;
    parents[parallel].set_up = A->ops->setup;
    A->ops->destroy = parallel ? DestroyParallel : DestroySequential;
    A->ops->setup = SetUp;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  /* -mat_seqaij_type has made a subclass of it, whose destructor would lose the contents. */
  if (!ours_wanted) PetscCall(HmAnyMatOptionNamesOurs(&ours_wanted));
  if (ours_wanted && HmMatIsPlain(A)) PetscCall(HmMatDropSubclass(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A) { return Create(A, PETSC_FALSE); }
static PetscErrorCode CreateParallel(Mat A) { return Create(A, PETSC_TRUE); }

PetscErrorCode HmRetypingRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapMat(MATSEQAIJ, CreateSequential, &parents[0].create));
  PetscCall(HmWrapMat(MATMPIAIJ, CreateParallel, &parents[1].create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
