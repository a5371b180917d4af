#include "petsc/pc/modes.h"

#include "amg/fields.h"
#include "petsc/vec/vec.h"

static PetscErrorCode Allocate(PetscInt rows, PetscInt count, HmModes *modes)
{
  PetscFunctionBegin;
  *modes = (HmModes){rows, count, NULL};
  PetscCall(HmUseDevice());
  HmCall(HM_NEW((size_t)rows * (size_t)count, &modes->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmModesDestroy(HmModes *modes) { return HmError(hm_free(&modes->values)); }

static hm_status SetMode(const HmModes *modes, PetscInt mode, const PetscScalar *device)
{
  return hm_amg_set_mode((int32_t)modes->rows, (int)modes->count, (int)mode, device, modes->values);
}

static hm_status UploadMode(const HmModes *modes, PetscInt mode, const PetscScalar *host)
{
  HM_ARENA(arena);
  PetscScalar *device;
  HM_TRY(HM_TEMPORARY(&arena, modes->rows, &device));
  HM_TRY(hm_upload(device, host, (size_t)modes->rows * sizeof *device));
  return SetMode(modes, mode, device);
}

/* A host vector is read once here, which is no fallback. */
static PetscErrorCode CopyVector(Vec v, PetscInt mode, const HmModes *modes)
{
  HmOperands operands = {.operation = "PCSetUp"};
  const PetscScalar *host;
  PetscScalar *device;
  PetscFunctionBegin;
  PetscCheck(v->map->n == modes->rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "A vector of the near-null space has %" PetscInt_FMT " local rows, but the matrix has %" PetscInt_FMT,
             v->map->n, modes->rows);
  if (HmVecOnDevice(v)) {
    PetscCall(HmVecAcquire(&operands, v, HM_READ, &device));
    PetscFunctionReturn(HmVecReleaseAfterKernel(&operands, SetMode(modes, mode, device), 0));
  }

  PetscCall(VecGetArrayRead(v, &host));
  const hm_status status = UploadMode(modes, mode, host);
  PetscCall(VecRestoreArrayRead(v, &host));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmModesFromNullSpace(Mat A, MatNullSpace space, HmModes *modes)
{
  PetscBool has_constant;
  const Vec *vectors;
  PetscInt count;
  PetscFunctionBegin;
  if (!space) {
    PetscCall(Allocate(A->rmap->n, PetscAbs(A->rmap->bs), modes));
    PetscFunctionReturn(HmError(hm_amg_constant_modes((int32_t)modes->rows, (int)modes->count, modes->values)));
  }

  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  const PetscInt first = has_constant ? 1 : 0;
  PetscCall(Allocate(A->rmap->n, first + count, modes));
  if (has_constant) HmCall(SetMode(modes, 0, NULL));
  for (PetscInt m = 0; m < count; m++) PetscCall(CopyVector(vectors[m], first + m, modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmModesFromHost(PetscInt rows, PetscInt count, const PetscReal host[], HmModes *modes)
{
  hm_status status = HM_OK;
  PetscScalar *mode;
  PetscFunctionBegin;
  PetscCall(Allocate(rows, count, modes));
  PetscCall(PetscMalloc1(rows, &mode));
  for (PetscInt m = 0; m < count && status == HM_OK; m++) {
    for (PetscInt i = 0; i < rows; i++) mode[i] = host[(size_t)m * (size_t)rows + (size_t)i];
    status = UploadMode(modes, m, mode);
  }
  PetscCall(PetscFree(mode));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmModesToHost(const HmModes *modes, PetscReal host[])
{
  const size_t rows = (size_t)modes->rows, count = (size_t)modes->count;
  PetscScalar *by_rows;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(rows * count, &by_rows));
  const hm_status status = hm_download(by_rows, modes->values, rows * count * sizeof *by_rows);
  for (size_t i = 0; i < rows && status == HM_OK; i++)
    for (size_t m = 0; m < count; m++) host[m * rows + i] = PetscRealPart(by_rows[i * count + m]);

  PetscCall(PetscFree(by_rows));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
