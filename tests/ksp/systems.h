/* Linear systems on host types, divided among the ranks in awkward ways, and the comparison of two solvers. */
#pragma once

#include "../support/petsc_test.h"

#include <petscksp.h>

typedef enum { EVEN, FIRST_EMPTY, LAST_EMPTY, DIVISIONS } Division;

typedef struct {
  PetscInt side, block_size; /* of a square grid, and the unknowns at each point */
  Division division;
  PetscReal wind;     /* makes it unsymmetric */
  PetscBool singular; /* with the constants as null space */
} Shape;

PetscErrorCode CreateGridMatrix(Shape shape, Mat *A);
/* A solver whose options are exactly these. Those from the command line that choose the solving ranks are added. */
PetscErrorCode CreateSolver(MPI_Comm comm, const char options[], KSP *ksp);
PetscErrorCode DestroySolver(KSP *ksp);

/* The same method twice: on the host on all ranks, and through hipgather. */
typedef struct {
  KSP ksp[2];
  Vec b, x[2];
} Pair;
enum { HOST, GATHERED };

PetscErrorCode PairCreate(const char method[], const char options[], Mat A, Mat P, Pair *pair);
PetscErrorCode PairDestroy(Pair *pair);
/* Solves with both, and expects the same reason, iterations and solution. */
PetscErrorCode PairSolve(Pair *pair, PetscErrorCode (*solve)(KSP, Vec, Vec));
/* Expects hipgather's solution to leave a small residual, whatever the host's iterations. */
PetscErrorCode ExpectSolves(KSP ksp, Vec b, Vec x, PetscInt *iterations);
/* Expects KSPSolve() to fail on every rank, with these words in the message. */
PetscErrorCode ExpectRefusal(KSP ksp, Vec b, Vec x, const char words[]);
