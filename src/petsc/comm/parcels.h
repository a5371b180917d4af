/* Sending items to other ranks, which do not know how many to expect. */
#pragma once

#include "petsc/compat/compat.h"

/* Collective. Each parcel has its `rank`, and gets its `index` among the `received` of that rank: by sender, and then
   as the sender listed them. That fixes the order of any sum over them. */
PetscErrorCode HmPlaceParcels(MPI_Comm comm, PetscInt count, PetscSFNode parcel[], PetscInt *received);
