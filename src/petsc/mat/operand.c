#include "petsc/mat/operand.h"

typedef struct {
  Mat mat[3];
  hm_pattern pattern[3];
  const PetscInt *ghost_columns;
  int64_t first[4]; /* of each part's values */
} Parts;

static PetscErrorCode FindParts(Mat A, Mat fetched, Parts *parts)
{
  PetscFunctionBegin;
  memset(parts, 0, sizeof *parts);
  PetscCall(HmMatNotice(A, parts->mat, &parts->ghost_columns));
  parts->mat[2] = fetched;
  for (int p = 0; p < 3; p++) {
    if (parts->mat[p]) PetscCall(HmHostPattern(parts->mat[p], parts->pattern + p));
    parts->first[p + 1] = parts->first[p] + (parts->mat[p] ? hm_entries(parts->pattern + p) : 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

hm_status HmOperandDestroy(HmOperand *operand)
{
  return HM_RELEASE_ALL(&operand->csr.start, &operand->csr.column, &operand->source);
}

static hm_status Upload(const Parts *parts, const hm_pattern *pattern, const int32_t *source, HmOperand *operand)
{
  for (int p = 0; p < 3; p++) operand->part_entries[p] = (PetscInt)(parts->first[p + 1] - parts->first[p]);
  HM_TRY(hm_csr_upload(pattern, &operand->csr));
  return source ? HM_CLONE(source, operand->csr.entries, &operand->source) : HM_OK;
}

/* Appends the entries [begin, end) of a part; its column j becomes renumber[j], or without a table j + shift. */
static void Append(const Parts *parts, int part, hm_index begin, hm_index end, const PetscInt *renumber, hm_index shift,
                   hm_derived_pattern *to, hm_index *place)
{
  for (hm_index p = begin; p < end; p++, ++*place) {
    const hm_index j = parts->pattern[part].column[p];
    to->column[*place] = renumber ? renumber[j] : j + shift;
    to->source[*place] = (int32_t)(parts->first[part] + p);
  }
}

static hm_status Merge(const Parts *parts, hm_derived_pattern *merged)
{
  const hm_pattern *d = parts->pattern, *o = d + 1;
  HM_TRY(hm_derived_create(d->rows, d->columns + o->columns, parts->first[3], merged));
  for (hm_index i = 0, place = 0; i < d->rows; merged->start[++i] = place) {
    Append(parts, 0, d->start[i], d->start[i + 1], NULL, 0, merged, &place);
    Append(parts, 1, o->start[i], o->start[i + 1], NULL, d->columns, merged, &place);
  }
  return HM_OK;
}

PetscErrorCode HmOperandLeft(Mat A, PetscBool transposed, HmOperand *operand)
{
  hm_derived_pattern merged = {0}, flipped = {0};
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, NULL, &parts));
  hm_status status = parts.mat[1] ? Merge(&parts, &merged) : HM_OK;
  const hm_pattern *pattern = parts.mat[1] ? &merged.pattern : parts.pattern;
  if (status == HM_OK && transposed) status = hm_transpose(pattern, &flipped);
  for (int64_t p = 0; flipped.source && merged.source && p < parts.first[3]; p++)
    flipped.source[p] = merged.source[flipped.source[p]];
  if (status == HM_OK)
    status =
        Upload(&parts, transposed ? &flipped.pattern : pattern, transposed ? flipped.source : merged.source, operand);
  hm_derived_free(&merged);
  hm_derived_free(&flipped);
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status Stack(const Parts *parts, PetscInt first_column, const PetscInt columns[], PetscInt count,
                       const PetscInt ghost_place[], hm_derived_pattern *stacked)
{
  const hm_pattern *d = parts->pattern, *o = d + 1, *f = d + 2;
  const hm_index shift = hm_find_column((const hm_index *)columns, 0, count, first_column);
  const hm_index ghosts_before = hm_find_column((const hm_index *)parts->ghost_columns, 0, o->columns, first_column);
  hm_index place = 0;
  HM_TRY(hm_derived_create(d->rows + f->rows, count, parts->first[3], stacked));
  for (hm_index i = 0; i < d->rows; stacked->start[++i] = place) {
    const hm_index split = hm_find_column(o->column, o->start[i], o->start[i + 1], ghosts_before);
    Append(parts, 1, o->start[i], split, ghost_place, 0, stacked, &place);
    Append(parts, 0, d->start[i], d->start[i + 1], NULL, shift, stacked, &place);
    Append(parts, 1, split, o->start[i + 1], ghost_place, 0, stacked, &place);
  }
  for (hm_index i = 0; i < f->rows; stacked->start[d->rows + ++i] = place)
    Append(parts, 2, f->start[i], f->start[i + 1], NULL, 0, stacked, &place);
  for (int64_t p = parts->first[2]; p < parts->first[3]; p++)
    stacked->column[p] = hm_find_column((const hm_index *)columns, 0, count, stacked->column[p]);
  return HM_OK;
}

PetscErrorCode HmOperandRight(Mat A, Mat fetched, HmOperand *operand, PetscInt **columns)
{
  hm_derived_pattern stacked = {0};
  PetscInt *ghost_place, count = 0;
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, fetched, &parts));
  const PetscInt ghosts = parts.pattern[1].columns, fetched_entries = (PetscInt)(parts.first[3] - parts.first[2]);
  PetscCall(PetscMalloc1((size_t)A->cmap->n + (size_t)ghosts + (size_t)fetched_entries, columns));
  PetscCall(PetscMalloc1(ghosts, &ghost_place));
  for (PetscInt j = 0; j < A->cmap->n; j++) (*columns)[count++] = A->cmap->rstart + j;
  for (PetscInt j = 0; j < ghosts; j++) (*columns)[count++] = parts.ghost_columns[j];
  for (PetscInt p = 0; p < fetched_entries; p++) (*columns)[count++] = parts.pattern[2].column[p];
  PetscCall(PetscSortRemoveDupsInt(&count, *columns));
  for (PetscInt j = 0; j < ghosts; j++)
    ghost_place[j] = hm_find_column((const hm_index *)*columns, 0, count, parts.ghost_columns[j]);
  hm_status status = Stack(&parts, A->cmap->rstart, *columns, count, ghost_place, &stacked);
  if (status == HM_OK) status = Upload(&parts, &stacked.pattern, stacked.source, operand);
  hm_derived_free(&stacked);
  PetscCall(PetscFree(ghost_place));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmOperandLoad(HmOperand *operand, Mat A, Mat fetched, HmScratch *scratch)
{
  PetscScalar *joined = NULL, *values;
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, fetched, &parts));
  for (int p = 0; p < 3; p++)
    PetscCheck(parts.first[p + 1] - parts.first[p] == operand->part_entries[p], PETSC_COMM_SELF,
               PETSC_ERR_ARG_WRONGSTATE,
               "The pattern of a factor has changed since the symbolic product; form the product again with "
               "MAT_INITIAL_MATRIX");
  if (!parts.mat[1]) PetscCall(HmValues(A, HM_READ, scratch, &joined));
  else HmCall(HmScratchNew(scratch, parts.first[3], &joined));
  for (int p = 0; p < 3 && parts.mat[1]; p++) {
    if (!operand->part_entries[p]) continue;
    PetscCall(HmValues(parts.mat[p], HM_READ, scratch, &values));
    HmCall(hm_copy(joined + parts.first[p], values, (size_t)operand->part_entries[p] * sizeof *values));
  }
  operand->csr.value = joined;
  if (!operand->source) PetscFunctionReturn(PETSC_SUCCESS);
  HmCall(HmScratchNew(scratch, operand->csr.entries, &operand->csr.value));
  HmCall(hm_gather(operand->csr.entries, operand->source, joined, operand->csr.value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MergeOnDevice(Mat A, Mat merged, HmOperand *operand, HmScratch *scratch)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(HmMirrorBuild(merged, HM_CSR_ARRAYS, &mirror));
  PetscCall(HmOperandLeft(A, PETSC_FALSE, operand));
  PetscCall(HmOperandLoad(operand, A, NULL, scratch));
  mirror->current = mirror->transposed_current = PETSC_FALSE;
  HmCall(hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_LOAD, .in = operand->csr.value}));
  mirror->current = PETSC_TRUE;
  HmCount(HM_COUNT_UPDATE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc merges the host arrays, and the device merges its own, so no values cross the bus. */
PetscErrorCode HmMatGetLocalMatMerge(Mat A, MatReuse reuse, IS *columns, Mat *merged)
{
  HmScratch scratch = {.count = 0};
  HmOperand operand = {0};
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, NULL, NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatMPIAIJGetLocalMatMerge_C", NULL));
  PetscErrorCode error = MatMPIAIJGetLocalMatMerge(A, reuse, columns, merged);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatMPIAIJGetLocalMatMerge_C", HmMatGetLocalMatMerge));
  PetscCall(error);
  if (!HmMatIsOurs(*merged)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmMatInvalidate(*merged, HM_NEW_VALUES));
  error = MergeOnDevice(A, *merged, &operand, &scratch);
  HmCall(HmOperandDestroy(&operand));
  PetscCall(HmScratchFree(&scratch, error));
  PetscFunctionReturn(PETSC_SUCCESS);
}
