/* Keeping the device's copy of a matrix in step with the host's. */
#include "petsc/mat/mat_impl.h"

hm_status HmMirrorDestroy(HmMirror *mirror)
{
  mirror->current = mirror->transposed_current = PETSC_FALSE;
  HM_TRY(hm_storage_destroy(&mirror->plain));
  HM_TRY(hm_storage_destroy(&mirror->transposed));
  return HM_RELEASE_ALL(&mirror->transposed_source, &mirror->bare_values);
}

PetscErrorCode HmMatInvalidate(Mat A, HmChange change)
{
  HmMatState *state = A->spptr;
  Mat block[2] = {NULL, NULL};
  PetscFunctionBegin;
  if (HmMatIsParallel(A)) PetscCall(MatMPIAIJGetSeqAIJ(A, block, block + 1, NULL));
  for (int b = 0; b < 2; b++)
    if (block[b] && HmMatIsOurs(block[b])) PetscCall(HmMatInvalidate(block[b], change));
  if (state) state->mirror.current = PETSC_FALSE;
  if (state && change == HM_NEW_LAYOUT) HmCall(HmMirrorDestroy(&state->mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSettle(Mat A, int raises)
{
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatStateOf(A, &state));
  state->seen = ((PetscObject)A)->state;
  state->slack = raises;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MPIAIJ writes into its blocks' arrays without telling them, so a change of the outer state counts for both. */
PetscErrorCode HmMatNotice(Mat A, Mat block[2], const PetscInt **ghost_columns)
{
  const PetscBool parallel = HmMatIsParallel(A);
  Mat found[2] = {A, NULL};
  HmMatState *state;
  PetscFunctionBegin;
  if (ghost_columns) *ghost_columns = NULL;
  if (parallel) PetscCall(MatMPIAIJGetSeqAIJ(A, found, found + 1, ghost_columns));
  if (block) memcpy(block, found, sizeof found);
  if (A->ops->convertfrom != HmMatConvertFrom) PetscFunctionReturn(PETSC_SUCCESS); /* a plain operand */
  PetscCall(HmMatStateOf(A, &state));
  const PetscObjectState raised = ((PetscObject)A)->state - state->seen;
  if (raised < 0 || raised > state->slack) PetscCall(HmMatInvalidate(A, HM_NEW_VALUES));
  state->seen = ((PetscObject)A)->state;
  state->slack = 0;
  if (!parallel && state->mirror.nonzerostate != A->nonzerostate) PetscCall(HmMatInvalidate(A, HM_NEW_LAYOUT));
  state->mirror.nonzerostate = A->nonzerostate;
  for (int b = 0; parallel && A->assembled && b < 2; b++) {
    if (!found[b] || found[b]->ops->convertfrom == HmMatConvertFrom) continue;
    PetscCall(HmMatAdopt(found[b], HmMatFamily(A)));
    PetscCall(HmSettingsInherit(found[b], A, b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With these arguments AIJ hands out its own arrays, which stay valid after the restore. */
PetscErrorCode HmHostPattern(Mat block, hm_pattern *pattern)
{
  const PetscInt *start, *column;
  PetscInt rows;
  PetscBool done;
  PetscFunctionBegin;
  PetscCall(MatGetRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscCheck(done && start, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "hipmat: the matrix has no CSR arrays yet");
  *pattern = (hm_pattern){block->rmap->n, block->cmap->n, (const hm_index *)start, (const hm_index *)column};
  PetscCall(MatRestoreRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status BuildTransposed(HmMirror *mirror, const hm_pattern *pattern, const hm_format *format)
{
  hm_derived_pattern transposed;
  HM_TRY(hm_transpose(pattern, &transposed));
  hm_status status =
      mirror->transposed_source ? HM_OK : HM_CLONE(transposed.source, hm_entries(pattern), &mirror->transposed_source);
  if (status == HM_OK) status = hm_storage_add_multiply(&mirror->transposed, &transposed.pattern, format);
  hm_derived_free(&transposed);
  mirror->transposed_current = PETSC_FALSE;
  return status;
}

/* The first form takes over the bare values, if there are any. */
static hm_status BuildPlain(HmMirror *mirror, HmNeed need, const hm_pattern *pattern, const hm_format *format)
{
  const bool first = !hm_storage_exists(&mirror->plain), has_values = mirror->current && mirror->bare_values;
  if (first) mirror->current = PETSC_FALSE;
  hm_status status = need == HM_MULTIPLY ? hm_storage_add_multiply(&mirror->plain, pattern, format)
                                         : hm_storage_add_csr(&mirror->plain, pattern);
  if (status == HM_OK && has_values)
    status = hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_LOAD, .in = mirror->bare_values});
  if (status == HM_OK && has_values) mirror->current = PETSC_TRUE;
  return hm_first_failure(status, hm_release(&mirror->bare_values));
}

static PetscBool Meets(const HmMirror *mirror, HmNeed need)
{
  const bool met =
      need == HM_CSR_ARRAYS
          ? mirror->plain.csr.start != NULL
          : need == HM_WHAT_EXISTS || hm_storage_multiplies(need == HM_MULTIPLY ? &mirror->plain : &mirror->transposed);
  return met ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmMirrorBuild(Mat block, HmNeed need, HmMirror **found)
{
  hm_pattern pattern;
  hm_format format;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(block, NULL, NULL));
  HmMirror *mirror = *found = &((HmMatState *)block->spptr)->mirror;
  if (mirror->current && Meets(mirror, need)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmUseDevice());
  PetscCall(HmHostPattern(block, &pattern));
  /* Some versions drop entries without raising the nonzero state. */
  if (mirror->entries != hm_entries(&pattern)) HmCall(HmMirrorDestroy(mirror));
  mirror->entries = hm_entries(&pattern);
  if (Meets(mirror, need)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmSettingsFormat(block, &format));
  HmCallLogged(HM_SetUp, need == HM_MULTIPLY_TRANSPOSED ? BuildTransposed(mirror, &pattern, &format)
                                                        : BuildPlain(mirror, need, &pattern, &format));
  mirror->filled_rows = 0;
  for (hm_index i = 0; i < pattern.rows; i++) mirror->filled_rows += pattern.start[i + 1] > pattern.start[i];
  HmCount(HM_COUNT_LAYOUT);
  PetscCall(PetscInfo(block, "hipmat built a %s%s layout for %" PetscInt_FMT " rows\n",
                      need == HM_MULTIPLY_TRANSPOSED ? "transposed " : "",
                      format.sell && need != HM_CSR_ARRAYS ? "SELL" : "CSR", block->rmap->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

hm_status HmScratchNew(HmScratch *scratch, int64_t count, PetscScalar **block)
{
  HM_TRY(HM_NEW(count, block));
  scratch->block[scratch->count++] = *block;
  return HM_OK;
}

PetscErrorCode HmScratchFree(HmScratch *scratch, PetscErrorCode error)
{
  while (scratch->count) HmCall(hm_free(scratch->block + --scratch->count));
  return error;
}

static PetscErrorCode Upload(Mat block, hm_storage *storage, PetscScalar *array, size_t entries)
{
  const PetscScalar *host;
  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetArrayRead(block, &host));
  PetscCheck(host || !entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "hipmat: the matrix has a structure but no values");
  HmCallLogged(HM_Upload, storage ? hm_storage_upload(storage, host) : hm_upload(array, host, entries * sizeof *host));
  PetscCall(MatSeqAIJRestoreArrayRead(block, &host));
  if (entries) HmCount(HM_COUNT_VALUE_UPLOAD);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refresh(Mat block, HmMirror *mirror)
{
  PetscFunctionBegin;
  if (mirror->current) PetscFunctionReturn(PETSC_SUCCESS);
  mirror->transposed_current = PETSC_FALSE;
  if (hm_storage_exists(&mirror->plain)) PetscCall(Upload(block, &mirror->plain, NULL, (size_t)mirror->entries));
  else if (mirror->bare_values) PetscCall(Upload(block, NULL, mirror->bare_values, (size_t)mirror->entries));
  mirror->current = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefreshTransposed(Mat block, HmMirror *mirror, HmScratch *scratch)
{
  PetscScalar *values;
  PetscFunctionBegin;
  PetscCall(HmValues(block, HM_READ, scratch, &values));
  HmCall(hm_storage_visit(&mirror->transposed,
                          &(hm_entry_op){.kind = HM_LOAD, .in = values, .map = mirror->transposed_source}));
  mirror->transposed_current = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMirrorGet(Mat block, HmNeed need, hm_storage **storage)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(HmMirrorBuild(block, need, &mirror));
  PetscCall(Refresh(block, mirror));
  if (need == HM_MULTIPLY_TRANSPOSED && !mirror->transposed_current) {
    HmScratch scratch = {.count = 0};
    PetscCall(HmScratchFree(&scratch, RefreshTransposed(block, mirror, &scratch)));
  }
  *storage = need == HM_MULTIPLY_TRANSPOSED ? &mirror->transposed : &mirror->plain;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmValues(Mat block, hm_access access, HmScratch *scratch, PetscScalar **values)
{
  HmMirror *mirror = NULL;
  hm_pattern pattern;
  hm_format format;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  if (HmMatIsOurs(block)) {
    PetscCall(HmSettingsFormat(block, &format));
    PetscCall(HmMirrorBuild(block, format.sell ? HM_WHAT_EXISTS : HM_CSR_ARRAYS, &mirror));
    if (!hm_storage_exists(&mirror->plain) && !mirror->bare_values) {
      mirror->current = PETSC_FALSE;
      HmCall(HM_NEW(mirror->entries, &mirror->bare_values));
    }
    if (access & HM_READ) PetscCall(Refresh(block, mirror));
    if (access & HM_WRITE) mirror->current = PETSC_FALSE;
    *values = mirror->bare_values;
    if (*values) PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (mirror && (mirror->plain.csr.start || (mirror->plain.sell && (access & HM_READ)))) {
    HmCall(hm_storage_values(&mirror->plain, values, scratch->block + scratch->count));
    scratch->count++;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(HmHostPattern(block, &pattern));
  HmCall(HmScratchNew(scratch, hm_entries(&pattern), values));
  if (access & HM_READ) PetscCall(Upload(block, NULL, *values, (size_t)hm_entries(&pattern)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmValuesWritten(Mat block, const PetscScalar *values)
{
  HmMirror *mirror;
  hm_pattern pattern;
  PetscScalar *host;
  PetscFunctionBegin;
  PetscCall(HmMirrorBuild(block, HM_WHAT_EXISTS, &mirror));
  PetscCall(HmHostPattern(block, &pattern));
  mirror->current = mirror->transposed_current = PETSC_FALSE;
  HmCall(hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_LOAD, .in = values}));
  PetscCall(MatSeqAIJGetArray(block, &host));
  HmCallLogged(HM_Download, hm_download(host, values, (size_t)hm_entries(&pattern) * sizeof *host));
  PetscCall(MatSeqAIJRestoreArray(block, &host));
  mirror->current = PETSC_TRUE;
  PetscCall(HmMatSettle(block, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
