#include "petsc/mat/dense/parts.h"

#include "petsc/mat/dense/state.h"
#include "petsc/vec/state.h"

/* A parallel matrix and its local one each have a vector, but only one of the two may be out. */
static PetscErrorCode SetColumnIsOut(Mat A, PetscBool out)
{
  Mat local;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLocalMatrix(A, &local));
  HmDenseStateOf(A)->column_is_out = HmDenseStateOf(local)->column_is_out = out;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetFreeWindow(Mat A, HmWindow *window)
{
  Mat local;
  PetscFunctionBegin;
  PetscCall(HmDenseGetWindow(A, window));
  PetscCall(MatDenseGetLocalMatrix(A, &local));
  PetscCall(HmDenseCheckNothingIsOut(local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetColumnVec(Mat A, PetscInt column, Vec *v)
{
  HmDenseState *state = HmDenseStateOf(A);
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(GetFreeWindow(A, &window));
  if (state->column && state->column->map != A->rmap) PetscCall(VecDestroy(&state->column));
  if (!state->column) {
    PetscCall(VecCreate(PetscObjectComm((PetscObject)A), &state->column));
    PetscCall(VecSetLayout(state->column, A->rmap));
    PetscCall(VecSetType(state->column, VECHIP));
  }

  PetscCall(HmWindowAttachColumn(window, column, state->column));
  PetscCall(SetColumnIsOut(A, PETSC_TRUE));
  *v = state->column;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetColumnVecRead(Mat A, PetscInt column, Vec *v)
{
  PetscFunctionBegin;
  PetscCall(GetColumnVec(A, column, v));
  PetscCall(VecLockReadPush(*v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A vector that is not ours was got before the matrix was, and the parent knows it by `name`. */
static PetscErrorCode RestoreColumn(Mat A, const char name[], hm_access access, PetscInt column, Vec *v)
{
  HmDenseState *state = HmDenseStateOf(A);
  PetscFunctionBegin;
  if (!state->column_is_out || !state->column) {
    HmDenseCallParent(A, name, (Mat, PetscInt, Vec *), (A, column, v));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(access & HM_WRITE ? PetscObjectStateIncrease((PetscObject)A) : VecLockReadPop(state->column));
  PetscCall(HmVecDetach(state->column));
  PetscCall(SetColumnIsOut(A, PETSC_FALSE));
  if (v) *v = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreColumnVec(Mat A, PetscInt column, Vec *v)
{
  return RestoreColumn(A, "MatDenseRestoreColumnVec_C", HM_READ_WRITE, column, v);
}

static PetscErrorCode RestoreColumnVecRead(Mat A, PetscInt column, Vec *v)
{
  return RestoreColumn(A, "MatDenseRestoreColumnVecRead_C", HM_READ, column, v);
}

static PetscErrorCode RestoreColumnVecWrite(Mat A, PetscInt column, Vec *v)
{
  return RestoreColumn(A, "MatDenseRestoreColumnVecWrite_C", HM_WRITE, column, v);
}

/* The parent makes a matrix on the right place of the host's array, without reading it. In parallel it comes back here
   for the local matrix. */
static PetscErrorCode GetSubMatrix(Mat A, PetscInt first_row, PetscInt end_row, PetscInt first, PetscInt end, Mat *part)
{
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(GetFreeWindow(A, &window));
  HmDenseCallParent(A, "MatDenseGetSubMatrix_C", (Mat, PetscInt, PetscInt, PetscInt, PetscInt, Mat *),
                    (A, first_row, end_row, first, end, part));
  PetscCall(HmDenseAdopt(*part));
  if (HmDenseIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);

  window = HmWindowRows(HmWindowColumns(window, first, end - first), first_row, end_row - first_row);
  PetscCall(HmDenseBorrow(*part, window));
  HmDenseStateOf(A)->part_is_out = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parent resets the part's array, which ends its view. A part that was got before the matrix became ours has worked
   on the host's array, and nothing could use the matrix meanwhile. */
static PetscErrorCode RestoreSubMatrix(Mat A, Mat *part)
{
  PetscFunctionBegin;
  HmDenseCallParent(A, "MatDenseRestoreSubMatrix_C", (Mat, Mat *), (A, part));
  HmDenseStateOf(A)->part_is_out = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseSetPartMethods(Mat A)
{
  static const HmDenseMethod methods[] = {
      HM_DENSE_METHOD("MatDenseGetColumnVec", GetColumnVec),
      HM_DENSE_METHOD("MatDenseGetColumnVecWrite", GetColumnVec),
      HM_DENSE_METHOD("MatDenseGetColumnVecRead", GetColumnVecRead),
      HM_DENSE_METHOD("MatDenseRestoreColumnVec", RestoreColumnVec),
      HM_DENSE_METHOD("MatDenseRestoreColumnVecWrite", RestoreColumnVecWrite),
      HM_DENSE_METHOD("MatDenseRestoreColumnVecRead", RestoreColumnVecRead),
      HM_DENSE_METHOD("MatDenseGetSubMatrix", GetSubMatrix),
      HM_DENSE_METHOD("MatDenseRestoreSubMatrix", RestoreSubMatrix),
  };
  return HmDenseOverride(A, PETSC_STATIC_ARRAY_LENGTH(methods), methods);
}

PetscErrorCode HmDenseCreateOnWindow(MPI_Comm comm, PetscInt rows, HmWindow window, Mat *A)
{
  Mat local;
  PetscFunctionBegin;
  PetscCall(MatCreateDense(comm, window.rows, PETSC_DECIDE, rows, window.count, HmWindowHostAddress(window), A));
  PetscCall(MatDenseSetLDA(*A, HmWindowStride(window)));
  PetscCall(HmDenseAdopt(*A));

  PetscCall(MatDenseGetLocalMatrix(*A, &local));
  PetscCall(HmDenseBorrow(local, window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseDestroyOnWindow(Mat *A)
{
  PetscFunctionBegin;
  PetscCall(MatDenseReplaceArray(*A, NULL));
  PetscCall(MatDestroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
