#include "petsc/mat/factor_order.h"

#include "petsc/runtime/counters.h"
#include "petsc/runtime/runtime.h"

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
