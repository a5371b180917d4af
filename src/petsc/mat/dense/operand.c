#include "petsc/mat/dense/operand.h"

#include "petsc/mat/dense/state.h"

static PetscErrorCode CopyStaged(const HmDenseOperand *operand, hm_access access)
{
  Mat local = operand->staged;
  PetscScalar *array;
  PetscInt stride;
  hm_status status;
  PetscFunctionBegin;
  if (!operand->panel.rows || !operand->panel.columns) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDenseGetLDA(local, &stride));
  const size_t offset = (size_t)operand->first * (size_t)stride;

  if (access == HM_READ) {
    PetscCall(MatDenseGetArrayRead(local, (const PetscScalar **)&array));
    status = hm_panel_upload(operand->panel, array + offset, stride);
    PetscCall(MatDenseRestoreArrayRead(local, (const PetscScalar **)&array));
  } else {
    PetscCall(MatDenseGetArray(local, &array));
    status = hm_panel_download(array + offset, stride, operand->panel);
    PetscCall(MatDenseRestoreArray(local, &array));
  }
  PetscFunctionReturn(HmError(status));
}

static PetscErrorCode AcquireNative(Mat A, PetscInt first, PetscInt count, hm_access access, HmDenseOperand *operand)
{
  PetscScalar *array;
  PetscInt stride;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLDA(A, &stride));
  PetscCall(HmNativeUseDenseArray(A, access, &array));
  const hm_panel whole = {(hm_scalar *)array, A->rmap->n, stride, (int32_t)A->cmap->N};
  operand->panel = hm_columns(whole, (int32_t)first, (int32_t)count);
  operand->native = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseAcquire(Mat A, PetscInt first, PetscInt count, hm_access access, hm_arena *arena,
                              HmDenseOperand *operand)
{
  PetscBool fits = PETSC_FALSE;
  HmWindow window = {NULL};
  PetscFunctionBegin;
  *operand = (HmDenseOperand){.first = first};
  PetscCall(HmUseDevice());
  if (HmDenseIsNative(A)) PetscFunctionReturn(AcquireNative(A, first, count, access, operand));
  if (HmDenseIsOurs(A)) PetscCall(HmDenseGetWindow(A, &window));
  if (HmDenseIsOurs(A)) PetscCall(HmWindowReserve(window, &fits));

  if (fits) {
    PetscCall(HmWindowAcquire(HmWindowColumns(window, first, count), access, &operand->panel));
    operand->window = HmWindowColumns(window, first, count);
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(MatDenseGetLocalMatrix(A, &operand->staged));
  HmCall(hm_panel_temporary(arena, A->rmap->n, (int32_t)count, &operand->panel));
  if (access == HM_READ) PetscCall(CopyStaged(operand, HM_READ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseWritten(const HmDenseOperand *operand, PetscErrorCode error)
{
  if (operand->native) return error;
  if (!operand->staged) return HmWindowWritten(operand->window, error);
  return error ? error : CopyStaged(operand, HM_WRITE);
}
