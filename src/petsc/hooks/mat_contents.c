#include "petsc/hooks/mat_contents.h"

#include "petsc/compat/aij.h"
#include "petsc/mat/parent.h"

#define SET_ASIDE "HipmatContents"

typedef struct {
  Mat holder;
  PetscObjectId id; /* of the matrix, when they were set aside */
  PetscObjectState state;
} SetAside;

/* MatDestroy() has no reference left, and MatHeaderMerge() no name. */
PetscBool HmMatIsBeingRetyped(Mat A)
{
  return ((PetscObject)A)->refct > 0 && ((PetscObject)A)->type_name ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmMatOptionNamesOurs(Mat A, PetscBool *ours)
{
  char type[64] = "";
  PetscFunctionBegin;
  PetscCall(
      PetscOptionsGetString(((PetscObject)A)->options, ((PetscObject)A)->prefix, "-mat_type", type, sizeof type, NULL));
  *ours = HmMatTypeIsOurs(type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAnyMatOptionNamesOurs(PetscBool *ours)
{
  const char *name = "";
  char *all, *rest;
  PetscFunctionBegin;
  *ours = PETSC_FALSE;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  for (const char *word = strtok_r(all, " ", &rest); word; name = word, word = strtok_r(NULL, " ", &rest))
    if (strstr(name, "mat_type") && !strstr(name, "dm_mat_type") && HmMatTypeIsOurs(word)) *ours = PETSC_TRUE;
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define SWAP(field)                                                                                                    \
  do {                                                                                                                 \
    const __typeof__(A->field) mine = A->field;                                                                        \
    A->field = B->field;                                                                                               \
    B->field = mine;                                                                                                   \
  } while (0)

static void SwapContents(Mat A, Mat B)
{
  SWAP(data);
  SWAP(ops[0]);
  SWAP(stash);
  SWAP(preallocated);
  SWAP(assembled);
  SWAP(was_assembled);
  SWAP(nullsp);
  SWAP(nearnullsp);
  HM_IF_HASHING(SWAP(hash_active);)
}

/* What is composed with the object belongs to the contents too, such as a shell's context. */
static PetscErrorCode CopyComposed(Mat from, Mat to)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListDuplicate(((PetscObject)from)->qlist, &((PetscObject)to)->qlist));
  PetscCall(PetscObjectListDuplicate(((PetscObject)from)->olist, &((PetscObject)to)->olist));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatCreateHolder(Mat A, MatType type, Mat *holder)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)A, SET_ASIDE, NULL));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), holder));
  PetscCall(MatSetSizes(*holder, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N));
  PetscCall(MatSetType(*holder, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyHolder(void *data) { return MatDestroy(&((SetAside *)data)->holder); }

PetscErrorCode HmMatKeepHolder(Mat A, Mat holder)
{
  SetAside *contents;
  PetscFunctionBegin;
  PetscCall(PetscNew(&contents));
  *contents = (SetAside){holder, ((PetscObject)A)->id, ((PetscObject)A)->state};
  PetscCall(HmAttach((PetscObject)A, SET_ASIDE, contents, DestroyHolder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetContentsAside(Mat A)
{
  PetscObjectList of_the_empty = NULL;
  Mat holder;
  PetscFunctionBegin;
  PetscCall(HmMatCreateHolder(A, ((PetscObject)A)->type_name, &holder));
  if (HmMatIsPlain(holder)) PetscCall(HmMatDropSubclass(holder));
  SwapContents(A, holder);

  PetscCall(PetscObjectListDuplicate(((PetscObject)holder)->olist, &of_the_empty));
  PetscCall(CopyComposed(A, holder));
  PetscCall(PetscObjectListDuplicate(of_the_empty, &((PetscObject)A)->olist));
  PetscCall(PetscObjectListDestroy(&of_the_empty));
  PetscCall(HmMatKeepHolder(A, holder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatRecoverContents(Mat A, MatType type, PetscBool *recovered)
{
  SetAside *contents;
  PetscFunctionBegin;
  *recovered = PETSC_FALSE;
  PetscCall(HmAttached((PetscObject)A, SET_ASIDE, &contents));
  if (!contents) PetscFunctionReturn(PETSC_SUCCESS);

  /* MatSetType() raises the state once, so with more the matrix has been something else in between. */
  Mat holder = contents->holder;
  const MatType name = ((PetscObject)holder)->type_name;
  const bool is_recent = contents->id == ((PetscObject)A)->id && ((PetscObject)A)->state <= contents->state + 1;
  const bool is_wanted = HmMatIsPlain(holder) ? !strcmp(name, type) : HmMatIsOurs(A);
  if (is_recent && is_wanted) {
    SwapContents(A, holder);
    PetscCall(CopyComposed(holder, A));
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, name));
    *recovered = PETSC_TRUE;
  }

  PetscCall(PetscObjectCompose((PetscObject)A, SET_ASIDE, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
