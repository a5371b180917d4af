/* The communication of a PetscSF, for arrays of any type on the host or on the device. Only the entries that change
   rank cross the bus, and those that stay never leave the device. */
#pragma once

#include "petsc/comm/move.h"

typedef struct HmHalo HmHalo;

/* Collective: gives a PetscSF that has its graph the type that suits a halo, and sets it up. */
PetscErrorCode HmHaloSetUpSF(PetscSF sf);
/* Not collective. `sf` must be set up, and must outlive the halo with the same graph. */
PetscErrorCode HmHaloCreate(PetscSF sf, HmHalo **halo);
PetscErrorCode HmHaloDestroy(HmHalo **halo);
/* Whether any entry stays on this rank. */
PetscBool HmHaloHasLocalPart(const HmHalo *halo);
/* Whether a move in that direction is known to give a value to each of `units` units. */
PetscErrorCode HmHaloCovers(HmHalo *halo, HmDirection direction, PetscInt units, PetscBool *covers);

/* A move in two steps, between which device work runs beside the communication. Both take this rank's error so far,
   and return it or a new one. A rank that has failed must still call both: its neighbours then fail too, and none is
   left waiting. Entries that stay on the rank are moved by the first step. */
PetscErrorCode HmHaloBegin(HmHalo *halo, const HmMove *move, PetscErrorCode error);
PetscErrorCode HmHaloEnd(HmHalo *halo, const HmMove *move, PetscErrorCode error);
/* Optional, between the two: waits for the packing and sends now. `to` may be moved to the host before the end. */
PetscErrorCode HmHaloSend(HmHalo *halo, PetscErrorCode error);
/* Both steps at once. */
PetscErrorCode HmHaloExchange(HmHalo *halo, const HmMove *move, PetscErrorCode error);
