/* The Krylov method that runs on the solving ranks. The other ranks sleep, and wake when the program's monitors or its
   convergence test are due, since those are collective on the program's KSP. */
#pragma once

#include "petsc/ksp/system.h"

#include <petsc/private/kspimpl.h>

#define HM_SET_RADIUS "KSPCGSetRadius_C"
#define HM_SET_OBJECTIVE_TARGET "KSPCGSetObjectiveTarget_C"

/* Start from zeros, and set `outer`. */
typedef struct {
  KSP outer;
  KSP inner; /* on a rank that does not solve, it only holds settings */
  HmSystem system;
  Vec b, x;
  PetscReal radius, objective_target; /* which a trust-region method gives CG before each solve; zero for none */
  PetscBool iterating;
} HmMethod;

/* All are collective on the outer KSP. */
/* Solves for the outer KSP's vectors, with its settings, and leaves the results in it. */
PetscErrorCode HmMethodSolve(HmMethod *method);
/* The current iterate, during a solve. */
PetscErrorCode HmMethodBuildSolution(HmMethod *method, Vec v);
/* Frees what depends on the operators. */
PetscErrorCode HmMethodReset(HmMethod *method);
