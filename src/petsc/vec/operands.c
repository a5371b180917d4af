/* Device pointers for any Vec: ours, PETSc's own device vectors, or a host vector by way of a copy. */
#include "petsc/vec/vec_impl.h"

PetscBool HmVecOnDevice(Vec v)
{
  if (!HM_NATIVE) return HmVecIsOurs(v);
  const char *type = ((PetscObject)v)->type_name;
  return type && strlen(type) > 3 && !strcmp(type + 3, HM_NATIVE_VEC_TYPE) && !HmIsBoundToCPU(v) ? PETSC_TRUE
                                                                                                 : PETSC_FALSE;
}

static size_t Bytes(Vec v) { return (size_t)v->map->n * sizeof(PetscScalar); }

static PetscErrorCode Stage(Vec v, hm_access access, PetscScalar **array)
{
  const PetscScalar *host;
  PetscFunctionBegin;
  if (!(access & HM_READ)) PetscFunctionReturn(HmError(hm_alloc(Bytes(v), array)));
  PetscCall(VecGetArrayRead(v, &host));
  const hm_status status = hm_clone(host, Bytes(v), array);
  PetscCall(VecRestoreArrayRead(v, &host));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Unstage(Vec v, const PetscScalar *array)
{
  PetscScalar *host;
  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(v, &host));
  const hm_status status = hm_download(host, array, Bytes(v));
  PetscCall(VecRestoreArrayWrite(v, &host));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Open(HmOperands *operands, Vec v, hm_access access, PetscScalar **array)
{
  const PetscBool staged = HmVecOnDevice(v) ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionBegin;
  if (!operands->count) PetscCall(HmUseDevice());
  if (staged) PetscCall(Stage(v, access, array));
  else PetscCall(HM_NATIVE ? HmNativeGetArray(v, access, array) : HmVecEntries(v, HM_ON_DEVICE, access, array));
  operands->open[operands->count].vec = v;
  operands->open[operands->count].access = access;
  operands->open[operands->count].array = *array;
  operands->open[operands->count++].staged = staged;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecAcquire(HmOperands *operands, Vec v, hm_access access, PetscScalar **array)
{
  const PetscErrorCode error = Open(operands, v, access, array);
  return error ? HmVecRelease(operands, error) : PETSC_SUCCESS;
}

static void CountStaging(const char operation[], size_t bytes)
{
  char name[64];
  (void)snprintf(name, sizeof name, "%s with host vectors", operation);
  HmFallback(name, bytes, "add -vec_type hip, or -dm_vec_type hip for the vectors of a DM");
}

PetscErrorCode HmVecRelease(HmOperands *operands, PetscErrorCode error)
{
  size_t staged_bytes = 0;
  PetscFunctionBegin;
  while (operands->count) {
    const int i = --operands->count;
    Vec v = operands->open[i].vec;
    const hm_access access = operands->open[i].access;
    if (operands->open[i].staged) {
      if (!error && (access & HM_WRITE)) error = Unstage(v, operands->open[i].array);
      staged_bytes += Bytes(v) * (access == HM_READ_WRITE ? 2 : 1);
      HmCall(hm_free(&operands->open[i].array));
    } else if (HM_NATIVE) {
      PetscCall(HmNativeRestoreArray(v, access, &operands->open[i].array));
    } else if (access & HM_WRITE) {
      PetscCall(error ? HmVecDistrustDevice(v) : HmVecWritten(v, HM_ON_DEVICE));
      /* Some of PETSc's functions leave this to VecRestoreArray(), and a cached norm would outlive the write. */
      PetscCall(PetscObjectStateIncrease((PetscObject)v));
    }
  }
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
