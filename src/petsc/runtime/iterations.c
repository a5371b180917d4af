#include "petsc/runtime/iterations.h"

#include "device/device.h"

/* The bytes that had been moved when an iteration's number was first seen. */
typedef struct {
  PetscInt64 iteration, bytes;
} Mark;

static struct {
  HmSolve *innermost, *measured;
  Mark first, last; /* of the measured solve; zero until it is past its set-up */
  uint64_t periods;
  HmIterationTotals totals;
} solves;

static PetscInt64 BytesMoved(void)
{
  return (PetscInt64)(hm_counters()->bytes_to_device + hm_counters()->bytes_to_host);
}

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

  const PetscInt64 iterations = solves.last.iteration - solves.first.iteration;
  solves.totals.iterations += solve->first_rank ? iterations : 0;
  solves.totals.bytes += solves.last.bytes - solves.first.bytes;
  solves.totals.bytes_of_vectors += iterations * (PetscInt64)solve->vector_bytes;
  solves.measured = NULL;
  solves.first = solves.last = (Mark){0, 0};
}

const HmSolve *HmInnermostSolve(void) { return solves.innermost; }
uint64_t HmPeriodWithoutCallbacks(void) { return solves.innermost ? solves.innermost->period : 0; }

/* Some methods count an iteration when it begins, so only the number 2 shows that the first is over. */
PetscBool HmIsIterating(void)
{
  if (!solves.measured) return PETSC_FALSE;

  const PetscInt iteration = *solves.measured->iteration;
  if (iteration >= 2 && iteration > solves.last.iteration) solves.last = (Mark){iteration, BytesMoved()};
  if (!solves.first.iteration) solves.first = solves.last;
  return solves.first.iteration ? PETSC_TRUE : PETSC_FALSE;
}

const HmIterationTotals *HmIterations(void) { return &solves.totals; }
void HmResetIterations(void) { solves.totals = (HmIterationTotals){0, 0, 0}; }
