#include "petsc/mat/coo.h"

#include "petsc/comm/parcels.h"
#include "petsc/compat/aij.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/runtime/counters.h"

PetscErrorCode HmCOODestroy(void *data)
{
  HmCOO *plan = data;
  PetscFunctionBegin;
  for (int b = 0; b < 2; b++) {
    HmCall(hm_scatter_plan_destroy(plan->own + b));
    HmCall(hm_scatter_plan_destroy(plan->incoming + b));
  }
  PetscCall(HmHaloDestroy(&plan->halo));
  PetscCall(PetscSFDestroy(&plan->sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckIndices(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[])
{
  PetscFunctionBegin;
  HmCall(hm_check_size(A->rmap->n, A->cmap->n, count));
  for (PetscCount k = 0; k < count; k++)
    PetscCheck(rows[k] < 0 || columns[k] < 0 || (rows[k] < A->rmap->N && columns[k] < A->cmap->N), PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE,
               "COO entry %lld is (%" PetscInt_FMT ", %" PetscInt_FMT "), outside the %" PetscInt_FMT
               " x %" PetscInt_FMT " matrix",
               (long long)k, rows[k], columns[k], A->rmap->N, A->cmap->N);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsLocalRow(Mat A, PetscInt row)
{
  return row >= A->rmap->rstart && row < A->rmap->rend ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode PlanMessages(Mat A, const PetscInt rows[], const PetscInt columns[], HmCOO *plan)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscInt *leaf, leaves = 0, received;
  PetscSFNode *root;
  PetscMPIInt owner;
  PetscFunctionBegin;
  const PetscCount count = ((const HmMPIAIJ *)A->data)->ignores_remote ? 0 : plan->count;
  for (PetscCount k = 0; k < count; k++) leaves += rows[k] >= 0 && columns[k] >= 0 && !IsLocalRow(A, rows[k]);

  PetscCall(PetscMalloc1(leaves, &leaf));
  PetscCall(PetscMalloc1(leaves, &root));
  for (PetscInt k = 0, l = 0; l < leaves; k++) {
    if (rows[k] < 0 || columns[k] < 0 || IsLocalRow(A, rows[k])) continue;
    PetscCall(PetscLayoutFindOwner(A->rmap, rows[k], &owner));
    leaf[l] = k;
    root[l++] = (PetscSFNode){.rank = owner};
  }

  PetscCall(HmPlaceParcels(comm, leaves, root, &received));
  plan->received = received;

  PetscCall(PetscSFCreate(comm, &plan->sf));
  PetscCall(PetscSFSetGraph(plan->sf, received, leaves, leaf, PETSC_OWN_POINTER, root, PETSC_OWN_POINTER));
  PetscCall(HmHaloSetUpSF(plan->sf));
  PetscCall(HmShareError(comm, HmHaloCreate(plan->sf, &plan->halo)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent may leave the matrix unassembled. An assembly that it would not have made must not count as one, or the
   next would forget a symmetry that the program declared beforehand. */
static PetscErrorCode AssembleUncounted(Mat A)
{
  const PetscInt assemblies = A->num_ass;
  PetscFunctionBegin;
  A->preallocated = PETSC_TRUE;
  A->num_ass = 0;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  A->num_ass = assemblies;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent builds the pattern. It reorders the lists that it gets, and makes its blocks by the matrix's name. */
static PetscErrorCode BuildPattern(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[])
{
  PetscInt *i, *j;
  PetscFunctionBegin;
  PetscCall(PetscMalloc2(count, &i, count, &j));
  PetscCall(PetscArraycpy(i, rows, count));
  PetscCall(PetscArraycpy(j, columns, count));

  PetscErrorCode error = HmShareError(PetscObjectComm((PetscObject)A), HmMatInvalidate(A, HM_NEW_PATTERN));
  if (!error) error = HM_POSING(A, HmMatParent(A)->preallocate_coo(A, count, i, j));
  PetscCall(PetscFree2(i, j));
  PetscCall(error);

  /* PETSc 3.18 forgets this, so that point-block Jacobi would read beyond the inverses. */
  HmBlocks blocks;
  PetscCall(HmMatGetBlocks(A, &blocks));
  if (HmMatIsParallel(A)) PetscCall(MatSetBlockSizesFromMats(blocks.block[HM_DIAGONAL], A, A));

  PetscCall(AssembleUncounted(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscCount count;
  const PetscInt *row, *column;
} Entries;

/* The pattern is the one that the parent has just built, so its rows are sorted. Returns the number of edges. */
static int32_t FindPlaces(Mat A, const HmBlocks *blocks, int b, const Entries *entries, int32_t source[],
                          int32_t target[])
{
  const hm_pattern a = HmHostPattern(blocks->block[b]);
  int32_t edges = 0;

  for (int32_t k = 0; k < entries->count; k++) {
    const PetscInt row = entries->row[k] - A->rmap->rstart, j = entries->column[k];
    const int owner = j >= A->cmap->rstart && j < A->cmap->rend ? HM_DIAGONAL : HM_OFF_DIAGONAL;
    if (j < 0 || !IsLocalRow(A, entries->row[k]) || owner != b) continue;

    hm_index column = j - A->cmap->rstart;
    if (b == HM_OFF_DIAGONAL) column = hm_find_column((const hm_index *)blocks->ghost_columns, 0, a.columns, j);
    source[edges] = k;
    target[edges++] = (int32_t)hm_find_column(a.column, a.start[row], a.start[row + 1], column);
  }
  return edges;
}

static PetscErrorCode PlanSums(Mat A, const Entries *entries, bool every_entry, HmCOO *plan, hm_scatter_plan sums[2])
{
  int32_t *source, *target;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));
  HmCall(hm_check_size(A->rmap->n, A->cmap->n, entries->count));
  PetscCall(PetscMalloc2(entries->count, &source, entries->count, &target));

  hm_status status = HM_OK;
  for (int b = 0; b < blocks.count && status == HM_OK; b++) {
    plan->entries[b] = HmHostEntries(blocks.block[b]);
    status = hm_check_size(A->rmap->n, blocks.block[b]->cmap->n, plan->entries[b]);
    if (status != HM_OK) break;

    const int32_t edges = FindPlaces(A, &blocks, b, entries, source, target);
    status = hm_scatter_plan_create(edges, source, target, (int32_t)plan->entries[b], every_entry, sums + b);
  }
  PetscCall(PetscFree2(source, target));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanIncoming(Mat A, const PetscInt rows[], const PetscInt columns[], HmCOO *plan)
{
  PetscInt *received[2];
  PetscFunctionBegin;
  PetscCall(PetscMalloc2(plan->received, received, plan->received, received + 1));
  for (int side = 0; side < 2; side++) {
    PetscCall(PetscSFReduceBegin(plan->sf, MPIU_INT, side ? columns : rows, received[side], MPI_REPLACE));
    PetscCall(PetscSFReduceEnd(plan->sf, MPIU_INT, side ? columns : rows, received[side], MPI_REPLACE));
  }

  const Entries entries = {plan->received, received[0], received[1]};
  const PetscErrorCode error = PlanSums(A, &entries, false, plan, plan->incoming);
  PetscCall(PetscFree2(received[0], received[1]));
  PetscFunctionReturn(error);
}

PetscErrorCode HmCOOCreate(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[], HmCOO *plan)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscFunctionBegin;
  plan->count = count;
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  PetscCall(HmShareError(comm, CheckIndices(A, count, rows, columns)));

  PetscCall(BuildPattern(A, count, rows, columns));
  PetscCall(HmShareError(comm, PlanSums(A, &(Entries){count, rows, columns}, true, plan, plan->own)));
  if (!HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PlanMessages(A, rows, columns, plan));
  PetscCall(HmShareError(comm, PlanIncoming(A, rows, columns, plan)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmCOOFits(Mat A, const HmCOO *plan)
{
  HmBlocks blocks;
  if (HmMatGetBlocks(A, &blocks)) return PETSC_FALSE;

  for (int b = 0; b < blocks.count; b++)
    if (HmHostEntries(blocks.block[b]) != plan->entries[b]) return PETSC_FALSE;
  return PETSC_TRUE;
}

static PetscErrorCode SumOwn(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscScalar *sums[2])
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  PetscCheck(HmCOOFits(A, plan), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The pattern has changed since MatSetPreallocationCOO(); call that again");

  for (int b = 0; b < blocks.count; b++) {
    PetscCall(HmMatBeginWrite(blocks.block[b], mode == INSERT_VALUES ? HM_WRITE : HM_READ_WRITE, sums + b));
    HmCall(hm_scatter_on_device(plan->own + b, mode == INSERT_VALUES ? HM_SUM_OVER : HM_ADD, values, sums[b]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumParallel(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscErrorCode error)
{
  PetscScalar *received = NULL, *sums[2] = {NULL, NULL};
  HM_ARENA(arena);
  if (!error) error = HmError(HM_TEMPORARY(&arena, plan->received, &received));

  const HmMove move = {HM_TO_ROOTS, HM_REPLACE, values, received, PETSC_TRUE, PETSC_TRUE, 0};
  error = HmHaloBegin(plan->halo, &move, error);
  if (!error) error = SumOwn(A, plan, values, mode, sums);
  error = HmHaloEnd(plan->halo, &move, error);

  for (int b = 0; b < 2 && !error; b++)
    error = HmError(hm_scatter_on_device(plan->incoming + b, HM_ADD, received, sums[b]));
  return error;
}

PetscErrorCode HmCOOSetValues(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscErrorCode error)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscScalar *sums[2];
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &blocks));

  /* No host changes unless every rank has its sums. */
  if (plan->sf) error = HmShareError(comm, SumParallel(A, plan, values, mode, error));
  else if (!error) error = SumOwn(A, plan, values, mode, sums);

  for (int b = 0; b < blocks.count; b++) error = HmMatEndWrite(blocks.block[b], error);
  PetscCall(plan->sf ? HmShareError(comm, error) : error);
  PetscCall(HmMatSurviveAssembly(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
