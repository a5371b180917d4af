#include "petsc/vec/operands.h"

#include "host/guarded.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/requests.h"
#include "petsc/vec/implementation.h"

static size_t Bytes(Vec v) { return (size_t)v->map->n * sizeof(PetscScalar); }

static PetscErrorCode Stage(hm_arena *arena, Vec v, hm_access access, PetscScalar **array)
{
  const PetscScalar *host;
  PetscFunctionBegin;
  HmCall(HM_TEMPORARY(arena, v->map->n, array));
  if (!(access & HM_READ)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecGetArrayRead(v, &host));
  hm_status status = hm_guarded_open_within(host, Bytes(v));
  if (status == HM_OK) status = hm_upload(*array, host, Bytes(v));
  PetscCall(VecRestoreArrayRead(v, &host));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Unstage(Vec v, const PetscScalar *array)
{
  PetscScalar *host;
  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(v, &host));
  hm_status status = hm_guarded_open_within(host, Bytes(v));
  if (status == HM_OK) status = hm_download(host, array, Bytes(v));
  PetscCall(VecRestoreArrayWrite(v, &host));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Acquire(HmOperands *operands, Vec v, hm_access access, PetscScalar **array)
{
  const PetscBool staged = HmVecOnDevice(v) ? PETSC_FALSE : PETSC_TRUE;
  const int i = operands->count;
  PetscFunctionBegin;
  PetscCheck(i < HM_MAX_OPERANDS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: %s takes more than %d vectors at once",
             operands->operation, HM_MAX_OPERANDS);
  if (!i) PetscCall(HmUseDevice());
  PetscCall(staged ? Stage(&operands->staging, v, access, array) : HmDeviceVectors()->get(v, access, array));

  operands->acquired[i].vec = v;
  operands->acquired[i].access = access;
  operands->acquired[i].array = *array;
  operands->acquired[i].staged = staged;
  operands->count++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAcquire(HmOperands *operands, Vec v, hm_access access, PetscScalar **array)
{
  const PetscErrorCode error = Acquire(operands, v, access, array);
  return error ? HmVecRelease(operands, error) : PETSC_SUCCESS;
}

static const char *RemedyForStaging(void)
{
  if (!HmProgramChoseVectors()) return NULL;
  if (HmVecTypeIsRequested()) return "no option reached them; make them with MatCreateVecs() of a device matrix";
  return "make them with MatCreateVecs() of a device matrix or, if they or their DM take options, add -vec_type hip";
}

static void CountStaging(const char operation[], size_t bytes)
{
  char name[64];
  (void)snprintf(name, sizeof name, "%s with host vectors", operation);
  HmFallback(name, bytes, RemedyForStaging());
}

PetscErrorCode HmVecRelease(HmOperands *operands, PetscErrorCode error)
{
  size_t staged_bytes = 0;
  PetscFunctionBegin;
  while (operands->count) {
    const int i = --operands->count;
    Vec v = operands->acquired[i].vec;
    const hm_access access = operands->acquired[i].access;
    PetscScalar **array = &operands->acquired[i].array;

    if (operands->acquired[i].staged) {
      if (!error && (access & HM_WRITE)) error = Unstage(v, *array);
      staged_bytes += Bytes(v) * (access == HM_READ_WRITE ? 2 : 1);
    } else {
      const PetscErrorCode late = HmDeviceVectors()->restore(v, access, error ? PETSC_TRUE : PETSC_FALSE, array);
      if (!error) error = late;
    }
  }

  hm_arena_end(&operands->staging);
  if (staged_bytes) CountStaging(operands->operation, staged_bytes);
  PetscFunctionReturn(error);
}

PetscErrorCode HmVecReleaseAfterKernel(HmOperands *operands, hm_status status, PetscLogDouble flops)
{
  PetscFunctionBegin;
  PetscCall(HmVecRelease(operands, HmError(status)));
  PetscCall(HmOperationDone(flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}
