/* The linear solves under way, and what their iterations move. The measure runs from a solve's second iteration to the
   same point in its last, since the first uploads the matrices and vectors. */
#pragma once

#include "petsc/compat/compat.h"

typedef struct HmSolve {
  const PetscInt *iteration; /* NULL for a solve that does not iterate, or that belongs to a set-up */
  size_t vector_bytes;       /* on this rank */
  PetscBool first_rank;
  const char *preconditioner;
  PetscBool has_callbacks;

  struct HmSolve *outer;
  uint64_t period;
} HmSolve;

void HmSolveBegin(HmSolve *solve);
void HmSolveEnd(HmSolve *solve);
/* NULL outside a solve. */
const HmSolve *HmInnermostSolve(void);
/* A number that stays the same for as long as none of the program's code can have run; zero if it can now. */
uint64_t HmPeriodWithoutCallbacks(void);

/* Whether the outermost iterative solve is past its set-up. Each operation asks, which is how that moment is noticed.
 */
PetscBool HmIsIterating(void);

typedef struct {
  PetscInt64 iterations, bytes;
  PetscInt64 bytes_of_vectors; /* what one vector in each of those iterations would be */
} HmIterationTotals;
const HmIterationTotals *HmIterations(void);
void HmResetIterations(void);
