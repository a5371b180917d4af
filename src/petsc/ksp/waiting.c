#include "petsc/ksp/waiting.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

/* A sleep lasts at least the kernel's timer slack of 50 us, so a wait of that order only yields. Each step of a
   collective call can be late by one nap. */
#define AWAKE_SECONDS 2e-4
enum { NAP_NANOSECONDS = 100000, MESSAGE_BYTES = 512 };

static PetscErrorCode Wait(MPI_Request *request)
{
  const double start = MPI_Wtime();
  int done;
  PetscFunctionBegin;
  for (;;) {
    PetscCallMPI(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    if (done) break;
    if (MPI_Wtime() - start < AWAKE_SECONDS) (void)sched_yield();
    else (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Minimum(MPI_Comm comm, int *value)
{
  MPI_Request request;
  PetscFunctionBegin;
  atomic_thread_fence(memory_order_release);
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_MIN, comm, &request));
  PetscCall(Wait(&request));
  atomic_thread_fence(memory_order_acquire);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSleepingBarrier(MPI_Comm comm) { return Minimum(comm, &(int){0}); }

PetscErrorCode HmSleepingBroadcast(MPI_Comm comm, void *data, size_t bytes)
{
  MPI_Request request;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Ibcast(data, (int)bytes, MPI_BYTE, 0, comm, &request));
  PetscCall(Wait(&request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSleepingShareError(MPI_Comm comm, PetscErrorCode error)
{
  struct {
    PetscErrorCode code;
    char text[MESSAGE_BYTES];
  } failure = {error, ""};
  PetscMPIInt rank;

  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  int failed = error ? rank : INT_MAX;
  PetscCall(Minimum(comm, &failed));
  if (failed == INT_MAX) return PETSC_SUCCESS;

  if (rank == failed) {
    const char *text;
    PetscCall(PetscErrorMessage(error, NULL, (void *)&text));
    (void)snprintf(failure.text, sizeof failure.text, "%s", text);
  }
  PetscCallMPI(MPI_Bcast(&failure, (int)sizeof failure, MPI_BYTE, failed, comm));
  PetscCheck(error, PETSC_COMM_SELF, failure.code, "On rank %d: %s", failed, failure.text);
  return error;
}
