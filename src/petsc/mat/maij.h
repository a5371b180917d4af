/* A MAIJ matrix, which a DMDA makes for interpolating several components, has no device form of its own.
   It gets an expanded AIJ copy, whose repeated structure the SELL format stores compactly. */
#pragma once

#include "petsc/compat/compat.h"

/* Collective. For a MAIJ matrix, its expansion with today's values; for any other, A itself. Not a new reference.
   The first call gives the expansion the family of `model`. */
PetscErrorCode HmMaijGetExpansion(Mat A, Mat model, Mat *expanded);
