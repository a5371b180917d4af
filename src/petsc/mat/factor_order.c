#include "petsc/mat/factor_order.h"

#include "petsc/mat/mirror.h"
#include "petsc/runtime/counters.h"

PetscErrorCode HmAnalyseInOrder(const HmOrdering *ordering, HmAnalysis analysis, void *context)
{
  const PetscInt *rows = NULL, *columns = NULL;
  PetscBool natural_rows, natural_columns;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(ISIdentity(ordering->rows, &natural_rows));
  PetscCall(ISIdentity(ordering->columns, &natural_columns));
  if (!natural_rows) PetscCall(ISGetIndices(ordering->rows, &rows));
  if (!natural_columns) PetscCall(ISGetIndices(ordering->columns, &columns));

  PetscCall(PetscLogEventBegin(HM_SetUp, 0, 0, 0, 0));
  const hm_status status = analysis(context, (const hm_index *)rows, (const hm_index *)columns);
  PetscCall(PetscLogEventEnd(HM_SetUp, 0, 0, 0, 0));

  if (!natural_rows) PetscCall(ISRestoreIndices(ordering->rows, &rows));
  if (!natural_columns) PetscCall(ISRestoreIndices(ordering->columns, &columns));
  HmCall(status);
  HmCount(HM_COUNT_ANALYSIS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopySorted(Mat A, Mat *sorted)
{
  const hm_pattern a = HmHostPattern(A);
  const PetscScalar *values;
  PetscInt *lengths;
  PetscFunctionBegin;
  PetscCall(HmHostValues(A, &values));
  PetscCall(PetscMalloc1(a.rows, &lengths));
  for (PetscInt i = 0; i < a.rows; i++) lengths[i] = PetscMin(a.start[i + 1] - a.start[i], a.columns);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, a.rows, a.columns, 0, lengths, sorted));
  PetscCall(PetscFree(lengths));

  for (PetscInt i = 0; i < a.rows; i++)
    PetscCall(MatSetValues(*sorted, 1, &i, a.start[i + 1] - a.start[i], (const PetscInt *)a.column + a.start[i],
                           values + a.start[i], ADD_VALUES));
  PetscCall(MatAssemblyBegin(*sorted, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*sorted, MAT_FINAL_ASSEMBLY));

  PetscCall(MatPropagateSymmetryOptions(A, *sorted));
  PetscCall(MatSetErrorIfFailure(*sorted, A->erroriffailure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetSorted(Mat A, Mat *sorted)
{
  HmPatternSummary summary;
  PetscFunctionBegin;
  PetscCall(HmMatGetPatternSummary(A, &summary));
  if (!summary.sorted) PetscFunctionReturn(CopySorted(A, sorted));

  PetscCall(PetscObjectReference((PetscObject)A));
  *sorted = A;
  PetscFunctionReturn(PETSC_SUCCESS);
}
