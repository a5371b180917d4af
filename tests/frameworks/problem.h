/* What the tests of frameworks share: one problem, made once with PETSc's types and once with ours. */
#pragma once

#include "petsc_test.h"

#include <petscksp.h>
#include <stdbool.h>

typedef enum { HOST, OURS } Side;
/* A narrow grid, so that halos are a small part of a vector. */
enum { WIDTH = 4, ROWS = 4096 };
#define MOST_VECTORS 0.1
#define TOLERANCE (1e2 * PETSC_SQRT_MACHINE_EPSILON)

/* The five-point Laplacian, with `shift` added to a diagonal that varies. */
PetscErrorCode CreateLaplacian(MatType type, PetscReal shift, Mat *A);
static inline MatType TypeFor(Side side) { return side == OURS ? MATSELLHIP : MATAIJ; }

/* The bytes that have crossed the bus on all ranks, in vectors of ROWS entries. */
double VectorsMoved(void);
/* Whether the vector's arithmetic runs on the device. */
PetscBool IsDeviceVector(Vec v);
/* Each replaces the options of the one before. */
PetscErrorCode UseOptions(const char options[]);
/* False for a case that -only does not name. */
PetscBool IsChosen(const char name[]);
