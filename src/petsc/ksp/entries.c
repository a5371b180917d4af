#include "petsc/ksp/entries.h"

#include "petsc/ksp/waiting.h"
#include "petsc/mat/host_csr.h"

/* The blocks of the gathered matrix: columns that the group owns, and the rest. A rank's diagonal block goes to the
   first as one run per row. The entries of its other block, its ghost entries, go to either. */
enum { INSIDE, OUTSIDE };

typedef struct {
  HmShared start[2], column[2], value[2];
} Arrays;

struct HmEntries {
  const HmRows *rows;
  PetscContainer owner; /* of the arrays, together with the gathered matrix */
  Arrays *arrays;
  PetscInt first[2], count[2]; /* this rank's entries in each block */
  PetscInt *run_place;         /* for each row */
  PetscInt *ghost_place;       /* for each ghost entry: p inside, -1 - p outside */
};

PetscErrorCode HmLocalPartOf(Mat A, HmLocalPart *part)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));
  *part = (HmLocalPart){.ghosts = blocks.ghost_columns};
  for (int b = 0; b < blocks.count; b++) {
    const hm_pattern pattern = HmHostPattern(blocks.block[b]);
    part->block[b] = blocks.block[b];
    part->start[b] = (const PetscInt *)pattern.start;
    part->column[b] = (const PetscInt *)pattern.column;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt GhostStart(const HmLocalPart *part, PetscInt row) { return part->block[1] ? part->start[1][row] : 0; }

static PetscBool IsInside(const HmRows *rows, PetscInt column)
{
  return column >= rows->first && column < rows->first + rows->count ? PETSC_TRUE : PETSC_FALSE;
}

/* The new columns of the ghost entries, ascending within each row, and which entry each belongs to. */
static PetscErrorCode SortGhostEntries(const HmRows *rows, const HmLocalPart *part, PetscInt column[], PetscInt entry[])
{
  PetscInt *renumbered;
  PetscFunctionBegin;
  if (!part->block[1]) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscInt ghosts = part->block[1]->cmap->n, *start = part->start[1];
  PetscCall(PetscMalloc1(ghosts, &renumbered));
  for (PetscInt g = 0; g < ghosts; g++) PetscCall(HmRowsRenumber(rows, part->ghosts[g], renumbered + g));

  for (PetscInt i = 0; i < rows->layout->n; i++) {
    PetscBool ascending = PETSC_TRUE;
    for (PetscInt k = start[i]; k < start[i + 1]; k++) {
      column[k] = renumbered[part->column[1][k]];
      entry[k] = k;
      if (k > start[i] && column[k] < column[k - 1]) ascending = PETSC_FALSE;
    }
    if (!ascending) PetscCall(PetscSortIntWithArray(start[i + 1] - start[i], column + start[i], entry + start[i]));
  }
  PetscCall(PetscFree(renumbered));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UnmapArrays(void *data)
{
  Arrays *arrays = data;
  for (int b = 0; b < 2; b++) {
    HmSharedDestroy(arrays->start + b);
    HmSharedDestroy(arrays->column + b);
    HmSharedDestroy(arrays->value + b);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckTotal(PetscInt64 entries)
{
  PetscFunctionBegin;
  PetscCheck(entries <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "hipgather would give one rank %" PetscInt64_FMT " nonzeros, and a GPU takes 2^31 - 1. Use more GPUs, or "
             "raise -ksp_hipgather_solvers_per_node",
             entries);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int Blocks(const HmEntries *e) { return e->rows->team->groups > 1 ? 2 : 1; }

static PetscErrorCode Allocate(HmEntries *e)
{
  const HmRows *rows = e->rows;
  const HmTeam *team = rows->team;
  const PetscInt64 mine[2] = {e->count[INSIDE], e->count[OUTSIDE]};
  PetscInt64 end[2], total[2];
  PetscFunctionBegin;
  PetscCallMPI(MPI_Scan(mine, end, 2, MPIU_INT64, MPI_SUM, team->group));
  PetscCallMPI(MPI_Allreduce(mine, total, 2, MPIU_INT64, MPI_SUM, team->group));
  PetscCall(HmSleepingShareError(team->all, team->solves ? CheckTotal(PetscMax(total[0], total[1])) : PETSC_SUCCESS));

  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &e->owner));
  PetscCall(PetscNew(&e->arrays));
  PetscCall(HmAttach((PetscObject)e->owner, HM_OWN_ARRAYS, e->arrays, UnmapArrays));
  for (int b = 0; b < Blocks(e); b++) {
    PetscCall(HmSharedCreate(team, ((size_t)rows->count + 1) * sizeof(PetscInt), e->arrays->start + b));
    PetscCall(HmSharedCreate(team, (size_t)total[b] * sizeof(PetscInt), e->arrays->column + b));
    PetscCall(HmSharedCreate(team, (size_t)total[b] * sizeof(PetscScalar), e->arrays->value + b));
    e->first[b] = (PetscInt)(end[b] - mine[b]);
  }

  for (int b = 0; b < Blocks(e); b++) {
    HmSharedPrepare((PetscInt *)e->arrays->start[b].data + rows->offset, (size_t)rows->layout->n * sizeof(PetscInt));
    HmSharedPrepare((PetscInt *)e->arrays->column[b].data + e->first[b], (size_t)mine[b] * sizeof(PetscInt));
    HmSharedPrepare((PetscScalar *)e->arrays->value[b].data + e->first[b], (size_t)mine[b] * sizeof(PetscScalar));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Writes the ghost entries from k on that lie left of column `bound`, and returns the first that it left. */
static PetscInt WriteGhostColumns(HmEntries *e, const PetscInt column[], const PetscInt entry[], PetscInt k,
                                  PetscInt end, PetscInt bound, PetscInt next[2])
{
  PetscInt *inside = e->arrays->column[INSIDE].data, *outside = e->arrays->column[OUTSIDE].data;
  for (; k < end && column[k] < bound; k++) {
    if (IsInside(e->rows, column[k])) {
      e->ghost_place[entry[k]] = next[INSIDE];
      inside[next[INSIDE]++] = column[k] - e->rows->first;
    } else {
      e->ghost_place[entry[k]] = -1 - next[OUTSIDE];
      outside[next[OUTSIDE]++] = column[k];
    }
  }
  return k;
}

/* Each row writes where it ends. The first row starts at zero, as new shared memory does. */
static void WritePattern(HmEntries *e, const HmLocalPart *part, const PetscInt column[], const PetscInt entry[])
{
  const HmRows *rows = e->rows;
  const PetscInt offset = rows->offset;
  PetscInt *inside = e->arrays->column[INSIDE].data, next[2] = {e->first[INSIDE], e->first[OUTSIDE]};

  for (PetscInt i = 0; i < rows->layout->n; i++) {
    const PetscInt end = GhostStart(part, i + 1), *run = part->column[0] + part->start[0][i];
    const PetscInt length = part->start[0][i + 1] - part->start[0][i];
    const PetscInt right = WriteGhostColumns(e, column, entry, GhostStart(part, i), end, rows->first + offset, next);

    const PetscInt place = e->run_place[i] = next[INSIDE];
    for (PetscInt k = 0; k < length; k++) inside[place + k] = run[k] + offset;
    next[INSIDE] += length;

    (void)WriteGhostColumns(e, column, entry, right, end, rows->layout->N, next);
    for (int b = 0; b < Blocks(e); b++) ((PetscInt *)e->arrays->start[b].data)[offset + i + 1] = next[b];
  }
}

static PetscErrorCode PlaceEntries(HmEntries *e, const HmLocalPart *part, PetscInt column[], PetscInt entry[])
{
  const PetscInt n = e->rows->layout->n, ghost_entries = GhostStart(part, n);
  PetscFunctionBegin;
  PetscCall(SortGhostEntries(e->rows, part, column, entry));
  e->count[INSIDE] = part->start[0][n];
  for (PetscInt k = 0; k < ghost_entries; k++) e->count[IsInside(e->rows, column[k]) ? INSIDE : OUTSIDE]++;

  PetscCall(PetscMalloc2(n, &e->run_place, ghost_entries, &e->ghost_place));
  PetscCall(Allocate(e));
  WritePattern(e, part, column, entry);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies unless `differ` is given, which it then sets if the two do. */
static void Transfer(PetscScalar *to, const PetscScalar *from, PetscInt count, PetscBool *differ)
{
  const size_t bytes = (size_t)count * sizeof *to;
  if (!differ) memcpy(to, from, bytes);
  else if (memcmp(to, from, bytes) != 0) *differ = PETSC_TRUE;
}

static PetscErrorCode TransferValues(const HmEntries *e, const HmLocalPart *part, PetscBool *differ)
{
  PetscScalar *inside = e->arrays->value[INSIDE].data, *outside = e->arrays->value[OUTSIDE].data;
  const PetscInt n = e->rows->layout->n, *start = part->start[0];
  const PetscScalar *value;
  PetscFunctionBegin;
  /* Rows with no ghost entry between them go as one. */
  PetscCall(MatSeqAIJGetArrayRead(part->block[0], &value));
  for (PetscInt i = 0, end = 0; i < n; i = end) {
    while (end < n && e->run_place[end] - e->run_place[i] == start[end] - start[i]) end++;
    if (start[end] > start[i]) Transfer(inside + e->run_place[i], value + start[i], start[end] - start[i], differ);
  }
  PetscCall(MatSeqAIJRestoreArrayRead(part->block[0], &value));
  if (!part->block[1]) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatSeqAIJGetArrayRead(part->block[1], &value));
  for (PetscInt k = 0; k < part->start[1][n]; k++) {
    const PetscInt place = e->ghost_place[k];
    Transfer(place >= 0 ? inside + place : outside + (-1 - place), value + k, 1, differ);
  }
  PetscCall(MatSeqAIJRestoreArrayRead(part->block[1], &value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmEntriesCompare(const HmEntries *entries, const HmLocalPart *part, PetscBool *differ)
{
  *differ = PETSC_FALSE;
  return TransferValues(entries, part, differ);
}

static PetscErrorCode CreateOnArrays(const HmEntries *e, Mat *A)
{
  const Arrays *a = e->arrays;
  const PetscInt n = e->rows->count, N = e->rows->layout->N;
  MPI_Comm comm = e->rows->team->peers;
  HmLocalPart part;
  PetscFunctionBegin;
  if (Blocks(e) == 1)
    PetscCall(MatCreateSeqAIJWithArrays(comm, n, n, a->start->data, a->column->data, a->value->data, A));
  else
    PetscCall(MatCreateMPIAIJWithSplitArrays(comm, n, n, N, N, a->start[0].data, a->column[0].data, a->value[0].data,
                                             a->start[1].data, a->column[1].data, a->value[1].data, A));

  PetscCall(HmLocalPartOf(*A, &part));
  for (int b = 0; b < Blocks(e); b++)
    PetscCall(HmShareAttachment((PetscObject)e->owner, HM_OWN_ARRAYS, (PetscObject)part.block[b]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Looking for inodes is a serial pass over all columns. A matrix that is created assembled can only be spared it
   through the options, so it sees its own. */
static PetscErrorCode CreateMatrix(const HmEntries *e, PetscBool inodes, Mat *A)
{
  PetscOptions options;
  PetscFunctionBegin;
  if (!e->rows->team->solves) PetscFunctionReturn(PETSC_SUCCESS);
  if (inodes) PetscFunctionReturn(CreateOnArrays(e, A));

  PetscCall(PetscOptionsCreate(&options));
  PetscCall(PetscOptionsSetValue(options, "-mat_no_inode", "true"));
  PetscCall(PetscOptionsPush(options));
  const PetscErrorCode error = CreateOnArrays(e, A);
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&options));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GroupHasInodes(const HmTeam *team, Mat block, PetscBool *found)
{
  PetscInt count = 0, *sizes = NULL, limit;
  PetscFunctionBegin;
  PetscCall(MatInodeGetInodeSizes(block, &count, &sizes, &limit));
  int any = sizes != NULL;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, team->group));
  *found = any ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmEntriesGather(const HmRows *rows, const HmLocalPart *part, HmEntries **entries, Mat *gathered)
{
  const PetscInt ghost_entries = GhostStart(part, rows->layout->n);
  PetscInt *column, *entry;
  PetscBool inodes;
  PetscFunctionBegin;
  *gathered = NULL;
  PetscCall(PetscNew(entries));
  (*entries)->rows = rows;
  PetscCall(GroupHasInodes(rows->team, part->block[0], &inodes));

  PetscCall(PetscMalloc2(ghost_entries, &column, ghost_entries, &entry));
  const PetscErrorCode error = PlaceEntries(*entries, part, column, entry);
  PetscCall(PetscFree2(column, entry));
  PetscCall(error);

  PetscCall(HmSleepingShareError(rows->team->all, TransferValues(*entries, part, NULL)));
  PetscCall(HmSleepingShareError(rows->team->all, CreateMatrix(*entries, inodes, gathered)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The values are in place already; this is how a matrix learns of it. */
static PetscErrorCode AnnounceValues(Mat gathered)
{
  HmLocalPart part;
  PetscFunctionBegin;
  if (!gathered) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmLocalPartOf(gathered, &part));
  for (int b = 0; b < 2 && part.block[b]; b++) {
    PetscScalar *values;
    PetscCall(MatSeqAIJGetArrayWrite(part.block[b], &values));
    PetscCall(MatSeqAIJRestoreArrayWrite(part.block[b], &values));
  }
  PetscCall(MatAssemblyBegin(gathered, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(gathered, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmEntriesRefill(HmEntries *entries, const HmLocalPart *part, Mat gathered)
{
  PetscFunctionBegin;
  PetscCall(HmSleepingShareError(entries->rows->team->all, TransferValues(entries, part, NULL)));
  PetscCall(HmSleepingShareError(entries->rows->team->all, AnnounceValues(gathered)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmEntriesDestroy(HmEntries **entries)
{
  PetscFunctionBegin;
  if (!*entries) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscContainerDestroy(&(*entries)->owner));
  PetscCall(PetscFree2((*entries)->run_place, (*entries)->ghost_place));
  PetscCall(PetscFree(*entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}
