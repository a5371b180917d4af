/* Each step of the model test runs twice with the same seed: on our vectors, and on host vectors. */
#pragma once

#include "petsc_test.h"

enum { VECTORS = 5, MOST_TERMS = 70 };

typedef struct {
  Vec x, y, z, all[VECTORS]; /* x, y and z are distinct */
  PetscScalar a, b, c;
  PetscInt n, N, first;
  VecType type;
  PetscBool ours;
  uint64_t seed;                  /* the same on every rank */
  PetscScalar result[MOST_TERMS]; /* compared after the step */
} Step;

static inline int Draw(Step *s, int count) { return random_below(&s->seed, count); }
/* Fewer than 40. Each rank's list differs, and may repeat an index. */
PetscErrorCode DrawIndices(Step *s, PetscInt range, PetscInt *count, PetscInt **indices);

typedef struct {
  const char *name;
  PetscErrorCode (*run)(Step *);
} Operation;

/* Each list ends with an empty entry. The first holds those that must stay on the device. */
extern const Operation DeviceOperations[], HostOperations[], ScatterOperations[], GhostOperations[], ArrayOperations[];
const Operation *DrawOperation(uint64_t *seed, const Operation list[]);
