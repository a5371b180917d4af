#include "vendor.h"

#include "vendor_calls.h"

const char vendor_backend[] = HM_BACKEND_NAME;

static hipStream_t stream;

hipStream_t VendorStream(void) { return stream; }

PetscErrorCode VendorStart(char name[], size_t size)
{
  hipDeviceProp_t properties;
  int ordinal = 0;
  void *ours;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetStream(&ours));
#if HM_BACKEND_EMU
  Runtime(hipStreamCreate(&stream));
#else
  stream = (hipStream_t)ours;
  Runtime(hipGetDevice(&ordinal));
#endif
  Runtime(hipGetDeviceProperties(&properties, ordinal));
  PetscCall(PetscStrncpy(name, properties.name, size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorStop(void)
{
  PetscFunctionBeginUser;
  if (HM_BACKEND_EMU) Runtime(hipStreamDestroy(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorSynchronize(void)
{
  PetscFunctionBeginUser;
  PetscCall(HipmatSynchronize());
  if (HM_BACKEND_EMU) Runtime(hipStreamSynchronize(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  void *to, *from;
  size_t bytes;
  int kind; /* a hipMemcpyKind */
} Copy;

static PetscErrorCode RunCopy(void *context)
{
  const Copy *c = context;
  PetscFunctionBeginUser;
  if (c->kind == hipMemcpyDeviceToDevice) Runtime(hipMemcpyAsync(c->to, c->from, c->bytes, c->kind, stream));
  else Runtime(hipMemcpy(c->to, c->from, c->bytes, c->kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorCopyBandwidth(const Settings *settings, double *bytes_per_second)
{
  size_t available, total;
  double seconds;
  PetscFunctionBeginUser;
  Runtime(hipMemGetInfo(&available, &total));
  /* Far larger than any cache. */
  Copy c = {.bytes = PetscMin((size_t)1 << (HM_BACKEND_EMU ? 20 : 30), available / 4), .kind = hipMemcpyDeviceToDevice};
  Runtime(hipMalloc(&c.to, c.bytes));
  Runtime(hipMalloc(&c.from, c.bytes));
  Runtime(hipMemsetAsync(c.from, 1, c.bytes, stream));
  PetscCall(TimeCalls(settings, RunCopy, &c, &seconds));
  *bytes_per_second = 2 * (double)c.bytes / seconds;
  Runtime(hipFree(c.to));
  Runtime(hipFree(c.from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VendorTimeTransfer(const Settings *settings, void *host, size_t bytes, PetscBool up, double *seconds)
{
  void *device;
  PetscFunctionBeginUser;
  Runtime(hipMalloc(&device, bytes + 1));
  Copy upload = {device, host, bytes, hipMemcpyHostToDevice}, download = {host, device, bytes, hipMemcpyDeviceToHost};
  if (!up) PetscCall(RunCopy(&upload));
  PetscCall(TimeSlowCalls(settings, RunCopy, up ? &upload : &download, seconds));
  Runtime(hipFree(device));
  PetscFunctionReturn(PETSC_SUCCESS);
}
