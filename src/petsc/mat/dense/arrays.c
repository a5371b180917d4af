#include "petsc/mat/dense/arrays.h"

#include "petsc/mat/dense/state.h"

static PetscErrorCode Hold(Mat A, hm_access access)
{
  HmDenseState *state = HmDenseStateOf(A);
  HmWindow window;
  PetscFunctionBegin;
  if (state->in_parent || !HmDenseHostData(A)->array) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDenseGetWindow(A, &window));
  PetscCall(HmWindowHold(window, access));
  if (access & HM_WRITE) state->view.holds++;
  else state->view.read_holds++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int HoldsOf(const HmDenseView *view) { return view->holds + view->read_holds; }

/* Programs, PETSc among them, restore an array with the wrong function, and restore arrays that they never got. */
static PetscErrorCode EndHold(Mat A, hm_access access)
{
  HmDenseState *state = HmDenseStateOf(A);
  HmDenseView *view = !HoldsOf(&state->view) && HoldsOf(&state->unplaced) ? &state->unplaced : &state->view;
  PetscFunctionBegin;
  if (state->in_parent || (!HoldsOf(view) && !HmDenseHostData(A)->array)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(HoldsOf(view) || HmWindowIsOnHost(view->window), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "hipmat: This array was got before the matrix became densehip, and has not followed the matrix since. "
             "Restore it before MatConvert(), MatSetType() or MatSetFromOptions()");

  if (view->holds && ((access & HM_WRITE) || !view->read_holds)) {
    HmWindowEndHold(view->window, HM_READ_WRITE);
    view->holds--;
  } else if (view->read_holds) {
    HmWindowEndHold(view->window, HM_READ);
    view->read_holds--;
  }
  if (access & HM_WRITE) PetscCall(HmWindowUseOnHost(view->window, HM_READ_WRITE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Get(Mat A, hm_access access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCheck(!HmDenseStateOf(A)->part_is_out, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Call MatDenseRestoreSubMatrix() first");
  PetscCall(Hold(A, access));
  *array = HmDenseHostData(A)->array;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restore(Mat A, hm_access access, PetscScalar **array)
{
  if (array) *array = NULL;
  return EndHold(A, access);
}

/* Also for MatDenseGetArrayWrite(), whose callers count on the entries that they do not write. */
static PetscErrorCode GetArray(Mat A, PetscScalar **array) { return Get(A, HM_READ_WRITE, array); }
static PetscErrorCode GetArrayRead(Mat A, PetscScalar **array) { return Get(A, HM_READ, array); }
static PetscErrorCode RestoreArray(Mat A, PetscScalar **array) { return Restore(A, HM_READ_WRITE, array); }
static PetscErrorCode RestoreArrayRead(Mat A, PetscScalar **array) { return Restore(A, HM_READ, array); }

/* The parent restores the array before it returns the column. */
static PetscErrorCode GetColumn(Mat A, PetscInt column, PetscScalar **entries)
{
  PetscFunctionBegin;
  HmDenseCallParent(A, "MatDenseGetColumn_C", (Mat, PetscInt, PetscScalar **), (A, column, entries));
  PetscCall(Hold(A, HM_READ_WRITE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix's own entries stay where they are. A matrix without an array may go from one placed array to the next. */
static PetscErrorCode PlaceArray(Mat A, const PetscScalar *array)
{
  HmDenseState *state = HmDenseStateOf(A);
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  HmDenseCallParent(A, "MatDensePlaceArray_C", (Mat, const PetscScalar *), (A, array));

  PetscCall(HmDenseEndView(&state->unplaced));
  state->unplaced = state->view;
  state->view = (HmDenseView){.holds = 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResetArray(Mat A)
{
  HmDenseState *state = HmDenseStateOf(A);
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  HmDenseCallParent(A, "MatDenseResetArray_C", (Mat), (A));

  PetscCall(HmDenseEndView(&state->view));
  state->view = state->unplaced;
  state->unplaced = (HmDenseView){.holds = 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReplaceArray(Mat A, const PetscScalar *array)
{
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  HmDenseCallParent(A, "MatDenseReplaceArray_C", (Mat, const PetscScalar *), (A, array));
  PetscCall(HmDenseEndView(&HmDenseStateOf(A)->view));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent would fill its array with zeros, which takes longer than most work on the device. */
static PetscErrorCode PreallocateSequential(Mat A, PetscScalar *lent)
{
  HmDenseView *view = &HmDenseStateOf(A)->view;
  HmSeqDense *host = HmDenseHostData(A);
  PetscScalar stand_in;
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  HmDenseCallParent(A, "MatSeqDenseSetPreallocation_C", (Mat, PetscScalar *), (A, lent ? lent : &stand_in));
  PetscCall(HmDenseEndView(view));
  if (lent) PetscFunctionReturn(PETSC_SUCCESS);

  host->array = NULL;
  host->lent = PETSC_FALSE;
  PetscCall(HmWindowAllocate(A->rmap->n, A->cmap->n, host->stride, &host->array, &view->window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Setting the leading dimension makes the local matrix, without an array. */
static PetscErrorCode PreallocateParallel(Mat A, PetscScalar *lent)
{
  Mat local;
  PetscFunctionBegin;
  PetscCall(HmDenseCheckNothingIsOut(A));
  PetscCall(PetscLayoutSetUp(A->rmap));
  PetscCall(MatDenseGetLocalMatrix(A, &local));
  if (!local) PetscCall(MatDenseSetLDA(A, A->rmap->n));

  PetscCall(HmDenseAdopt(A));
  HmDenseCallParent(A, "MatMPIDenseSetPreallocation_C", (Mat, PetscScalar *), (A, lent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseSetArrayMethods(Mat A)
{
  static const HmDenseMethod parallel[] = {HM_DENSE_METHOD("MatMPIDenseSetPreallocation", PreallocateParallel)};
  static const HmDenseMethod sequential[] = {
      HM_DENSE_METHOD("MatSeqDenseSetPreallocation", PreallocateSequential),
      HM_DENSE_METHOD("MatDenseGetArray", GetArray),
      HM_DENSE_METHOD("MatDenseGetArrayWrite", GetArray),
      HM_DENSE_METHOD("MatDenseGetArrayRead", GetArrayRead),
      HM_DENSE_METHOD("MatDenseGetColumn", GetColumn),
      HM_DENSE_METHOD("MatDenseRestoreArray", RestoreArray),
      HM_DENSE_METHOD("MatDenseRestoreArrayWrite", RestoreArray),
      HM_DENSE_METHOD("MatDenseRestoreArrayRead", RestoreArrayRead),
      HM_DENSE_METHOD("MatDenseRestoreColumn", RestoreArray),
      HM_DENSE_METHOD("MatDensePlaceArray", PlaceArray),
      HM_DENSE_METHOD("MatDenseResetArray", ResetArray),
      HM_DENSE_METHOD("MatDenseReplaceArray", ReplaceArray),
  };
  if (HmDenseIsParallel(A)) return HmDenseOverride(A, PETSC_STATIC_ARRAY_LENGTH(parallel), parallel);
  return HmDenseOverride(A, PETSC_STATIC_ARRAY_LENGTH(sequential), sequential);
}

static PetscErrorCode GetUsersWindow(Mat A, HmWindow *window)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCheck(HmDenseIsOurs(A), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "This matrix has no dense device array: use MatSetType() or MatConvert() with MATDENSEHIP");
  PetscCall(HmDenseGetWindow(A, window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseGetDeviceArray(Mat A, hm_access access, PetscScalar **array)
{
  HmWindow window;
  hm_panel panel;
  PetscFunctionBegin;
  PetscCall(GetUsersWindow(A, &window));
  PetscCall(HmWindowAcquire(window, access, &panel));
  *array = panel.data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseRestoreDeviceArray(Mat A, hm_access access, PetscScalar **array)
{
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(GetUsersWindow(A, &window));
  if (array) *array = NULL;
  if (!(access & HM_WRITE)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmWindowWritten(window, PETSC_SUCCESS));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseCreate(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscInt stride,
                             PetscScalar *array, Mat *A)
{
  HmWindow window;
  PetscFunctionBegin;
  if (array) PetscCall(HmUseDevice());
  const bool on_device = array && hm_is_device_pointer(array);
  PetscCheck(!on_device || !HM_NATIVE, PETSC_COMM_SELF, PETSC_ERR_SUP, "In a PETSc with CUDA, use MATDENSECUDA");

  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, m, n, M, N));
  PetscCall(MatSetType(*A, MATDENSEHIP));
  PetscCall(PetscLayoutSetUp((*A)->rmap));
  PetscCall(MatDenseSetLDA(*A, stride > 0 ? stride : (*A)->rmap->n));
  PetscCall(MatSeqDenseSetPreallocation(*A, on_device ? NULL : array));
  PetscCall(MatMPIDenseSetPreallocation(*A, on_device ? NULL : array));
  if (!on_device) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDenseGetWindow(*A, &window));
  HmWindowLendDeviceArray(window, array);
  PetscFunctionReturn(PETSC_SUCCESS);
}
