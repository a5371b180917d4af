#include "petsc/mat/coo_interface.h"

#include "petsc/mat/coo.h"
#include "petsc/mat/deferred.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/state.h"
#include "petsc/runtime/counters.h"

/* The rows and the columns on the host. Where they had to be fetched, `copy` is to be freed. */
typedef struct {
  PetscInt *list[2], *copy[2];
} Indices;

static PetscErrorCode FetchIndices(PetscCount count, Indices *indices)
{
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  for (int side = 0; side < 2 && count; side++) {
    if (!hm_is_device_pointer(indices->list[side])) continue;

    PetscCall(PetscMalloc1(count, indices->copy + side));
    HmCallLogged(HM_Download, hm_download(indices->copy[side], indices->list[side], (size_t)count * sizeof(PetscInt)));
    indices->list[side] = indices->copy[side];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FreeIndices(Indices *indices, PetscErrorCode error)
{
  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) PetscCall(PetscFree(indices->copy[side]));
  PetscFunctionReturn(error);
}

static PetscErrorCode SetUpBlocks(Mat A)
{
  HmBlocks blocks;
  PetscBool keep;
  PetscFunctionBegin;
  PetscCall(HmSettingsGetKeepOnDevice(A, &keep));
  if (keep) PetscCall(HmMatInvalidate(A, HM_NEW_PATTERN)); /* -mat_view may have made a mirror */

  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++)
    PetscCall(HmDeferredSetUp(blocks.block[b], HmHostEntries(blocks.block[b]), keep));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Plan(Mat A, PetscCount count, Indices *indices)
{
  HmCOO *plan;
  PetscFunctionBegin;
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), FetchIndices(count, indices)));

  PetscCall(PetscNew(&plan));
  PetscErrorCode error = HmCOOCreate(A, count, indices->list[0], indices->list[1], plan);
  if (!error) error = HmShareError(PetscObjectComm((PetscObject)A), SetUpBlocks(A));
  if (!error) PetscFunctionReturn(HmAttach((PetscObject)A, HM_COO_PLAN, plan, HmCOODestroy));

  PetscCall(HmCOODestroy(plan));
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(error);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
PetscErrorCode HmMatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[])
{
  Indices indices = {.list = {rows, columns}};
  return FreeIndices(&indices, Plan(A, count, &indices));
}

static PetscErrorCode MapToGlobal(Mat A, PetscCount count, Indices *indices)
{
  ISLocalToGlobalMapping mapping[2];
  PetscFunctionBegin;
  HmCall(hm_check_size(0, 0, count));
  PetscCall(FetchIndices(count, indices));

  PetscCall(MatGetLocalToGlobalMapping(A, mapping, mapping + 1));
  for (int side = 0; side < 2; side++)
    if (mapping[side])
      PetscCall(ISLocalToGlobalMappingApply(mapping[side], (PetscInt)count, indices->list[side], indices->list[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
PetscErrorCode HmMatSetPreallocationCOOLocal(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[])
{
  Indices indices = {.list = {rows, columns}};
  PetscErrorCode error = HmShareError(PetscObjectComm((PetscObject)A), MapToGlobal(A, count, &indices));
  if (!error) error = MatSetPreallocationCOO(A, count, indices.list[0], indices.list[1]);
  return FreeIndices(&indices, error);
}

static PetscErrorCode CheckParentCanSum(Mat A, const PetscScalar values[])
{
  const HmMatState *state = A->spptr;
  PetscObject parents_plan; /* which a duplicate shares, in the versions that keep it there */
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, "__PETSc_MatCOOStruct_Host", &parents_plan));
  PetscCheck(parents_plan || (state && state->adopted_late), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Call MatSetPreallocationCOO() before MatSetValuesCOO()");

  PetscCall(HmUseDevice());
  PetscCheck(!values || !hm_is_device_pointer(values), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "For values on the device, call MatSetPreallocationCOO() after setting the matrix type");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a matrix that got its pattern before it became ours, if at all. */
static PetscErrorCode SumOnHost(Mat A, const PetscScalar values[], InsertMode mode)
{
  PetscFunctionBegin;
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), CheckParentCanSum(A, values)));
  HmFallback("MatSetValuesCOO", 0, "call MatSetPreallocationCOO() after setting the matrix type");
  PetscCall(HmMatParent(A)->set_values_coo(A, values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ToDevice(PetscCount count, const PetscScalar values[], hm_arena *arena,
                               const PetscScalar **device)
{
  const size_t bytes = (size_t)count * sizeof *values;
  PetscScalar *copy;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  *device = values;
  if (values && hm_is_device_pointer(values)) PetscFunctionReturn(PETSC_SUCCESS);

  HmCall(HM_TEMPORARY(arena, count, &copy));
  HmCallLogged(HM_Upload, values ? hm_upload(copy, values, bytes) : hm_set_bytes(copy, 0, bytes));
  *device = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode)
{
  const PetscScalar *device = NULL;
  HmCOO *plan;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)A, HM_COO_PLAN, &plan));
  if (!plan) PetscFunctionReturn(SumOnHost(A, values, mode));

  const PetscErrorCode error = ToDevice(plan->count, values, &arena, &device);
  PetscCall(HmCOOSetValues(A, plan, device, mode, error));
  HmCount(HM_COUNT_COO);
  PetscFunctionReturn(PETSC_SUCCESS);
}
