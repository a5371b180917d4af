/* Private structures of PETSc whose headers are not installed. They are the same from 3.18 to 3.26. */
#pragma once

#include "petsc/compat/compat.h"

#include <petscksp.h>

/* VecNestGetSubVecs() would raise the state, and nothing gives out the index sets. */
typedef struct {
  PetscInt count;
  Vec *part;
  IS *indices;
} HmNest;

static inline const HmNest *HmNestOf(Vec v) { return v->data; }
