#include "petsc/mat/mirror.h"

#include "host/workers.h"
#include "petsc/mat/adopt.h"
#include "petsc/mat/check.h"
#include "petsc/mat/deferred.h"
#include "petsc/mat/device_matrix.h"
#include "petsc/mat/settings.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/iterations.h"

static PetscErrorCode DetectNewPattern(Mat block, HmMatState *state)
{
  const hm_pattern now = HmHostPattern(block), *known = &state->pattern;
  PetscFunctionBegin;
  if (state->nonzerostate == block->nonzerostate && state->entries == HmHostEntries(block) &&
      known->start == now.start && known->column == now.column && known->columns == now.columns)
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatInvalidate(block, HM_NEW_PATTERN));
  state->nonzerostate = block->nonzerostate;
  state->entries = HmHostEntries(block);
  state->pattern = now;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MPIAIJ writes into its blocks' arrays without telling them, so a change of the outer state counts for both. */
PetscErrorCode HmMatDetectChanges(Mat A, HmBlocks *blocks)
{
  HmMatState *state;
  PetscFunctionBegin;
  if (blocks) PetscCall(HmMatGetBlocks(A, blocks));
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetState(A, &state));
  const PetscObjectState raised = ((PetscObject)A)->state - state->seen;
  if (raised < 0 || raised > state->slack) PetscCall(HmMatInvalidate(A, HM_MAYBE_NEW_VALUES));
  state->seen = ((PetscObject)A)->state;
  state->slack = 0;

  if (!HmMatIsParallel(A)) PetscFunctionReturn(DetectNewPattern(A, state));
  if (A->assembled) PetscCall(HmMatAdoptBlocks(A));
  if (hm_buffer_is_checking()) PetscCall(HmMatNameBlocks(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A lent pattern can change unannounced, as when SciPy sorts its rows in place, so it is read every time. */
PetscErrorCode HmMatGetPatternSummary(Mat block, HmPatternSummary *summary)
{
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(block, NULL));
  HmMatState *state = HmMatIsOurs(block) ? block->spptr : NULL;
  const PetscBool lent = HmHostPatternIsLent(block);
  if (state && state->has_summary && !lent && !hm_buffer_is_checking()) {
    *summary = state->summary;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  *summary = HmHostSummarize(block);
  if (!state) PetscFunctionReturn(PETSC_SUCCESS);

  if (state->has_summary && state->summary.fingerprint != summary->fingerprint) {
    PetscCall(HmMatInvalidate(block, HM_NEW_PATTERN));
    if (!lent) PetscCall(HmMatReportStalePattern(block));
  }
  state->summary = *summary;
  state->has_summary = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetFingerprint(Mat A, uint64_t *fingerprint)
{
  HmPatternSummary summary;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));

  *fingerprint = 0;
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(HmMatGetPatternSummary(blocks.block[b], &summary));
    *fingerprint += HmFingerprintTerm(~(uint64_t)b, summary.fingerprint);
  }
  for (PetscInt j = 0; blocks.count > 1 && j < blocks.block[HM_OFF_DIAGONAL]->cmap->n; j++)
    *fingerprint += HmFingerprintTerm((uint64_t)j, (uint64_t)blocks.ghost_columns[j]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHostStructure(Mat block, hm_structure **structure)
{
  const hm_pattern pattern = HmHostPattern(block);
  PetscFunctionBegin;
  PetscCheck(pattern.start, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "hipmat: the matrix has no CSR arrays yet");
  HmCall(hm_structure_from_host(&pattern, structure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOrFormat(Mat block, HmMatState *state)
{
  hm_structure *structure;
  hm_format format;
  PetscFunctionBegin;
  PetscCall(HmSettingsGetFormat(block, HM_DIAGONAL, &format));
  if (state->mirror) {
    HmCall(hm_matrix_set_format(state->mirror, &format));
  } else {
    PetscCall(CreateHostStructure(block, &structure));
    const hm_status status = hm_matrix_create(structure, &format, &state->mirror);
    HmCall(hm_first_failure(status, hm_structure_release(&structure)));
  }
  state->has_format = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells the buffer where the host's values are, and whether the program can reach them. */
static PetscErrorCode FollowHostArray(Mat block, HmMatState *state)
{
  hm_buffer *buffer = hm_matrix_buffer(state->mirror);
  const PetscScalar *values = HmHostValuesAddress(block);
  PetscFunctionBegin;
  if (!values || buffer->host != (const char *)values) PetscCall(HmHostValues(block, &values));
  if (buffer->host != (const char *)values) hm_buffer_set_array(buffer, HM_ON_HOST, (void *)values, true);

  /* Lent values cannot change while none of the program's code runs, so such a solve uploads them once. */
  const uint64_t period = HmHostValuesAreLent(block) ? HmPeriodWithoutCallbacks() : 0;
  if (period && period != state->period) hm_buffer_set_array(buffer, HM_ON_HOST, (void *)values, true);
  state->period = period;

  const PetscBool lent = HmHostValuesAreLent(block) && !period ? PETSC_TRUE : PETSC_FALSE;
  const PetscBool held = lent || HmHostValuesAreHeld(block) ? PETSC_TRUE : PETSC_FALSE;
  if (held && !state->held) hm_buffer_hold(buffer);
  if (!held && state->held) hm_buffer_end_hold(buffer);
  state->held = held;

  if (lent) HmFallback("a matrix with lent arrays", buffer->bytes, "give hipmat a copy, as from MatDuplicate()");
  else if (held) HmFallback("a matrix whose array is out", buffer->bytes, "call MatSeqAIJRestoreArray() first");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetMirror(Mat block, hm_matrix **mirror)
{
  HmPatternSummary summary;
  PetscFunctionBegin;
  PetscCheck(HmMatIsOurs(block), PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: a %s matrix has no mirror",
             ((PetscObject)block)->type_name);
  PetscCall(HmUseDevice());
  PetscCall(HmMatDetectChanges(block, NULL));
  if (HmHostPatternIsLent(block) || hm_buffer_is_checking()) PetscCall(HmMatGetPatternSummary(block, &summary));

  HmMatState *state = block->spptr;
  if (!state->has_format) PetscCall(CreateOrFormat(block, state));
  PetscCall(FollowHostArray(block, state));
  *mirror = state->mirror;

  /* The program's kernels may have written to it since the last use. */
  if (state->device_array_out && hm_buffer_is_current(hm_matrix_buffer(*mirror), HM_ON_DEVICE))
    PetscCall(HmMatEndWrite(block, PETSC_SUCCESS));
  if (hm_buffer_is_checking()) PetscCall(HmMatCheckValues(block, *mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Preallocate(Mat block, const hm_csr *pattern)
{
  PetscInt *lengths;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(pattern->rows + 1, &lengths));
  PetscErrorCode error = HmError(hm_download_indices((hm_index *)lengths, pattern->start, (size_t)pattern->rows + 1));
  for (PetscInt i = 0; !error && i < pattern->rows; i++) lengths[i] = lengths[i + 1] - lengths[i];
  if (!error) error = MatSeqAIJSetPreallocation(block, 0, lengths);
  PetscCall(PetscFree(lengths));
  PetscFunctionReturn(error);
}

/* The columns go straight into the array that AIJ has allocated for them. */
static PetscErrorCode FillPattern(Mat block, hm_structure *structure)
{
  hm_csr pattern;
  PetscFunctionBegin;
  HmCall(hm_structure_csr(structure, &pattern));
  PetscCheck(block->rmap->n == pattern.rows && block->cmap->n == pattern.columns, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "hipmat: the matrix and its mirror differ in size");
  PetscCall(Preallocate(block, &pattern));

  const size_t entries = (size_t)pattern.entries;
  hm_index *columns = (hm_index *)HmHostPattern(block).column;
  hm_prefer_large_pages(columns, entries * sizeof *columns);
  HmCallLogged(HM_Download, hm_download_indices(columns, pattern.column, entries));
  if (entries) PetscCall(MatSeqAIJSetColumnIndices(block, (PetscInt *)columns)); /* which marks the rows as full */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillValues(Mat block, hm_buffer *buffer)
{
  const PetscScalar *values;
  PetscFunctionBegin;
  PetscCall(HmHostValues(block, &values));
  void *array = (void *)values;
  hm_prefer_large_pages(array, buffer->bytes);

  const bool on_host = hm_buffer_is_current(buffer, HM_ON_HOST);
  const bool zeros = !on_host && !hm_buffer_is_current(buffer, HM_ON_DEVICE);
  if (on_host && buffer->bytes) memcpy(array, buffer->host, buffer->bytes);
  if (zeros && buffer->bytes) hm_host_zero(array, buffer->bytes);
  hm_buffer_set_array(buffer, HM_ON_HOST, array, zeros);
  HmCallLogged(HM_Download, hm_buffer_acquire(buffer, HM_ON_HOST, HM_READ, hm_whole(buffer), &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetMirror(Mat block, hm_matrix *matrix)
{
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatInvalidate(block, HM_NEW_PATTERN));
  PetscCall(PetscLayoutSetUp(block->rmap));
  PetscCall(PetscLayoutSetUp(block->cmap));
  PetscCall(FillPattern(block, hm_matrix_structure(matrix)));
  PetscCall(FillValues(block, hm_matrix_buffer(matrix)));

  block->was_assembled = block->assembled = PETSC_FALSE; /* or AIJ would not look at the new rows */
  PetscCall(MatAssemblyBegin(block, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(block, MAT_FINAL_ASSEMBLY));

  PetscCall(HmMatDetectChanges(block, NULL));
  PetscCall(HmMatInvalidate(block, HM_NEW_PATTERN)); /* -mat_view may have made a mirror */
  PetscCall(HmMatGetState(block, &state));
  state->mirror = hm_matrix_retain(matrix);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetStructure(Mat block, hm_structure **structure)
{
  hm_matrix *mirror;
  hm_csr pattern;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  if (HmMatIsOurs(block)) {
    PetscCall(HmMatGetMirror(block, &mirror));
    *structure = hm_structure_retain(hm_matrix_structure(mirror));
  } else {
    PetscCall(CreateHostStructure(block, structure));
  }

  const hm_status status = hm_structure_csr(*structure, &pattern);
  if (!HmMatIsOurs(block)) hm_structure_leave_host(*structure);
  if (status != HM_OK) (void)hm_structure_release(structure);
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadValues(Mat block, hm_arena *arena, const PetscScalar **values)
{
  const size_t entries = (size_t)HmHostEntries(block);
  const PetscScalar *host;
  PetscScalar *copy;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(HmHostValues(block, &host));
  HmCall(HM_TEMPORARY(arena, entries, &copy));
  HmCallLogged(HM_Upload, hm_upload(copy, host, entries * sizeof *copy));
  if (entries) HmCount(HM_COUNT_VALUE_UPLOAD);
  *values = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatReadValues(Mat block, hm_arena *arena, const PetscScalar **values)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  if (!HmMatIsOurs(block)) PetscFunctionReturn(UploadValues(block, arena, values));

  PetscCall(HmMatGetMirror(block, &mirror));
  PetscCall(HmMatrixReadValues(mirror, arena, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatBeginWrite(Mat block, hm_access access, PetscScalar **values)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  PetscCall(HmMatGetMirror(block, &mirror));
  PetscCall(HmMatrixAcquireValues(mirror, access, PETSC_FALSE, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status BringToHost(hm_buffer *buffer)
{
  void *host;
  HM_TRY(hm_buffer_written(buffer, HM_ON_DEVICE, hm_whole(buffer)));
  return hm_buffer_acquire(buffer, HM_ON_HOST, HM_READ, hm_whole(buffer), &host);
}

static PetscErrorCode Download(Mat block)
{
  PetscScalar *values;
  PetscFunctionBegin;
  /* AIJ forgets what it has derived from the values when they are restored. */
  PetscCall(MatSeqAIJGetArray(block, &values));
  PetscCall(MatSeqAIJRestoreArray(block, &values));
  HmCallLogged(HM_Download, BringToHost(hm_matrix_buffer(((HmMatState *)block->spptr)->mirror)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A held array must stay current, and -hipmat_check reads the host's at every use. */
static PetscErrorCode DownloadOrDefer(Mat block)
{
  const HmMatState *state = block->spptr;
  PetscScalar *none = NULL;
  PetscBool keep;
  PetscFunctionBegin;
  PetscCall(HmSettingsGetKeepOnDevice(block, &keep));
  if (!keep || state->held || HmHostValuesAreHeld(block) || hm_buffer_is_checking() || !HmHostEntries(block))
    PetscFunctionReturn(Download(block));
  if (!HmDeferredIsSetUp(block)) {
    HmFallback("a copy despite -mat_hipmat_keep_on_device", hm_matrix_buffer(state->mirror)->bytes,
               "set the option before MatSetPreallocationCOO(), and keep that pattern");
    PetscFunctionReturn(Download(block));
  }

  PetscCall(MatSeqAIJRestoreArray(block, &none)); /* as in Download() */
  PetscCall(HmDeferCopy(block, state->mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatEndWrite(Mat block, PetscErrorCode error)
{
  PetscFunctionBegin;
  if (!error) error = DownloadOrDefer(block);
  PetscCall(error ? HmMatInvalidate(block, HM_NEW_VALUES) : HmMatMarkCurrent(block, 0));
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatSurviveAssembly(Mat A)
{
  HmMatState *state;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    if (!HmMatIsOurs(blocks.block[b])) continue;
    PetscCall(HmMatGetState(blocks.block[b], &state));
    state->survives_assembly = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAssembleUnchanged(Mat A)
{
  const PetscBool no_remote_entries = A->nooffprocentries;
  PetscFunctionBegin;
  PetscCall(HmMatSurviveAssembly(A));
  A->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  A->nooffprocentries = no_remote_entries;
  PetscFunctionReturn(PETSC_SUCCESS);
}
