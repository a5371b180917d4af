/* The equations on which multigrid is tested, and a solve with GAMG. */
#pragma once

#include "../support/petsc_test.h"

#include <petscksp.h>
#include <stdbool.h>

typedef enum {
  POISSON,
  ANISOTROPY,
  JUMPS,
  CONVECTION,
  SINGULAR,
  IDENTITY_ROWS,
  ELASTICITY_2D,
  ELASTICITY_3D,
  UNSTRUCTURED,
  EQUATIONS
} Equation;
extern const char *const equation_names[EQUATIONS];

typedef enum { EVEN, EMPTY_RANK, SHUFFLED } Partition;

typedef struct {
  Equation equation;
  PetscInt nodes; /* roughly */
  Partition partition;
  PetscBool by_coordinates; /* elasticity gives the preconditioner those, and not its rigid body modes */
  PetscReal offset;         /* of the coordinates */
} Problem;

typedef struct {
  Mat A;
  Vec x, b;
  KSP ksp;
  PC pc;
} Solver;

/* `options` replace all that have the solver's prefix, which they must leave out. The type is -type's. */
PetscErrorCode CreateSolver(const Problem *problem, const char options[], Solver *s);
/* Checks the true residual. */
PetscErrorCode Solve(Solver *s, PetscInt *iterations);
PetscErrorCode DestroySolver(Solver *s);

/* Level 0 is the finest. */
PetscErrorCode GetLevel(const Solver *s, PetscInt level, Mat *A, Mat *P);
PetscErrorCode GetComplexity(const Solver *s, PetscReal *complexity);
/* Each coarse operator must be P^T A P of the next finer. */
PetscErrorCode ExpectGalerkin(const Solver *s);
