#include "petsc/pc/level_host.h"

#include "petsc/mat/settings.h"
#include "petsc/runtime/counters.h"

typedef struct {
  hm_derived_pattern pattern;
  PetscScalar *value;
} HostBlock;

static hm_status DownloadBlock(hm_matrix *block, HostBlock *host)
{
  HM_ARENA(arena);
  const hm_scalar *values;
  hm_csr pattern;
  HM_TRY(hm_structure_csr(hm_matrix_structure(block), &pattern));
  HM_TRY(hm_csr_download(&pattern, &host->pattern));
  HM_TRY(HM_HOST_NEW(pattern.entries, &host->value));
  HM_TRY(hm_matrix_read_values(block, &arena, &values));
  return hm_download(host->value, values, (size_t)pattern.entries * sizeof *values);
}

static void Append(HmLevel *level, PetscInt *place, PetscInt column, PetscScalar value)
{
  level->column[*place] = column;
  level->value[(*place)++] = value;
}

static PetscErrorCode MergeBlocks(Mat A, const HostBlock block[2], HmLevel *level)
{
  const hm_derived_pattern *own = &block[HM_DIAGONAL].pattern, *other = &block[HM_OFF_DIAGONAL].pattern;
  const PetscInt rows = A->rmap->n, first = A->cmap->rstart;
  const int64_t entries = (int64_t)own->start[rows] + (other->start ? other->start[rows] : 0);
  PetscInt place = 0;
  PetscFunctionBegin;
  HmCall(hm_check_size(rows, 0, entries));
  PetscCall(PetscMalloc3(rows + 1, &level->start, entries, &level->column, entries, &level->value));

  for (PetscInt i = 0; i < rows; i++) {
    const PetscInt end = other->start ? other->start[i + 1] : 0;
    PetscInt q = other->start ? other->start[i] : 0;
    level->start[i] = place;
    for (; q < end && level->ghost_columns[other->column[q]] < first; q++)
      Append(level, &place, level->ghost_columns[other->column[q]], block[HM_OFF_DIAGONAL].value[q]);
    for (PetscInt p = own->start[i]; p < own->start[i + 1]; p++)
      Append(level, &place, first + own->column[p], block[HM_DIAGONAL].value[p]);
    for (; q < end; q++) Append(level, &place, level->ghost_columns[other->column[q]], block[HM_OFF_DIAGONAL].value[q]);
  }
  level->start[rows] = place;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetHostRows(Mat A, HmLevel **found)
{
  HostBlock block[2] = {0};
  hm_status status = HM_OK;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, found));
  HmLevel *level = *found;
  if (level->start) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmUseDevice());
  PetscCall(PetscLogEventBegin(HM_Download, 0, 0, 0, 0));
  for (int b = 0; b < 2 && level->matrix.block[b] && status == HM_OK; b++)
    status = DownloadBlock(level->matrix.block[b], block + b);
  const PetscErrorCode error = status == HM_OK ? MergeBlocks(A, block, level) : HmError(status);
  PetscCall(PetscLogEventEnd(HM_Download, 0, 0, 0, 0));

  for (int b = 0; b < 2; b++) {
    hm_derived_free(&block[b].pattern);
    free(block[b].value);
  }
  PetscFunctionReturn(error);
}

PetscErrorCode HmLevelGetRow(Mat A, PetscInt row, PetscInt *count, PetscInt **columns, PetscScalar **values)
{
  const PetscInt i = row - A->rmap->rstart;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCheck(i >= 0 && i < A->rmap->n, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Row %" PetscInt_FMT " is not this rank's", row);
  PetscCall(GetHostRows(A, &level));

  *count = level->start[i + 1] - level->start[i];
  if (columns) *columns = *count ? level->column + level->start[i] : NULL;
  if (values) *values = *count ? level->value + level->start[i] : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelGetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt columns[],
                                PetscScalar values[])
{
  PetscFunctionBegin;
  for (PetscInt r = 0; r < m; r++) {
    PetscInt count, *column, place;
    PetscScalar *value;
    if (rows[r] < 0) continue;

    PetscCall(HmLevelGetRow(A, rows[r], &count, &column, &value));
    for (PetscInt c = 0; c < n; c++) {
      if (columns[c] < 0) continue;
      PetscCall(PetscFindInt(columns[c], count, column, &place));
      values[r * n + c] = place < 0 ? 0 : value[place];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies the columns in [first, end), moved by `first`, into a matrix that has room for them. */
static PetscErrorCode InsertRows(const HmLevel *level, PetscInt first, PetscInt end, Mat B)
{
  PetscInt *moved;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(level->start[B->rmap->n], &moved));
  for (PetscInt i = 0; i < B->rmap->n; i++) {
    const PetscInt row = B->rmap->rstart + i;
    const PetscInt begin = hm_find_column((hm_index *)level->column, level->start[i], level->start[i + 1], first);
    const PetscInt count = hm_find_column((hm_index *)level->column, begin, level->start[i + 1], end) - begin;
    for (PetscInt k = 0; k < count; k++) moved[k] = level->column[begin + k] - first;
    if (count) PetscCall(MatSetValues(B, 1, &row, count, moved, level->value + begin, INSERT_VALUES));
  }
  PetscCall(PetscFree(moved));

  PetscCall(MatAssemblyBegin(B, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(B, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Preallocate(Mat A, const HmLevel *level, Mat B)
{
  PetscInt *own, *other;
  PetscFunctionBegin;
  PetscCall(PetscCalloc2(A->rmap->n, &own, A->rmap->n, &other));
  for (PetscInt i = 0; i < A->rmap->n; i++) {
    for (PetscInt p = level->start[i]; p < level->start[i + 1]; p++)
      own[i] += level->column[p] >= A->cmap->rstart && level->column[p] < A->cmap->rend;
    other[i] = level->start[i + 1] - level->start[i] - own[i];
  }

  PetscCall(MatSeqAIJSetPreallocation(B, 0, own));
  PetscCall(MatMPIAIJSetPreallocation(B, 0, own, 0, other));
  PetscCall(MatSetOption(B, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE)); /* as in PETSc's own products */
  PetscCall(PetscFree2(own, other));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateAIJ(MPI_Comm comm, Mat A, const HmLevel *level, PetscBool parallel, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(comm, B));
  PetscCall(MatSetSizes(*B, A->rmap->n, A->cmap->n, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizesFromMats(*B, A, A));
  PetscCall(MatSetType(*B, HmMatTypeOf(level->family, parallel)));
  PetscCall(HmSettingsInherit(*B, A, HM_DIAGONAL));
  PetscCall(Preallocate(A, level, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelGetDiagonalBlock(Mat A, Mat *block)
{
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(GetHostRows(A, &level));
  if (!level->diagonal_block) {
    PetscCall(CreateAIJ(PETSC_COMM_SELF, A, level, PETSC_FALSE, &level->diagonal_block));
    PetscCall(InsertRows(level, A->cmap->rstart, A->cmap->rend, level->diagonal_block));
  }
  *block = level->diagonal_block;
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define SWAP(a, b)                                                                                                     \
  do {                                                                                                                 \
    const __typeof__(a) swapped = (a);                                                                                 \
    (a) = (b);                                                                                                         \
    (b) = swapped;                                                                                                     \
  } while (0)

/* MatHeaderReplace() gives A all of B, so B first gets what makes A the object that others know. */
static PetscErrorCode HandOverIdentity(Mat A, Mat B)
{
  PetscObject from = (PetscObject)A, to = (PetscObject)B;
  PetscFunctionBegin;
  PetscCall(PetscObjectListDuplicate(from->olist, &to->olist));
  PetscCall(MatPropagateSymmetryOptions(A, B));
  SWAP(from->id, to->id);
  SWAP(from->name, to->name);
  SWAP(from->prefix, to->prefix);
  SWAP(from->python_context, to->python_context);
  SWAP(from->python_destroy, to->python_destroy);
  SWAP(A->factorprefix, B->factorprefix);
  SWAP(A->nullsp, B->nullsp);
  SWAP(A->transnullsp, B->transnullsp);
  SWAP(A->nearnullsp, B->nearnullsp);
  SWAP(A->product, B->product);
  SWAP(A->nblocks, B->nblocks);
  SWAP(A->bsizes, B->bsizes);
  if (A->rmap->mapping && A->cmap->mapping)
    PetscCall(MatSetLocalToGlobalMapping(B, A->rmap->mapping, A->cmap->mapping));
  B->ops->productnumeric = A->ops->productnumeric;
  B->nonzerostate = A->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRefuseParallelLevel(Mat A)
{
  PetscCheck(!HmMatIsLevel(A) || A->rmap->size == 1, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "hipmat: This level of GAMG is on the device alone. MatAssemblyBegin() and MatAssemblyEnd() make it AIJ");
  return PETSC_SUCCESS;
}

PetscErrorCode HmLevelBecomeAIJ(Mat A)
{
  const PetscObjectState state = ((PetscObject)A)->state;
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  HmLevel *level;
  Mat B;
  PetscFunctionBegin;
  if (!HmMatIsLevel(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmShareError(comm, GetHostRows(A, &level)));
  PetscCall(CreateAIJ(comm, A, level, level->parallel, &B));
  PetscCall(InsertRows(level, 0, A->cmap->N, B));
  PetscCall(HandOverIdentity(A, B));
  PetscCall(MatHeaderReplace(A, &B));
  ((PetscObject)A)->state = state; /* or the smoothers would set themselves up again */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelRefreshHost(Mat A)
{
  PetscErrorCode error = PETSC_SUCCESS;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  PetscCall(HmLevelFreeHostRows(level));
  if (level->diagonal_block || !HmMatIsLevel(A)) error = GetHostRows(A, &level);
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), error));

  if (level->diagonal_block) PetscCall(InsertRows(level, A->cmap->rstart, A->cmap->rend, level->diagonal_block));
  if (HmMatIsLevel(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatZeroEntries(A));
  PetscCall(InsertRows(level, 0, A->cmap->N, A));
  PetscCall(HmLevelFreeHostRows(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}
