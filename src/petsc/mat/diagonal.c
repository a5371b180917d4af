#include "petsc/mat/diagonal.h"

#include "petsc/mat/attempt.h"
#include "petsc/mat/deferred.h"
#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/vec/vec.h"

static PetscErrorCode UploadDiagonal(Mat A, PetscScalar *device)
{
  PetscScalar *diagonal;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(A->rmap->n, &diagonal));
  PetscErrorCode error = HmHostGetDiagonal(A, diagonal);
  if (!error) error = HmError(hm_upload(device, diagonal, (size_t)A->rmap->n * sizeof *device));
  PetscCall(PetscFree(diagonal));
  PetscFunctionReturn(error);
}

/* A layout is not built, nor a held array uploaded, just for the diagonal. Only the host knows which of a row's
   repeated entries counts. */
static PetscErrorCode GetBlockDiagonal(Mat A, PetscScalar *device)
{
  bool sorted = false;
  HmMatState *state;
  hm_matrix *mirror = NULL;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, NULL));
  PetscCall(HmMatGetState(A, &state));
  const bool on_device = state->mirror && (hm_matrix_has_form(state->mirror, false) || HmCopyIsDeferred(A));
  if (on_device && !HmHostValuesAreHeld(A) && !HmHostValuesAreLent(A)) PetscCall(HmMatGetMirror(A, &mirror));
  if (mirror) HmCall(hm_structure_is_sorted(hm_matrix_structure(mirror), &sorted));
  if (!sorted) PetscFunctionReturn(UploadDiagonal(A, device));

  PetscCall(HmMatrixGetDiagonal(mirror, device));
  HmCount(HM_COUNT_UPDATE);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetDiagonalOnDevice(Mat A, void *v)
{
  HmOperands operands = {.operation = "MatGetDiagonal"};
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &out));
  PetscCall(HmVecRelease(&operands, GetBlockDiagonal(A, out)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The ranks do not communicate here, so one that lacks the memory must not fail alone. */
PetscErrorCode HmMatGetDiagonal(Mat A, Vec v)
{
  PetscBool fits;
  PetscFunctionBegin;
  if (HmMatIsParallel(A)) { /* MPIAIJ passes this on to its diagonal block */
    PetscCall(HmMatDetectChanges(A, NULL));
    PetscFunctionReturn(HmMatParent(A)->ops.getdiagonal(A, v));
  }
  if (A->factortype || !HmVecOnDevice(v) || v->map->n != A->rmap->n)
    PetscFunctionReturn(HmMatParent(A)->ops.getdiagonal(A, v));

  PetscCall(HmAttemptOnDevice(A, GetDiagonalOnDevice, v, &fits));
  if (fits) PetscFunctionReturn(PETSC_SUCCESS);

  HmFallback("MatGetDiagonal", 0, "it does not fit on the device; use more GPUs");
  PetscCall(HmMatParent(A)->ops.getdiagonal(A, v));
  PetscFunctionReturn(PETSC_SUCCESS);
}
