/* The communication of a PetscSF, for arrays on the device. A PETSc without a GPU cannot pack those, so its graph is
   followed here: only the entries that change rank cross the bus, and those that stay never leave the device. */
#pragma once

#include "petsc/vec/vec.h"
#include "vector/scatter_plan.h"

typedef struct HmHalo HmHalo;

typedef enum { HM_TO_LEAVES, HM_TO_ROOTS } HmDirection;

/* Where entries stay on their rank, both arrays must be on the same side. */
typedef struct {
  HmDirection direction;
  hm_join join;
  const PetscScalar *from;
  PetscScalar *to;
  PetscBool from_device, to_device;
} HmMove;

/* Not collective; `sf` must be set up and outlive the exchange. Each of its units is `block` scalars. */
PetscErrorCode HmHaloCreate(PetscSF sf, PetscInt block, HmHalo **exchange);
PetscErrorCode HmHaloDestroy(HmHalo **exchange);
PetscBool HmHaloHasLocalPart(const HmHalo *exchange);
/* Whether the move gives a value to each of `size` entries. */
PetscErrorCode HmHaloCovers(HmHalo *exchange, HmDirection direction, PetscInt size, PetscBool *covers);

/* The three steps of a move. Device work queued between the first two runs beside the communication.
   A rank that has failed passes its error to the last two and must call both: it then still answers its neighbours,
   which fail too, and none is left waiting. */
PetscErrorCode HmHaloPack(HmHalo *exchange, const HmMove *move);
PetscErrorCode HmHaloSend(HmHalo *exchange, HmDirection direction, PetscErrorCode error);
PetscErrorCode HmHaloUnpack(HmHalo *exchange, const HmMove *move, PetscErrorCode error);
