/* The device as PETSc code uses it: lazy start, errors, log events and counters. */
#pragma once

#include "device/device.h"
#include "petsc/compat/compat.h"

/* Raises a status of the lower layers as a PETSc error. */
PetscErrorCode HmRaise(hm_status status, const char *function, const char *file, int line);
#define HmError(status) HmRaise((status), __func__, __FILE__, __LINE__)
#define HmCall(call)                                                                                                   \
  do {                                                                                                                 \
    const hm_status hm_call_status = (call);                                                                           \
    if (PetscUnlikely(hm_call_status != HM_OK)) return HmError(hm_call_status);                                        \
  } while (0)

/* The same for a call that uses a buffer of `object`, a Vec or a Mat, which an error of -hipmat_check then names. */
PetscErrorCode HmRaiseFor(PetscObject object, hm_status status, const char *function, const char *file, int line);
#define HmErrorFor(object, status) HmRaiseFor((PetscObject)(object), (status), __func__, __FILE__, __LINE__)
#define HmCallFor(object, call) PetscCall(HmErrorFor(object, call))

/* Collective: returns `error` where it is set, and a new error on the other ranks, so that none goes on alone. */
PetscErrorCode HmShareError(MPI_Comm comm, PetscErrorCode error);
PetscErrorCode HmOtherRankFailed(void);

/* About the cores that a cluster node has for each GPU. */
enum { HM_MOST_DEFAULT_THREADS = 8 };

PetscErrorCode HmRuntimeInitialize(void);
PetscErrorCode HmRuntimeFinalize(void);
/* Starts the device on first use. Not collective. */
PetscErrorCode HmUseDevice(void);
/* This rank will need its GPU: begins the slow part of starting it, and returns at once. Not collective. */
PetscErrorCode HmWarmUpDevice(void);
/* The GPUs among which this rank chooses: one after -device_select. Asking loads the GPU's driver. */
PetscErrorCode HmCountUsableDevices(int *count);
/* Takes `place` instead of the rank on the node in choosing a GPU, if none has been started. */
void HmChooseDevice(int place);
/* Ends a device operation: logs its flops, and waits for it under -log_view_gpu_time. */
PetscErrorCode HmOperationDone(PetscLogDouble flops);
/* The device's energy and the time since it was started; false if the vendor's library does not tell. */
PetscBool HmEnergy(double *joules, double *seconds);

extern PetscLogEvent HM_Upload, HM_Download, HM_SetUp, HM_Halo;

/* Ends a log event whether or not `call` succeeds. */
#define HmCallLogged(event, call)                                                                                      \
  do {                                                                                                                 \
    PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));                                                                  \
    const hm_status hm_logged_status = (call);                                                                         \
    PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));                                                                    \
    HmCall(hm_logged_status);                                                                                          \
  } while (0)
