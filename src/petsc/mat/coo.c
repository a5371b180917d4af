#include "petsc/mat/coo.h"

PetscErrorCode HmCOODestroy(void *data)
{
  HmCOO *plan = data;
  PetscFunctionBegin;
  for (int b = 0; b < 2; b++) {
    HmCall(hm_scatter_plan_destroy(plan->own + b));
    HmCall(hm_scatter_plan_destroy(plan->incoming + b));
  }
  PetscCall(HmHaloDestroy(&plan->exchange));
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

/* Received entries are ordered by sender, and then as the sender listed them, which fixes the order of every sum. */
static PetscErrorCode PlanMessages(Mat A, const PetscInt rows[], const PetscInt columns[], HmCOO *plan)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscInt *to_rank, *from_rank, *leaf, leaves = 0;
  PetscSFNode *root;
  HmSettings *settings;
  PetscMPIInt ranks, owner;
  PetscFunctionBegin;
  PetscCall(HmSettingsOf(A, &settings));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  const PetscCount count = settings->ignores_remote ? 0 : plan->count;
  for (PetscCount k = 0; k < count; k++) leaves += rows[k] >= 0 && columns[k] >= 0 && !IsLocalRow(A, rows[k]);
  PetscCall(PetscCalloc2(ranks, &to_rank, ranks, &from_rank));
  PetscCall(PetscMalloc1(leaves, &leaf));
  PetscCall(PetscMalloc1(leaves, &root));
  for (PetscInt k = 0, l = 0; l < leaves; k++) {
    if (rows[k] < 0 || columns[k] < 0 || IsLocalRow(A, rows[k])) continue;
    PetscCall(PetscLayoutFindOwner(A->rmap, rows[k], &owner));
    leaf[l] = k;
    root[l++] = (PetscSFNode){.rank = owner, .index = to_rank[owner]++};
  }
  PetscCallMPI(MPI_Alltoall(to_rank, 1, MPIU_INT, from_rank, 1, MPIU_INT, comm));
  for (int r = 0; r < ranks; r++) {
    const PetscInt sent = from_rank[r];
    from_rank[r] = (PetscInt)plan->received;
    plan->received += sent;
  }
  PetscCallMPI(MPI_Alltoall(from_rank, 1, MPIU_INT, to_rank, 1, MPIU_INT, comm));
  for (PetscInt l = 0; l < leaves; l++) root[l].index += to_rank[root[l].rank];
  PetscCall(PetscFree2(to_rank, from_rank));
  PetscCall(PetscSFCreate(comm, &plan->sf));
  PetscCall(
      PetscSFSetGraph(plan->sf, (PetscInt)plan->received, leaves, leaf, PETSC_OWN_POINTER, root, PETSC_OWN_POINTER));
  PetscCall(HmHaloSetUpSF(plan->sf));
  PetscCall(HmHaloCreate(plan->sf, &plan->exchange));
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
  PetscCall(HmMatInvalidate(A, HM_NEW_LAYOUT));
  char *const name = HmMatPoseAsParent(A);
  const PetscErrorCode error = HmMatParentFunctions(A)->preallocate_coo(A, count, i, j);
  ((PetscObject)A)->type_name = name;
  PetscCall(PetscFree2(i, j));
  PetscCall(error);
  A->preallocated = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanSums(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[],
                               bool every_entry, HmCOO *plan, hm_scatter_plan routes[2])
{
  const PetscInt *ghost_columns;
  int32_t *source, *target;
  Mat block[2];
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, &ghost_columns));
  PetscCall(PetscMalloc2(count, &source, count, &target));
  for (int b = 0; b < 2 && block[b]; b++) {
    hm_pattern a;
    int32_t edges = 0;
    PetscCall(HmHostPattern(block[b], &a));
    for (int32_t k = 0; k < count; k++) {
      const PetscInt row = rows[k] - A->rmap->rstart, j = columns[k];
      if (j < 0 || !IsLocalRow(A, rows[k]) || (j < A->cmap->rstart || j >= A->cmap->rend) != b) continue;
      const hm_index column =
          b ? hm_find_column((const hm_index *)ghost_columns, 0, a.columns, j) : j - A->cmap->rstart;
      source[edges] = k;
      target[edges++] = (int32_t)hm_find_column(a.column, a.start[row], a.start[row + 1], column);
    }
    plan->entries[b] = hm_entries(&a);
    HmCall(hm_check_size(a.rows, a.columns, plan->entries[b]));
    HmCall(hm_scatter_plan_create(edges, source, target, (int32_t)plan->entries[b], every_entry, routes + b));
  }
  PetscCall(PetscFree2(source, target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCOOCreate(Mat A, PetscCount count, const PetscInt rows[], const PetscInt columns[], HmCOO *plan)
{
  PetscInt *received[2];
  PetscFunctionBegin;
  plan->count = count;
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(PetscLayoutSetUp(A->cmap));
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), CheckIndices(A, count, rows, columns)));
  PetscCall(BuildPattern(A, count, rows, columns));
  PetscCall(PlanSums(A, count, rows, columns, true, plan, plan->own));
  if (!HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlanMessages(A, rows, columns, plan));
  PetscCall(PetscMalloc2(plan->received, received, plan->received, received + 1));
  for (int side = 0; side < 2; side++) {
    PetscCall(PetscSFReduceBegin(plan->sf, MPIU_INT, side ? columns : rows, received[side], MPI_REPLACE));
    PetscCall(PetscSFReduceEnd(plan->sf, MPIU_INT, side ? columns : rows, received[side], MPI_REPLACE));
  }
  PetscCall(PlanSums(A, plan->received, received[0], received[1], false, plan, plan->incoming));
  PetscCall(PetscFree2(received[0], received[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumOwn(Mat block, PetscInt entries, hm_scatter_plan *route, const PetscScalar values[],
                             InsertMode mode, HmScratch *scratch, PetscScalar **sums)
{
  hm_pattern a;
  PetscFunctionBegin;
  PetscCall(HmHostPattern(block, &a));
  PetscCheck(hm_entries(&a) == entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The pattern has changed since MatSetPreallocationCOO(); call that again");
  PetscCall(HmValues(block, mode == INSERT_VALUES ? HM_WRITE : HM_READ_WRITE, scratch, sums));
  HmCall(hm_scatter_on_device(route, mode == INSERT_VALUES ? HM_SUM_OVER : HM_ADD, values, *sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCOOSetValues(Mat A, HmCOO *plan, const PetscScalar values[], InsertMode mode, PetscErrorCode error)
{
  HmMove move = {HM_TO_ROOTS, HM_REPLACE, values, NULL, PETSC_TRUE, PETSC_TRUE, 0};
  HmScratch scratch = {.count = 0};
  PetscScalar *sums[2] = {NULL, NULL};
  Mat block[2];
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, NULL));
  const int blocks = block[HM_OFF_DIAGONAL] ? 2 : 1;
  if (!error && plan->sf) error = HmError(HmScratchNew(&scratch, plan->received, (PetscScalar **)&move.to));
  if (plan->sf) error = HmHaloBegin(plan->exchange, &move, error);
  for (int b = 0; b < blocks && !error; b++)
    error = SumOwn(block[b], plan->entries[b], plan->own + b, values, mode, &scratch, sums + b);
  if (plan->sf) {
    error = HmHaloEnd(plan->exchange, &move, error);
    for (int b = 0; b < blocks && !error; b++)
      error = HmError(hm_scatter_on_device(plan->incoming + b, HM_ADD, move.to, sums[b]));
    error = HmShareError(PetscObjectComm((PetscObject)A), error); /* no host changes unless every rank has its sums */
  }
  for (int b = 0; b < blocks && !error; b++) error = HmValuesWritten(block[b], sums[b]);
  if (plan->sf) error = HmShareError(PetscObjectComm((PetscObject)A), error);
  PetscCall(HmScratchFree(&scratch, error));
  for (int b = 0; b < blocks; b++) ((HmMatState *)block[b]->spptr)->mirror.survives_assembly = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[])
{
  HmCOO *plan;
  PetscFunctionBegin;
  PetscCall(PetscNew(&plan));
  const PetscErrorCode error = HmCOOCreate(A, count, rows, columns, plan);
  if (!error) PetscFunctionReturn(HmAttach((PetscObject)A, HM_COO_PLAN, plan, HmCOODestroy));
  PetscCall(HmCOODestroy(plan));
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(error);
}

/* As for PETSc's GPU types, NULL stands for zeros. */
static PetscErrorCode ToDevice(PetscCount count, const PetscScalar values[], HmScratch *scratch,
                               const PetscScalar **device)
{
  PetscScalar *copy;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  *device = values;
  if (values && hm_is_device_pointer(values)) PetscFunctionReturn(PETSC_SUCCESS);
  HmCall(HmScratchNew(scratch, count, &copy));
  HmCallLogged(HM_Upload, values ? hm_upload(copy, values, (size_t)count * sizeof *copy)
                                 : hm_set_bytes(copy, 0, (size_t)count * sizeof *copy));
  *device = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode)
{
  HmScratch scratch = {.count = 0};
  const PetscScalar *device = NULL;
  HmCOO *plan;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)A, HM_COO_PLAN, &plan));
  if (!plan) { /* the matrix got its pattern before it became ours, if at all */
    const HmMatState *state = A->spptr;
    PetscObject parents_plan; /* which a duplicate shares, in the versions that keep it there */
    PetscCall(PetscObjectQuery((PetscObject)A, "__PETSc_MatCOOStruct_Host", &parents_plan));
    PetscCheck(parents_plan || (state && state->adopted_late), PetscObjectComm((PetscObject)A),
               PETSC_ERR_ARG_WRONGSTATE, "Call MatSetPreallocationCOO() before MatSetValuesCOO()");
    PetscCheck(!values || !hm_device() || !hm_is_device_pointer(values), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "For values on the device, call MatSetPreallocationCOO() after setting the matrix type");
    HmFallback("MatSetValuesCOO", 0, "call MatSetPreallocationCOO() after setting the matrix type");
    PetscFunctionReturn(HmMatParentFunctions(A)->set_values_coo(A, values, mode));
  }
  const PetscErrorCode error = ToDevice(plan->count, values, &scratch, &device);
  PetscCall(HmScratchFree(&scratch, HmCOOSetValues(A, plan, device, mode, error)));
  HmCount(HM_COUNT_COO);
  PetscFunctionReturn(PETSC_SUCCESS);
}
