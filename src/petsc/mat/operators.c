#include "petsc/mat/operators.h"

#include "petsc/mat/names.h"
#include "petsc/mat/vectors.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/stack.h"

#include <petscksp.h>

typedef enum { WITH_ENTRIES, COMPOUND, SHELL, DIFFERENCE, UNKNOWN } Kind;
typedef PetscErrorCode (*Visit)(Mat A, Kind kind, void *context);

static bool IsA(Mat A, MatType type) { return !strcmp(((PetscObject)A)->type_name, type); }

static const struct {
  MatType type;
  PetscErrorCode (*get)(Mat, Mat *);
} with_one_part[] = {{MATTRANSPOSEVIRTUAL, MatTransposeGetMat},
                     {MATHERMITIANTRANSPOSEVIRTUAL, MatHermitianTransposeGetMat},
                     {MATNORMAL, MatNormalGetMat},
                     {MATNORMALHERMITIAN, MatNormalHermitianGetMat}};

static Kind KindOf(Mat A)
{
  if (HmMatIsAIJ(A)) return WITH_ENTRIES;
  if (IsA(A, MATNEST) || IsA(A, MATCOMPOSITE) || IsA(A, MATLRC) || IsA(A, MATSCHURCOMPLEMENT)) return COMPOUND;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(with_one_part); i++)
    if (IsA(A, with_one_part[i].type)) return COMPOUND;
  if (IsA(A, MATSHELL) || IsA(A, MATPYTHON) || IsA(A, MATSUBMATRIX)) return SHELL;
  if (IsA(A, MATMFFD)) return DIFFERENCE;

  const char *type = ((PetscObject)A)->type_name;
  return strstr(type, "diagonal") || strstr(type, MATLMVM) ? UNKNOWN : WITH_ENTRIES;
}

// NOLINTBEGIN(misc-no-recursion): an operator is a tree
static PetscErrorCode Walk(Mat A, Visit visit, void *context);

static PetscErrorCode WalkNest(Mat A, Visit visit, void *context)
{
  PetscInt rows, columns;
  Mat **blocks;
  PetscFunctionBegin;
  PetscCall(MatNestGetSubMats(A, &rows, &columns, &blocks));
  for (PetscInt i = 0; i < rows; i++)
    for (PetscInt j = 0; j < columns; j++) PetscCall(Walk(blocks[i][j], visit, context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WalkComposite(Mat A, Visit visit, void *context)
{
  PetscInt count;
  Mat part;
  PetscFunctionBegin;
  PetscCall(MatCompositeGetNumberMat(A, &count));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatCompositeGetMat(A, i, &part));
    PetscCall(Walk(part, visit, context));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Walk(Mat A, Visit visit, void *context)
{
  enum { MOST_PARTS = 5 };
  Mat part[MOST_PARTS] = {NULL};
  PetscFunctionBegin;
  if (!A || !((PetscObject)A)->type_name) PetscFunctionReturn(PETSC_SUCCESS);
  if (HmMatIsAIJ(A)) PetscFunctionReturn(visit(A, WITH_ENTRIES, context));

  if (IsA(A, MATNEST)) PetscCall(WalkNest(A, visit, context));
  if (IsA(A, MATCOMPOSITE)) PetscCall(WalkComposite(A, visit, context));
  if (IsA(A, MATLRC)) PetscCall(MatLRCGetMats(A, part, NULL, NULL, NULL));
  if (IsA(A, MATSCHURCOMPLEMENT))
    PetscCall(MatSchurComplementGetSubMatrices(A, part, part + 1, part + 2, part + 3, part + 4));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(with_one_part); i++)
    if (IsA(A, with_one_part[i].type)) PetscCall(with_one_part[i].get(A, part));
  for (int i = 0; i < MOST_PARTS; i++) PetscCall(Walk(part[i], visit, context));

  PetscCall(visit(A, KindOf(A), context));
  PetscFunctionReturn(PETSC_SUCCESS);
}
// NOLINTEND(misc-no-recursion)

static PetscErrorCode Note(Mat A, Kind kind, void *context)
{
  HmOperatorParts *parts = context;
  if (kind == SHELL) parts->shell = PETSC_TRUE;
  if (kind == SHELL || kind == DIFFERENCE) parts->callback = PETSC_TRUE;
  if (kind != WITH_ENTRIES) return PETSC_SUCCESS;

  if (HmMatIsOurs(A) || HmMatMakesDeviceVectors(A)) parts->device = PETSC_TRUE;
  else parts->host = PETSC_TRUE;
  if (HmMatIsPlain(A)) parts->host_aij = PETSC_TRUE;
  return PETSC_SUCCESS;
}

PetscErrorCode HmOperatorSurvey(Mat A, HmOperatorParts *parts) { return Walk(A, Note, parts); }

/* petsc4py's op, for a class that makes no vectors itself, goes by the name of the type. */
static PetscErrorCode UseDeviceVectors(Mat A, Kind kind, PETSC_UNUSED void *context)
{
  PetscFunctionBegin;
  if (kind == WITH_ENTRIES || strcmp(A->defaultvectype, VECSTANDARD) != 0) PetscFunctionReturn(PETSC_SUCCESS);

  if (!A->ops->getvecs) HmMatSetVectorOps(A->ops);
  PetscCall(IsA(A, MATPYTHON) ? MatSetVecType(A, HmDeviceVecType()) : HmMatUseDeviceVectors(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmOperatorUseDeviceVectors(Mat A) { return Walk(A, UseDeviceVectors, NULL); }

PetscBool HmMatHasOwnArithmetic(Mat A)
{
  const struct _MatOps *ops = A->ops;
  const void *const functions[] = {
      ops->mult, ops->multadd, ops->multtranspose, ops->multtransposeadd, ops->residual, ops->getdiagonal, ops->sor};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(functions); i++)
    if (functions[i] && HmIsForeignCode(functions[i])) return PETSC_TRUE;
  return PETSC_FALSE;
}

static PetscErrorCode Convert(Mat A, PETSC_UNUSED Kind kind, void *type)
{
  if (!HmMatIsPlain(A) || !A->assembled || A->factortype) return PETSC_SUCCESS;
  if (HmMatHasOwnArithmetic(A)) {
    HmFallback("a matrix with operations from MatSetOperation", 0, "it is not converted, as that would drop them");
    return PETSC_SUCCESS;
  }

  /* No entry changes, and SLEPc refuses a matrix whose state has. */
  const PetscObjectState state = ((PetscObject)A)->state;
  PetscCall(MatConvert(A, type, MAT_INPLACE_MATRIX, &A));
  ((PetscObject)A)->state = state;
  return PETSC_SUCCESS;
}

PetscErrorCode HmOperatorConvert(Mat A, MatType type) { return Walk(A, Convert, (void *)type); }

PetscBool HmMatHasEntries(Mat A)
{
  return ((PetscObject)A)->type_name && KindOf(A) == WITH_ENTRIES ? PETSC_TRUE : PETSC_FALSE;
}
