/* -mat_type reaches every matrix that is given to MatSetFromOptions(), and PETSc changes a type by destroying the
   contents, unless they are an assembled AIJ. That would lose the preallocation from MatCreateAIJ(), and the operator
   that -snes_mf makes. So when the option names one of our types, these two put their contents aside instead, and our
   constructor takes them back: the first as ours, the second as it was. */
#include "petsc/mat/mat_impl.h"

#define SHELF "HipmatShelf"

typedef struct {
  MatType name;
  PetscErrorCode (*create)(Mat), (*destroy)(Mat);
} Kept;

enum { SEQUENTIAL, PARALLEL, MATRIX_FREE };
static Kept kept[] = {{MATSEQAIJ, NULL, NULL}, {MATMPIAIJ, NULL, NULL}, {MATMFFD, NULL, NULL}};
static struct {
  PetscObjectId id;
  PetscObjectState state;
} last_shelved;

static const char *const converters[] = {"MatConvert_mffd_sell_C", "MatConvert_mffd_" HM_SEQ_SELL "_C",
                                         "MatConvert_mffd_" HM_MPI_SELL "_C"};

static PetscBool IsOurs(const char *type)
{
  return strstr(type, "sellhip") || (!HM_NATIVE_HIP && strstr(type, "aijhipsparse")) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode OptionNamesOurs(Mat A, PetscBool *ours)
{
  char type[64] = "";
  PetscFunctionBegin;
  PetscCall(
      PetscOptionsGetString(((PetscObject)A)->options, ((PetscObject)A)->prefix, "-mat_type", type, sizeof type, NULL));
  *ours = IsOurs(type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a matrix that has no prefix yet. A DM's option does not reach other matrices. */
static PetscErrorCode OptionWithAnyPrefixNamesOurs(PetscBool *ours)
{
  const char *name = "";
  char *all, *rest;
  PetscFunctionBegin;
  *ours = PETSC_FALSE;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  for (const char *word = strtok_r(all, " ", &rest); word; name = word, word = strtok_r(NULL, " ", &rest))
    if (strstr(name, "mat_type") && !strstr(name, "dm_mat_type") && IsOurs(word)) *ours = PETSC_TRUE;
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
}

/* What is composed with the object belongs to the contents too, such as a shell's context. */
static PetscErrorCode CopyComposed(Mat from, Mat to)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListDuplicate(((PetscObject)from)->qlist, &((PetscObject)to)->qlist));
  PetscCall(PetscObjectListDuplicate(((PetscObject)from)->olist, &((PetscObject)to)->olist));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The shelf is a new matrix of the same type. A gets its empty contents, for PETSc to destroy. */
static PetscErrorCode Shelve(Mat A, const Kept *type)
{
  PetscObjectList of_the_empty = NULL;
  Mat shelf;
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)A, SHELF, NULL));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), &shelf));
  PetscCall(MatSetSizes(shelf, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N));
  PetscCall(MatSetType(shelf, type->name));
  SwapContents(A, shelf);
  shelf->ops->destroy = type->destroy;
  PetscCall(PetscObjectListDuplicate(((PetscObject)shelf)->olist, &of_the_empty));
  PetscCall(CopyComposed(A, shelf));
  PetscCall(PetscObjectListDuplicate(of_the_empty, &((PetscObject)A)->olist));
  PetscCall(PetscObjectListDestroy(&of_the_empty));
  PetscCall(PetscObjectCompose((PetscObject)A, SHELF, (PetscObject)shelf));
  PetscCall(MatDestroy(&shelf));
  last_shelved.id = ((PetscObject)A)->id;
  last_shelved.state = ((PetscObject)A)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix that assembles by hashing has no preallocation, and comes here by way of a destructor of its own. */
static PetscErrorCode Destroy(Mat A, int kind, PetscErrorCode (*self)(Mat))
{
  const char *name = ((PetscObject)A)->type_name;
  PetscBool keep = PETSC_FALSE;
  PetscFunctionBegin;
  if (((PetscObject)A)->refct > 0 && name && !strcmp(name, kept[kind].name) && A->ops->destroy == self &&
      A->preallocated && !A->factortype && (kind == MATRIX_FREE || !A->assembled))
    PetscCall(OptionNamesOurs(A, &keep));
  if (keep) PetscCall(Shelve(A, kept + kind));
  PetscCall(kept[kind].destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Mat A) { return Destroy(A, SEQUENTIAL, DestroySequential); }
static PetscErrorCode DestroyParallel(Mat A) { return Destroy(A, PARALLEL, DestroyParallel); }
static PetscErrorCode DestroyMatrixFree(Mat A) { return Destroy(A, MATRIX_FREE, DestroyMatrixFree); }

PetscErrorCode HmMatUnshelve(Mat A, MatType parent, PetscBool *recovered)
{
  Mat shelf;
  PetscFunctionBegin;
  *recovered = PETSC_FALSE;
  PetscCall(PetscObjectQuery((PetscObject)A, SHELF, (PetscObject *)&shelf));
  if (!shelf) PetscFunctionReturn(PETSC_SUCCESS);
  const MatType name = ((PetscObject)shelf)->type_name;
  /* MatSetType() raises the state once, so with more the matrix has been something else in between. */
  if (last_shelved.id == ((PetscObject)A)->id && ((PetscObject)A)->state <= last_shelved.state + 1 &&
      (!strcmp(name, parent) || !strcmp(name, MATMFFD))) {
    SwapContents(A, shelf);
    PetscCall(CopyComposed(shelf, A));
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, name));
    if (!strcmp(name, MATMFFD)) A->ops->destroy = DestroyMatrixFree;
    *recovered = PETSC_TRUE;
  }
  PetscCall(PetscObjectCompose((PetscObject)A, SHELF, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Newer versions convert in place, not destroy, when the type's name begins with "sell". */
static PetscErrorCode Convert(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscBool by_option = PETSC_FALSE;
  PetscFunctionBegin;
  if (reuse == MAT_INPLACE_MATRIX) PetscCall(OptionNamesOurs(A, &by_option));
  if (!by_option) PetscCall(A->ops->convert(A, type, reuse, B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, int kind, PetscErrorCode (*destroy)(Mat))
{
  PetscFunctionBegin;
  PetscCall(kept[kind].create(A));
  kept[kind].destroy = A->ops->destroy;
  A->ops->destroy = destroy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSequential(Mat A) { return Create(A, SEQUENTIAL, DestroySequential); }

/* MPIAIJ does not tell whether this option is set, and our COO assembly must know once the matrix is ours. */
#define IGNORES_REMOTE "HipmatIgnoresRemote_C"
static PetscErrorCode (*parallel_set_option)(Mat, MatOption, PetscBool);

static PetscErrorCode SetOption(Mat A, MatOption option, PetscBool value)
{
  PetscFunctionBegin;
  PetscCall(parallel_set_option(A, option, value));
  if (option == MAT_IGNORE_OFF_PROC_ENTRIES)
    PetscCall(PetscObjectComposeFunction((PetscObject)A, IGNORES_REMOTE, (value ? SetOption : NULL)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatIgnoresRemote(Mat A, PetscBool *ignores)
{
  PetscErrorCode (*mark)(Mat, MatOption, PetscBool);
  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, IGNORES_REMOTE, &mark));
  *ignores = mark ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateParallel(Mat A)
{
  PetscFunctionBegin;
  PetscCall(Create(A, PARALLEL, DestroyParallel));
  parallel_set_option = A->ops->setoption;
  A->ops->setoption = SetOption;
  PetscCall(SetOption(A, MAT_IGNORE_OFF_PROC_ENTRIES, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc knows a shell matrix by its destructor, so that is replaced only where the option would strike. */
static PetscErrorCode CreateMatrixFree(Mat A)
{
  PetscBool threatened = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(OptionWithAnyPrefixNamesOurs(&threatened));
  if (!threatened) PetscFunctionReturn(kept[MATRIX_FREE].create(A));
  PetscCall(Create(A, MATRIX_FREE, DestroyMatrixFree));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(converters); i++)
    PetscCall(PetscObjectComposeFunction((PetscObject)A, converters[i], Convert));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRetypingRegister(void)
{
  PetscErrorCode (*const ours[])(Mat) = {CreateSequential, CreateParallel, CreateMatrixFree};
  PetscFunctionBegin;
  for (int kind = SEQUENTIAL; kind <= MATRIX_FREE; kind++) {
    PetscCall(PetscFunctionListFind(MatList, kept[kind].name, &kept[kind].create));
    PetscCall(MatRegister(kept[kind].name, ours[kind]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
