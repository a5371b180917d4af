/* One use of a halo. */
#pragma once

#include "petsc/runtime/runtime.h"
#include "vector/scatter_plan.h"

typedef enum { HM_TO_LEAVES, HM_TO_ROOTS } HmDirection;

/* Where entries stay on their rank, both arrays must be on the same side. A PetscSF that does the work joins the
   leaves of one root in no fixed order, and lets them replace it only if the unit is one scalar. */
typedef struct {
  HmDirection direction;
  hm_join join; /* HM_REPLACE for any type; HM_ADD, HM_KEEP_LARGER or HM_KEEP_SMALLER for blocks of scalars */
  const void *from;
  void *to;
  PetscBool from_device, to_device;
  size_t unit_bytes; /* of one root or leaf; zero stands for one scalar */
} HmMove;
