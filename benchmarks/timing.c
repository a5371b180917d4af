/* One way of timing, for hipmat and its peers alike. */
#include "vendor.h"

enum { MOST_CALLS = 10000, SLOW_CALLS = 3 };

static PetscErrorCode TimeBatch(Work work, void *context, int calls, double *seconds)
{
  PetscFunctionBeginUser;
  PetscCall(VendorSynchronize());
  const double start = MPI_Wtime();
  for (int call = 0; call < calls; call++) PetscCall(work(context));
  PetscCall(VendorSynchronize());
  *seconds = (MPI_Wtime() - start) / calls;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Median(Work work, void *context, PetscInt batches, int calls, double *seconds)
{
  PetscReal *times;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(batches, &times));
  for (PetscInt batch = 0; batch < batches; batch++) {
    PetscCall(TimeBatch(work, context, calls, seconds));
    times[batch] = (PetscReal)*seconds;
  }
  PetscCall(PetscSortReal(batches, times));
  *seconds = times[batches / 2];
  PetscCall(PetscFree(times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeOnce(Work work, void *context, double *seconds) { return TimeBatch(work, context, 1, seconds); }

PetscErrorCode TimeCalls(const Settings *settings, Work work, void *context, double *seconds)
{
  int calls = 1;
  PetscFunctionBeginUser;
  /* The warm-up finds how many calls fill a batch. A lone call includes the wait, so it takes a few rounds. */
  for (int round = 0; round < (settings->batch_seconds > 0 ? 3 : 1); round++) {
    PetscCall(TimeBatch(work, context, calls, seconds));
    calls = (int)fmin(1 + settings->batch_seconds / fmax(*seconds, 1e-9), MOST_CALLS);
  }
  PetscCall(Median(work, context, settings->batches, calls, seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeSlowCalls(const Settings *settings, Work work, void *context, double *seconds)
{
  return Median(work, context, PetscMin(settings->batches, SLOW_CALLS), 1, seconds);
}

Settings WarmUpSettings(const Settings *settings)
{
  Settings brief = *settings;
  brief.size.scale = fmin(settings->size.scale, 0.005);
  brief.batches = 1;
  brief.batch_seconds = 0;
  brief.peers = brief.progress = PETSC_FALSE;
  return brief;
}
