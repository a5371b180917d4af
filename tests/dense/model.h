/* Random sequences of operations, each done to host matrices and to their twins, most of which are densehip. */
#pragma once

#include "support.h"

/* Two tall matrices, a third that is the result of many operations, a small one and a square one. */
typedef enum { X, Y, Z, SMALL, SQUARE, MATRICES } Role;

/* All that an operation sees. The two sides get the same random numbers, and must produce the same things. */
typedef struct {
  Mat mat[MATRICES], sparse, host_sparse, blocked;
  Vec tall[2], brief[2];
  PetscInt rows, columns;
  PetscBool ours, one_rank;
  uint64_t seed;

  Mat made;
  PetscScalar number;
} Side;

static inline int Below(Side *s, PetscInt count) { return random_below(&s->seed, (int)count); }

typedef struct {
  const char *name;
  PetscErrorCode (*run)(Side *);
  PetscBool one_rank;
} Operation;

extern const Operation operations[];
extern const int operation_count;
