#include "petsc/mat/local_rows.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/runtime/counters.h"

enum { FETCHED = HM_OFF_DIAGONAL + 1, PARTS };

/* The two blocks, and rows fetched from other ranks. */
typedef struct {
  Mat mat[PARTS];
  hm_pattern pattern[PARTS];
  const PetscInt *ghost_columns;
  int64_t first[PARTS + 1]; /* of each part's values */
} Parts;

static PetscErrorCode FindParts(Mat A, Mat fetched, Parts *parts)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  *parts = (Parts){.mat = {blocks.block[0], blocks.block[1], fetched}, .ghost_columns = blocks.ghost_columns};

  for (int p = 0; p < PARTS; p++) {
    if (parts->mat[p]) parts->pattern[p] = HmHostPattern(parts->mat[p]);
    parts->first[p + 1] = parts->first[p] + (parts->mat[p] ? HmHostEntries(parts->mat[p]) : 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindRepeats(const Parts *parts, HmLocalRows *rows)
{
  HmPatternSummary summary;
  PetscFunctionBegin;
  for (int p = 0; p < PARTS; p++) {
    if (!parts->mat[p]) continue;
    PetscCall(HmMatGetPatternSummary(parts->mat[p], &summary));
    if (!summary.sorted) rows->repeats = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

hm_status HmLocalRowsDestroy(HmLocalRows *rows)
{
  const hm_status status = hm_structure_release(&rows->structure);
  return hm_first_failure(status, hm_release(&rows->joined_source));
}

/* Puts entry p of a part, in the given column, at the end of what has been joined so far. */
static void Append(const Parts *parts, int part, hm_index p, hm_index column, hm_derived_pattern *to, hm_index *place)
{
  to->column[*place] = column;
  to->source[(*place)++] = (int32_t)(parts->first[part] + p);
}

static hm_status Upload(const hm_derived_pattern *joined, HmLocalRows *rows)
{
  HM_TRY(hm_csr_upload(&joined->pattern, &rows->csr));
  HM_TRY(hm_structure_from_device(&rows->csr, &rows->structure));
  HM_TRY(hm_structure_csr(rows->structure, &rows->csr));
  return HM_CLONE(joined->source, rows->csr.entries, &rows->joined_source);
}

static hm_status Merge(const Parts *parts, HmLocalRows *rows)
{
  const hm_pattern *d = parts->pattern + HM_DIAGONAL, *o = parts->pattern + HM_OFF_DIAGONAL;
  hm_derived_pattern merged;
  HM_TRY(hm_derived_create(d->rows, d->columns + o->columns, parts->first[PARTS], &merged));

  for (hm_index i = 0, place = 0; i < d->rows; merged.start[++i] = place) {
    for (hm_index p = d->start[i]; p < d->start[i + 1]; p++)
      Append(parts, HM_DIAGONAL, p, d->column[p], &merged, &place);
    for (hm_index p = o->start[i]; p < o->start[i + 1]; p++)
      Append(parts, HM_OFF_DIAGONAL, p, d->columns + o->column[p], &merged, &place);
  }

  const hm_status status = Upload(&merged, rows);
  hm_derived_free(&merged);
  return status;
}

PetscErrorCode HmLocalRowsCreate(Mat A, PetscBool transposed, HmLocalRows *rows)
{
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, NULL, &parts));
  PetscCall(FindRepeats(&parts, rows));
  if (HmMatIsParallel(A)) HmCall(Merge(&parts, rows));
  else PetscCall(HmMatGetStructure(A, &rows->structure));

  hm_structure *structure = rows->structure;
  if (transposed) HmCall(hm_structure_transpose(rows->structure, &structure, &rows->transposed_source));
  HmCall(hm_structure_csr(structure, &rows->csr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The columns that the stacked rows have, and where a rank's own and its ghosts are among them. */
typedef struct {
  PetscInt count, *global, own_place, *ghost_place;
} Columns;

static PetscErrorCode NumberColumns(Mat A, const Parts *parts, Columns *columns)
{
  const PetscInt ghosts = parts->pattern[HM_OFF_DIAGONAL].columns;
  const PetscInt fetched = (PetscInt)(parts->first[PARTS] - parts->first[FETCHED]);
  PetscInt count = 0;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1((size_t)A->cmap->n + (size_t)ghosts + (size_t)fetched, &columns->global));
  for (PetscInt j = 0; j < A->cmap->n; j++) columns->global[count++] = A->cmap->rstart + j;
  for (PetscInt j = 0; j < ghosts; j++) columns->global[count++] = parts->ghost_columns[j];
  for (PetscInt p = 0; p < fetched; p++) columns->global[count++] = parts->pattern[FETCHED].column[p];
  PetscCall(PetscSortRemoveDupsInt(&count, columns->global));

  const hm_index *global = (const hm_index *)columns->global;
  columns->count = count;
  columns->own_place = hm_find_column(global, 0, count, A->cmap->rstart);
  PetscCall(PetscMalloc1(ghosts, &columns->ghost_place));
  for (PetscInt j = 0; j < ghosts; j++)
    columns->ghost_place[j] = hm_find_column(global, 0, count, parts->ghost_columns[j]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AppendGhosts(const Parts *parts, const Columns *columns, hm_index row, bool before_own,
                         hm_derived_pattern *to, hm_index *place)
{
  const hm_pattern *o = parts->pattern + HM_OFF_DIAGONAL;
  for (hm_index p = o->start[row]; p < o->start[row + 1]; p++) {
    const PetscInt column = columns->ghost_place[o->column[p]];
    if ((column < columns->own_place) == before_own) Append(parts, HM_OFF_DIAGONAL, p, column, to, place);
  }
}

static hm_status Stack(const Parts *parts, const Columns *columns, HmLocalRows *rows)
{
  const hm_pattern *d = parts->pattern + HM_DIAGONAL, *f = parts->pattern + FETCHED;
  const hm_index *global = (const hm_index *)columns->global;
  hm_derived_pattern stacked;
  hm_index place = 0;
  HM_TRY(hm_derived_create(d->rows + f->rows, columns->count, parts->first[PARTS], &stacked));

  for (hm_index i = 0; i < d->rows; stacked.start[++i] = place) {
    AppendGhosts(parts, columns, i, true, &stacked, &place);
    for (hm_index p = d->start[i]; p < d->start[i + 1]; p++)
      Append(parts, HM_DIAGONAL, p, columns->own_place + d->column[p], &stacked, &place);
    AppendGhosts(parts, columns, i, false, &stacked, &place);
  }
  for (hm_index i = 0; i < f->rows; stacked.start[d->rows + ++i] = place)
    for (hm_index p = f->start[i]; p < f->start[i + 1]; p++)
      Append(parts, FETCHED, p, hm_find_column(global, 0, columns->count, f->column[p]), &stacked, &place);

  const hm_status status = Upload(&stacked, rows);
  hm_derived_free(&stacked);
  return status;
}

PetscErrorCode HmLocalRowsCreateStacked(Mat A, Mat fetched, HmLocalRows *rows, PetscInt **global_columns)
{
  Columns columns = {0};
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, fetched, &parts));
  PetscCall(FindRepeats(&parts, rows));
  PetscCall(NumberColumns(A, &parts, &columns));
  *global_columns = columns.global;

  const hm_status status = Stack(&parts, &columns, rows);
  PetscCall(PetscFree(columns.ghost_place));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode JoinValues(const Parts *parts, hm_arena *arena, const PetscScalar **values)
{
  PetscScalar *joined;
  PetscFunctionBegin;
  HmCall(HM_TEMPORARY(arena, parts->first[PARTS], &joined));
  *values = joined;

  for (int p = 0; p < PARTS; p++) {
    const size_t entries = (size_t)(parts->first[p + 1] - parts->first[p]);
    const PetscScalar *part;
    HM_ARENA(extracted);
    if (!entries) continue;
    PetscCall(HmMatReadValues(parts->mat[p], &extracted, &part));
    HmCall(hm_copy(joined + parts->first[p], part, entries * sizeof *part));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status Reorder(int32_t entries, const int32_t *source, hm_arena *arena, const PetscScalar **values)
{
  const PetscScalar *from = *values;
  PetscScalar *to;
  if (!source) return HM_OK;

  HM_TRY(HM_TEMPORARY(arena, entries, &to));
  *values = to;
  return hm_gather(entries, source, from, to);
}

PetscErrorCode HmLocalRowsLoad(HmLocalRows *rows, Mat A, Mat fetched, hm_arena *arena)
{
  const PetscScalar *values = NULL;
  Parts parts;
  PetscFunctionBegin;
  PetscCall(FindParts(A, fetched, &parts));
  PetscCheck(parts.first[PARTS] == rows->csr.entries, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "hipmat: a factor of the product has another pattern than its plan");

  if (HmMatIsParallel(A)) PetscCall(JoinValues(&parts, arena, &values));
  else PetscCall(HmMatReadValues(A, arena, &values));
  HmCall(Reorder(rows->csr.entries, rows->joined_source, arena, &values));
  HmCall(Reorder(rows->csr.entries, rows->transposed_source, arena, &values));
  rows->csr.value = (PetscScalar *)values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MergeOnDevice(Mat A, Mat merged, HmLocalRows *rows)
{
  PetscScalar *values;
  hm_matrix *mirror;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmMatGetMirror(merged, &mirror));
  PetscCall(HmLocalRowsCreate(A, PETSC_FALSE, rows));
  PetscCall(HmLocalRowsLoad(rows, A, NULL, &arena));

  hm_buffer *buffer = hm_matrix_buffer(mirror);
  PetscCall(HmMatrixAcquireValues(mirror, HM_WRITE, PETSC_FALSE, &values));
  HmCall(hm_copy(values, rows->csr.value, buffer->bytes));
  hm_buffer_filled_device(buffer);
  HmCount(HM_COUNT_UPDATE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetLocalMatMerge(Mat A, MatReuse reuse, IS *columns, Mat *merged)
{
  HmLocalRows rows = {0};
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatMPIAIJGetLocalMatMerge_C", NULL));
  PetscErrorCode error = MatMPIAIJGetLocalMatMerge(A, reuse, columns, merged);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatMPIAIJGetLocalMatMerge_C", HmMatGetLocalMatMerge));
  PetscCall(error);
  if (!HmMatIsOurs(*merged)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatInvalidate(*merged, HM_NEW_VALUES));
  error = MergeOnDevice(A, *merged, &rows);
  HmCall(HmLocalRowsDestroy(&rows));
  PetscFunctionReturn(error);
}
