#include "petsc/runtime/iterations.h"

#include "device/device.h"

static struct {
  HmSolve *innermost, *measured;
  PetscBool iterating;
  PetscInt64 bytes_before;
  uint64_t periods;
  HmIterationTotals totals;
} solves;

static PetscInt64 BytesMoved(void) { return (PetscInt64)(hm_counters()->bytes_to_device + hm_counters()->bytes_to_host); }

void HmSolveBegin(HmSolve *solve)
{
  solve->outer = solves.innermost;
  solves.innermost = solve;
  if (!solves.measured && solve->iteration) solves.measured = solve;

  if (solve->has_callbacks) solve->period = 0;
  else solve->period = solve->outer && solve->outer->period ? solve->outer->period : ++solves.periods;
}

void HmSolveEnd(HmSolve *solve)
{
  HmSolve *outer = solves.innermost = solve->outer;
  if (outer && outer->period && outer->period != solve->period) outer->period = ++solves.periods;
  if (solves.measured != solve) return;

  if (solves.iterating && *solve->iteration > 1) {
    const PetscInt64 iterations = *solve->iteration - 1;
    solves.totals.iterations += solve->first_rank ? iterations : 0;
    solves.totals.bytes += BytesMoved() - solves.bytes_before;
    solves.totals.bytes_of_vectors += iterations * (PetscInt64)solve->vector_bytes;
  }
  solves.measured = NULL;
  solves.iterating = PETSC_FALSE;
}

const HmSolve *HmInnermostSolve(void) { return solves.innermost; }
uint64_t HmPeriodWithoutCallbacks(void) { return solves.innermost ? solves.innermost->period : 0; }

/* Some methods count an iteration when it begins, so only the number 2 shows that the first is over. */
PetscBool HmIsIterating(void)
{
  if (solves.iterating || !solves.measured || *solves.measured->iteration < 2) return solves.iterating;
  solves.bytes_before = BytesMoved();
  solves.iterating = PETSC_TRUE;
  return PETSC_TRUE;
}

const HmIterationTotals *HmIterations(void) { return &solves.totals; }
void HmResetIterations(void) { solves.totals = (HmIterationTotals){0, 0, 0}; }
