/* Turning an AIJ matrix into one of ours and back, and the type names. */
#include "petsc/mat/mat_impl.h"

enum { SEQUENTIAL, PARALLEL };
static const char *const names[2][2] = {{HM_SEQ_SELL, HM_MPI_SELL}, {MATSEQAIJHIPSPARSE, MATMPIAIJHIPSPARSE}};
static char parent_names[2][8] = {MATSEQAIJ, MATMPIAIJ};
static struct {
  struct _MatOps ops;
  HmParentFunctions functions;
} parents[2];

static PetscBool IsNamed(Mat A, const char *a, const char *b)
{
  const char *name = ((PetscObject)A)->type_name;
  return name && (!strcmp(name, a) || !strcmp(name, b)) ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmMatIsPlain(Mat A) { return IsNamed(A, MATSEQAIJ, MATMPIAIJ); }
HmFamily HmMatFamily(Mat A) { return IsNamed(A, HM_SEQ_SELL, HM_MPI_SELL) ? HM_SELL_FAMILY : HM_AIJ_FAMILY; }
const struct _MatOps *HmMatParent(Mat A) { return &parents[HmMatIsParallel(A)].ops; }
const HmParentFunctions *HmMatParentFunctions(Mat A) { return &parents[HmMatIsParallel(A)].functions; }

PetscBool HmMatIsOurs(Mat A)
{
  return IsNamed(A, HM_SEQ_SELL, HM_MPI_SELL) || (!HM_NATIVE_HIP && IsNamed(A, MATSEQAIJHIPSPARSE, MATMPIAIJHIPSPARSE))
             ? PETSC_TRUE
             : PETSC_FALSE;
}

char *HmMatPoseAsParent(Mat A)
{
  char *const name = ((PetscObject)A)->type_name;
  ((PetscObject)A)->type_name = parent_names[HmMatIsParallel(A)];
  return name;
}

PetscErrorCode HmMatStateOf(Mat A, HmMatState **state)
{
  PetscFunctionBegin;
  if (PetscUnlikely(!A->spptr)) PetscCall(PetscCalloc1(1, state));
  else *state = A->spptr;
  A->spptr = *state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropState(Mat A)
{
  HmMatState *state = A->spptr;
  PetscFunctionBegin;
  if (!state) PetscFunctionReturn(PETSC_SUCCESS);
  HmCall(HmMirrorDestroy(&state->mirror));
  PetscCall(HmMatGhostsDestroy(&state->halo));
  PetscCall(PetscFree(A->spptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PreallocateSeqSELL(Mat A, PetscInt most, const PetscInt lengths[])
{
  return MatSeqAIJSetPreallocation(A, most, lengths);
}

static PetscErrorCode PreallocateMPISELL(Mat A, PetscInt d_most, const PetscInt d_lengths[], PetscInt o_most,
                                         const PetscInt o_lengths[])
{
  return MatMPIAIJSetPreallocation(A, d_most, d_lengths, o_most, o_lengths);
}

/* Puts our composed functions in, or the parent's back. */
static PetscErrorCode Compose(Mat A, int kind, PetscBool ours)
{
  const HmParentFunctions *parent = &parents[kind].functions;
  const PetscBool sell = ours && HmMatFamily(A) == HM_SELL_FAMILY ? PETSC_TRUE : PETSC_FALSE;
  PetscObject object = (PetscObject)A;
  PetscFunctionBegin;
  PetscCall(PetscObjectComposeFunction(object, "MatSetPreallocationCOO_C",
                                       (ours ? HmMatSetPreallocationCOO : parent->preallocate_coo)));
  PetscCall(
      PetscObjectComposeFunction(object, "MatSetValuesCOO_C", (ours ? HmMatSetValuesCOO : parent->set_values_coo)));
  PetscCall(PetscObjectComposeFunction(object, "MatRetrieveValues_C",
                                       (ours ? HmMatRetrieveValues : parent->retrieve_values)));
  PetscCall(PetscObjectComposeFunction(object, "MatProductSetFromOptions_anytype_C",
                                       (ours ? HmMatProductSetFromOptions : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatMPIAIJGetLocalMatMerge_C",
                                       (ours && kind == PARALLEL ? HmMatGetLocalMatMerge : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLSetPreallocation_C",
                                       (sell && kind == SEQUENTIAL ? PreallocateSeqSELL : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatMPISELLSetPreallocation_C",
                                       (sell && kind == PARALLEL ? PreallocateMPISELL : NULL)));
  PetscCall(HmMatComposeSliceFunctions(A, sell));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatHeaderMerge() calls this without a type name, having set aside what is composed with the matrix. */
static PetscErrorCode Destroy(Mat A, int kind)
{
  const HmMatState *state = A->spptr;
  PetscErrorCode (*const destroy)(Mat) = state && state->destroy ? state->destroy : parents[kind].ops.destroy;
  PetscFunctionBegin;
  PetscCall(DropState(A));
  if (((PetscObject)A)->type_name) {
    PetscCall(Compose(A, kind, PETSC_FALSE));
    PetscCall(PetscObjectCompose((PetscObject)A, HM_COO_PLAN, NULL));
  }
  PetscCall(destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Mat A) { return Destroy(A, SEQUENTIAL); }
static PetscErrorCode DestroyParallel(Mat A) { return Destroy(A, PARALLEL); }

static PetscErrorCode CreateVec(Mat A, PetscLayout layout, Vec *v)
{
  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLayoutSetUp(layout));
  PetscCall(VecCreate(PetscObjectComm((PetscObject)A), v));
  PetscCall(VecSetLayout(*v, layout));
  PetscCall(VecSetType(*v, strcmp(A->defaultvectype, VECSTANDARD) ? A->defaultvectype : HM_NATIVE_VEC_TYPE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The default vector type stays "standard": a PETSc without HIP fails on "hip" wherever it makes a dense matrix to
   match, as for an explicit Schur complement. */
PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left)
{
  PetscFunctionBegin;
  PetscCall(CreateVec(A, A->cmap, right));
  PetscCall(CreateVec(A, A->rmap, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetOption(Mat A, MatOption option, PetscBool value)
{
  HmSettings *settings;
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->setoption(A, option, value));
  if (option != MAT_IGNORE_OFF_PROC_ENTRIES) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmSettingsOf(A, &settings));
  settings->ignores_remote = value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LearnParent(int kind)
{
  HmParentFunctions *functions = &parents[kind].functions;
  Mat fresh;
  PetscFunctionBegin;
  if (parents[kind].ops.destroy) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreate(PETSC_COMM_SELF, &fresh));
  PetscCall(MatSetType(fresh, parent_names[kind]));
  parents[kind].ops = *fresh->ops;
  PetscCall(PetscObjectQueryFunction((PetscObject)fresh, "MatSetPreallocationCOO_C", &functions->preallocate_coo));
  PetscCall(PetscObjectQueryFunction((PetscObject)fresh, "MatSetValuesCOO_C", &functions->set_values_coo));
  PetscCall(PetscObjectQueryFunction((PetscObject)fresh, "MatRetrieveValues_C", &functions->retrieve_values));
  PetscCall(MatDestroy(&fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SetOps(Mat A)
{
  A->ops->destroy = HmMatIsParallel(A) ? DestroyParallel : DestroySequential;
  A->ops->view = HmMatView;
  A->ops->setfromoptions = HmMatSetFromOptions;
  A->ops->setoption = SetOption;
  A->ops->productsetfromoptions = HmMatProductSetFromOptions;
  if (!HM_NATIVE) A->ops->getvecs = HmMatCreateVecs;
  HmMatSetDerivedOps(A);
  HmMatSetMultiplyOps(A);
  HmMatSetUpdateOps(A);
}

PetscErrorCode HmMatAdopt(Mat A, HmFamily family)
{
  const int kind = HmMatIsParallel(A);
  HmMatState *state;
  PetscFunctionBegin;
  if (HmMatIsOurs(A) && HmMatFamily(A) == family) PetscFunctionReturn(PETSC_SUCCESS);
  if (HmMatIsOurs(A)) PetscCall(HmMatDisown(A));
  PetscCall(LearnParent(kind));
  PetscCall(HmMatStateOf(A, &state));
  state->destroy = A->ops->destroy;
  state->view = A->ops->view;
  state->adopted_late = A->preallocated;
  SetOps(A);
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, names[family][kind]));
  PetscCall(Compose(A, kind, PETSC_TRUE));
  if (kind == PARALLEL) {
    HmSettings *settings;
    PetscCall(HmSettingsOf(A, &settings));
    PetscCall(HmMatIgnoresRemote(A, &settings->ignores_remote));
  }
  HmSetBoundToCPU(A, PETSC_FALSE);
  if (HM_NATIVE) PetscCall(MatSetVecType(A, HM_NATIVE_VEC_TYPE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAdoptLike(Mat A, Mat model)
{
  PetscFunctionBegin;
  if (!HmMatIsPlain(A) && !HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmMatAdopt(A, HmMatFamily(model)));
  PetscCall(HmSettingsInherit(A, model, HM_DIAGONAL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every op that is still the one SetOps() gave goes back to the parent's. */
static void UnsetOps(Mat A)
{
  enum { OP_BYTES = sizeof(void (*)(void)) };
  const HmMatState *state = A->spptr;
  const struct _MatOps before = *A->ops;
  struct _MatOps parent = *HmMatParent(A), result = before;
  if (state && state->destroy) parent.destroy = state->destroy;
  if (state && state->view) parent.view = state->view;
  memset(A->ops, 0, sizeof *A->ops);
  SetOps(A);
  for (size_t at = 0; at < sizeof before; at += OP_BYTES) {
    static const char none[OP_BYTES];
    const char *ours = (const char *)A->ops + at;
    if (memcmp(ours, none, OP_BYTES) != 0 && !memcmp(ours, (const char *)&before + at, OP_BYTES))
      memcpy((char *)&result + at, (const char *)&parent + at, OP_BYTES);
  }
  *A->ops = result;
}

PetscErrorCode HmMatDisown(Mat A)
{
  const int kind = HmMatIsParallel(A);
  Mat block[2] = {NULL, NULL};
  PetscFunctionBegin;
  if (kind == PARALLEL) PetscCall(MatMPIAIJGetSeqAIJ(A, block, block + 1, NULL));
  for (int b = 0; b < 2; b++)
    if (block[b] && HmMatIsOurs(block[b])) PetscCall(HmMatDisown(block[b]));
  UnsetOps(A);
  PetscCall(DropState(A));
  PetscCall(Compose(A, kind, PETSC_FALSE));
  PetscCall(HmSettingsInherit(A, NULL, HM_DIAGONAL));
  PetscCall(PetscObjectCompose((PetscObject)A, HM_COO_PLAN, NULL));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, parent_names[kind]));
  HmSetBoundToCPU(A, PETSC_TRUE);
  PetscCall(MatSetVecType(A, VECSTANDARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, HmFamily family, int kind)
{
  PetscErrorCode (*parent)(Mat);
  PetscBool recovered;
  PetscFunctionBegin;
  PetscCall(HmMatUnshelve(A, parent_names[kind], &recovered));
  if (recovered && !HmMatIsPlain(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscFunctionListFind(MatList, parent_names[kind], &parent));
  if (!recovered) PetscCall(parent(A));
  PetscCall(HmSettingsInherit(A, NULL, HM_DIAGONAL));
  PetscCall(HmMatAdopt(A, family));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSeqSELL(Mat A) { return Create(A, HM_SELL_FAMILY, SEQUENTIAL); }
static PetscErrorCode CreateMPISELL(Mat A) { return Create(A, HM_SELL_FAMILY, PARALLEL); }
static PetscErrorCode CreateSeqAIJ(Mat A) { return Create(A, HM_AIJ_FAMILY, SEQUENTIAL); }
static PetscErrorCode CreateMPIAIJ(Mat A) { return Create(A, HM_AIJ_FAMILY, PARALLEL); }

/* The first entry with a root name wins, so one that is there already must be changed. */
static PetscErrorCode SetRootName(const char root[], const char sequential[], const char parallel[])
{
  MatRootName entry = MatRootNameList;
  PetscFunctionBegin;
  while (entry && strcmp(entry->rname, root) != 0) entry = entry->next;
  if (!entry) PetscFunctionReturn(MatRegisterRootName(root, sequential, parallel));
  PetscCall(PetscFree(entry->sname));
  PetscCall(PetscFree(entry->mname));
  PetscCall(PetscStrallocpy(sequential, &entry->sname));
  PetscCall(PetscStrallocpy(parallel, &entry->mname));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatRegister(void)
{
  PetscFunctionBegin;
  PetscCall(MatInitializePackage());
  PetscCall(MatRegister(HM_SEQ_SELL, CreateSeqSELL));
  PetscCall(MatRegister(HM_MPI_SELL, CreateMPISELL));
  PetscCall(SetRootName(MATSELLHIP, HM_SEQ_SELL, HM_MPI_SELL));
  /* As root names these resolve to the object's real name, so that setting the type again keeps the matrix. */
  PetscCall(SetRootName(MATSEQSELLHIP, HM_SEQ_SELL, HM_SEQ_SELL));
  PetscCall(SetRootName(MATMPISELLHIP, HM_MPI_SELL, HM_MPI_SELL));
  if (!HM_NATIVE_HIP) {
    PetscCall(MatRegister(MATSEQAIJHIPSPARSE, CreateSeqAIJ));
    PetscCall(MatRegister(MATMPIAIJHIPSPARSE, CreateMPIAIJ));
    PetscCall(SetRootName(MATAIJHIPSPARSE, MATSEQAIJHIPSPARSE, MATMPIAIJHIPSPARSE));
    /* Programs ask for these once they see aijhipsparse. They get host matrices, which our products accept. */
    PetscCall(SetRootName(MATDENSEHIP, MATSEQDENSE, MATMPIDENSE));
    PetscCall(SetRootName(MATSEQDENSEHIP, MATSEQDENSE, MATSEQDENSE));
    PetscCall(SetRootName(MATMPIDENSEHIP, MATMPIDENSE, MATMPIDENSE));
  }
  PetscCall(HmRetypingRegister());
  PetscCall(HmFactorRegister());
  PetscCall(HmOrderingRegister());
  PetscFunctionReturn(PETSC_SUCCESS);
}
