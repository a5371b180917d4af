/* PETSc keeps an LU factor as the rows of L, then the rows of U from the last to the first, each ending in its
   reciprocal diagonal. It keeps a Cholesky factor U^T D U as the rows of -U, each ending in 1 / D. */
#include "petsc/mat/factor_import.h"

#include "petsc/mat/host_csr.h"
#include "petsc/runtime/runtime.h"

static PetscBool IsCholesky(Mat factor)
{
  return factor->factortype == MAT_FACTOR_CHOLESKY || factor->factortype == MAT_FACTOR_ICC ? PETSC_TRUE : PETSC_FALSE;
}

static void Put(hm_derived_pattern *to, hm_index *place, const hm_pattern *from, hm_index begin, hm_index end)
{
  for (hm_index p = begin; p < end; p++, ++*place) {
    to->column[*place] = from->column[p];
    to->source[*place] = (int32_t)p;
  }
}

static hm_status ImportLU(const hm_pattern *f, hm_derived_pattern *pattern)
{
  hm_index *upper_end, end = f->start[f->rows], place = 0;
  HM_TRY(HM_HOST_NEW(f->rows + 1, &upper_end));
  upper_end[f->rows] = end;
  for (hm_index i = f->rows - 1; i >= 0; upper_end[i--] = ++end)
    while (f->column[end] != i) end++;

  const hm_status status = hm_derived_create(f->rows, f->rows, end, pattern);
  for (hm_index i = 0; status == HM_OK && i < f->rows; pattern->start[++i] = place) {
    Put(pattern, &place, f, f->start[i], f->start[i + 1]);
    Put(pattern, &place, f, upper_end[i] - 1, upper_end[i]);
    Put(pattern, &place, f, upper_end[i + 1], upper_end[i] - 1);
  }
  free(upper_end);
  return status;
}

static hm_status ImportCholesky(const hm_pattern *f, hm_derived_pattern *pattern)
{
  hm_derived_pattern upper;
  hm_index place = 0;
  HM_TRY(hm_derived_create(f->rows, f->rows, hm_entries(f), &upper));
  for (hm_index i = 0; i < f->rows; upper.start[++i] = place) {
    upper.column[place] = i;
    upper.source[place++] = (int32_t)f->start[i + 1] - 1;
    Put(&upper, &place, f, f->start[i], f->start[i + 1] - 1);
  }

  const hm_status status = hm_mirror_upper(&upper.pattern, pattern);
  for (hm_index p = 0; status == HM_OK && p < hm_entries(&pattern->pattern); p++)
    pattern->source[p] = upper.source[pattern->source[p]];
  hm_derived_free(&upper);
  return status;
}

static hm_status Analyse(void *context, const hm_index *rows, const hm_index *columns)
{
  HmImported *imported = context;
  return hm_factors_create(&imported->pattern.pattern, rows, columns, &imported->factors);
}

static void ImportValues(Mat factor, const PetscScalar stored[], const hm_derived_pattern *pattern,
                         PetscScalar values[])
{
  const hm_pattern *a = &pattern->pattern;
  for (hm_index p = 0; p < hm_entries(a); p++) values[p] = stored[pattern->source[p]];
  if (!IsCholesky(factor)) return;

  for (hm_index i = 0; i < a->rows; i++) {
    hm_index p = a->start[i];
    for (; a->column[p] < i; p++) values[p] = -values[p];
    const PetscScalar diagonal = 1 / values[p];
    while (++p < a->start[i + 1]) values[p] *= -diagonal;
  }
}

PetscErrorCode HmImportFactor(Mat factor, const HmOrdering *ordering, HmImported *imported)
{
  const hm_pattern stored = HmHostPattern(factor);
  const PetscScalar *stored_values;
  PetscScalar *values;
  PetscFunctionBegin;
  if (!imported->pattern.start) HmCall((IsCholesky(factor) ? ImportCholesky : ImportLU)(&stored, &imported->pattern));
  if (!imported->factors) PetscCall(HmAnalyseInOrder(ordering, Analyse, imported));
  PetscCheck(imported->factors, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: PETSc's factor lacks a diagonal entry");

  PetscCall(HmHostValues(factor, &stored_values));
  PetscCall(PetscMalloc1(hm_factors_entries(imported->factors), &values));
  ImportValues(factor, stored_values, &imported->pattern, values);
  const hm_status status = hm_factors_upload(imported->factors, values);
  PetscCall(PetscFree(values));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

hm_status HmImportedDestroy(HmImported *imported)
{
  hm_derived_free(&imported->pattern);
  return hm_factors_destroy(&imported->factors);
}
