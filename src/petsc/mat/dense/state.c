#include "petsc/mat/dense/state.h"

static PetscErrorCode (*set_class_methods)(Mat);

void HmDenseSetClass(PetscErrorCode (*set_methods)(Mat)) { set_class_methods = set_methods; }

PetscErrorCode HmDenseAdopt(Mat A)
{
  HmDenseState *state;
  Mat local;
  PetscFunctionBegin;
  if (!HmMatIsDense(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatDenseGetLocalMatrix(A, &local));
  if (local && local != A) PetscCall(HmDenseAdopt(local));
  if (A->spptr) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDenseLearnParents());
  PetscCall(PetscNew(&state));
  A->spptr = state;
  PetscCall(set_class_methods(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseCheckNothingIsOut(Mat A)
{
  const HmDenseState *state = HmDenseStateOf(A);
  PetscCheck(!state->column_is_out, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call MatDenseRestoreColumnVec() first");
  PetscCheck(!state->part_is_out, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call MatDenseRestoreSubMatrix() first");
  return PETSC_SUCCESS;
}

PetscErrorCode HmDenseEndView(HmDenseView *view)
{
  HmWindow window = view->window;
  for (int i = 0; i < view->holds + (int)view->pinned; i++) HmWindowEndHold(window, HM_READ_WRITE);
  for (int i = 0; i < view->read_holds; i++) HmWindowEndHold(window, HM_READ);

  *view = (HmDenseView){.holds = 0};
  return HmWindowDestroy(&window);
}

PetscErrorCode HmDenseDestroyState(Mat A)
{
  HmDenseState *state = HmDenseStateOf(A);
  PetscFunctionBegin;
  if (!state) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecDestroy(&state->column));
  PetscCall(HmDenseEndView(&state->view));
  PetscCall(HmDenseEndView(&state->unplaced));
  PetscCall(PetscFree(A->spptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseBorrow(Mat A, HmWindow window)
{
  HmDenseView *view = &HmDenseStateOf(A)->view;
  PetscFunctionBegin;
  PetscCall(HmDenseEndView(view));
  *view = (HmDenseView){.window = HmWindowRetain(window), .borrowed = PETSC_TRUE};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Host code changes the shape in a transpose, and the array in a load. The host's entries are current then. */
static PetscBool Describes(HmWindow window, Mat local)
{
  const HmSeqDense *host = HmDenseHostData(local);
  if (!window.columns || window.rows != local->rmap->n || window.count != local->cmap->n) return PETSC_FALSE;
  if (!window.rows || !window.count) return PETSC_TRUE;
  return HmWindowHostAddress(window) == host->array && HmWindowStride(window) == host->stride ? PETSC_TRUE
                                                                                              : PETSC_FALSE;
}

PetscErrorCode HmDenseGetWindow(Mat A, HmWindow *window)
{
  Mat local;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLocalMatrix(A, &local));
  PetscCheck(local && local->preallocated, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The dense matrix has no entries yet: call MatSetUp() first");
  PetscCall(HmDenseAdopt(local));

  const HmSeqDense *host = HmDenseHostData(local);
  HmDenseView *view = &HmDenseStateOf(local)->view;
  if (!Describes(view->window, local)) {
    PetscCheck(!view->borrowed, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "hipmat: The shape or leading dimension of a part of a densehip matrix has been changed");
    PetscCheck(host->array || !local->rmap->n || !local->cmap->n, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "The dense matrix has no array: call MatDensePlaceArray() first");
    PetscCall(HmDenseEndView(view));
    PetscCall(HmWindowCreate(local->rmap->n, local->cmap->n, host->stride, host->array, host->lent, &view->window));
  }
  *window = view->window;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseChooseDevice(Mat A, PetscBool *on_device, HmWindow *window)
{
  PetscFunctionBegin;
  *on_device = PETSC_FALSE;
  if (!HmDenseIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDenseGetWindow(A, window));
  if (!HmWindowIsHeld(*window)) PetscCall(HmWindowReserve(*window, on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseUseOnHost(Mat A, hm_access access)
{
  Mat local = NULL;
  PetscFunctionBegin;
  if (A && HmMatIsDense(A)) PetscCall(MatDenseGetLocalMatrix(A, &local));
  if (!local || !HmDenseIsOurs(local)) PetscFunctionReturn(PETSC_SUCCESS);

  const HmWindow window = HmDenseStateOf(local)->view.window;
  if (Describes(window, local)) PetscCall(HmWindowUseOnHost(window, access));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDensePin(Mat A)
{
  HmWindow window;
  Mat local;
  PetscFunctionBegin;
  PetscCall(HmDenseGetWindow(A, &window));
  PetscCall(MatDenseGetLocalMatrix(A, &local));

  HmDenseView *view = &HmDenseStateOf(local)->view;
  if (!view->pinned) PetscCall(HmWindowHold(window, HM_READ_WRITE));
  view->pinned = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
