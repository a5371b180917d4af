#include "petsc/mat/dense/parent.h"

static struct {
  struct _MatOps ops;
  PetscFunctionList functions;
} parents[2];

PetscBool HmMatIsDense(Mat A)
{
  const char *name = ((PetscObject)A)->type_name;
  return name && (!strcmp(name, MATSEQDENSE) || !strcmp(name, MATMPIDENSE)) ? PETSC_TRUE : PETSC_FALSE;
}

const struct _MatOps *HmDenseParentOpsOf(PetscBool parallel) { return &parents[parallel].ops; }
PetscFunctionList HmDenseParentFunctions(Mat A) { return parents[HmDenseIsParallel(A)].functions; }

static PetscErrorCode Forget(void)
{
  PetscFunctionBegin;
  for (int parallel = 0; parallel < 2; parallel++) PetscCall(PetscFunctionListDestroy(&parents[parallel].functions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExamineSequential(Mat specimen)
{
  enum { STRIDE = 3 };
  const HmSeqDense *dense = HmDenseHostData(specimen);
  PetscScalar placed[STRIDE];
  PetscFunctionBegin;
  PetscCall(MatDenseSetLDA(specimen, STRIDE));
  PetscCall(MatSetUp(specimen));
  const PetscScalar *own = dense->array;
  bool as_described = own && dense->stride == STRIDE && !dense->lent;

  PetscCall(MatDensePlaceArray(specimen, placed));
  as_described = as_described && dense->array == placed && dense->unplaced_array == own && dense->lent;
  PetscCall(MatDenseResetArray(specimen));
  PetscCheck(as_described, PETSC_COMM_SELF, PETSC_ERR_LIB,
             "hipmat: This PETSc's dense matrices are not laid out as hipmat expects, so there is no densehip");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseLearnParents(void)
{
  Mat specimen;
  PetscFunctionBegin;
  if (parents[1].functions) PetscFunctionReturn(PETSC_SUCCESS);

  for (int parallel = 0; parallel < 2; parallel++) {
    PetscCall(MatCreate(PETSC_COMM_SELF, &specimen));
    PetscCall(MatSetSizes(specimen, 1, 1, 1, 1));
    PetscCall(MatSetType(specimen, parallel ? MATMPIDENSE : MATSEQDENSE));
    if (!parallel) PetscCall(ExamineSequential(specimen));

    parents[parallel].ops = *specimen->ops;
    PetscCall(PetscFunctionListDuplicate(((PetscObject)specimen)->qlist, &parents[parallel].functions));
    PetscCall(MatDestroy(&specimen));
  }
  PetscCall(PetscRegisterFinalize(Forget));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseOverride(Mat A, size_t count, const HmDenseMethod methods[])
{
  void (*original)(void);
  PetscFunctionBegin;
  for (size_t i = 0; i < count; i++) {
    PetscCall(PetscFunctionListFind(HmDenseParentFunctions(A), methods[i].name, &original));
    if (original) PetscCall(PetscObjectComposeFunction((PetscObject)A, methods[i].name, methods[i].function));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
