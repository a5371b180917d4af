/* The ways to change a square matrix that has all of its diagonal. Each acts alike on any AIJ matrix. */
#pragma once

#include "pairs.h"

typedef enum {
  ON_DEVICE,   /* the mirror follows without an upload of the matrix */
  NEW_VALUES,  /* the pattern stays */
  NEW_PATTERN, /* or it may */
} Effect;

typedef struct {
  const char *name;
  PetscErrorCode (*apply)(Mat A, uint64_t seed);
  Effect effect;
} Edit;

extern const Edit edits[];
extern const int edit_count;
