/* The operations in which faults are injected. Each runs on our types and, for the right answer, on the host's. */
#pragma once

#include "petsc_test.h"

typedef struct {
  Mat A, other; /* `other` is a product or a factor */
  Vec x, y, z;
  VecScatter scatter;
  PetscScalar number;
  PetscBool ours;
} Objects;

enum { MOST_CALLS = 4 };
typedef PetscErrorCode (*Call)(Objects *);

/* Each of `calls` is one call into PETSc that may be repeated, as a user would after an error. The result is in y and
   `number`. */
typedef struct {
  const char *name;
  const char *counter; /* rises when the scenario runs on the device */
  PetscBool sequential, changes_matrix, uses_matrix, host_vectors;
  PetscBool fails_together;       /* an error in the first call reaches every rank */
  PetscBool survives_full_device; /* the host takes over the first two calls */
  Call prepare, calls[MOST_CALLS];
} Scenario;

extern const Scenario Scenarios[]; /* ends with an empty entry */

PetscErrorCode CreateObjects(MPI_Comm comm, MatType type, Objects *o);
PetscErrorCode DestroyObjects(Objects *o);

/* GAMG on a device that fills up at each stage in turn. */
PetscErrorCode RunMultigridOutOfMemory(void);
