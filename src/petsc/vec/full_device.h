/* Vec operations on the host, for a device that has no room for their vectors. Most of them do not communicate, so an
   error on one rank would leave the others waiting in the next reduction. */
#pragma once

#include "petsc/compat/compat.h"
#include "vector/vector.h"

/* Gives those of the vectors that are ours their device memory. If some does not fit, that is counted as a fallback.
   Nor do they fit if one is bound to the host, which is not counted. */
PetscErrorCode HmVecsReserve(PetscInt count, const Vec vectors[], PetscBool *fit);

/* Returns from the calling function with `on_host`, unless the vectors fit. They are given as a count and a list. */
#define HmUnlessRoom(on_host, ...)                                                                                     \
  do {                                                                                                                 \
    PetscBool hm_fit;                                                                                                  \
    PetscCall(HmVecsReserve(__VA_ARGS__, &hm_fit));                                                                    \
    if (PetscUnlikely(!hm_fit)) PetscFunctionReturn(on_host);                                                          \
  } while (0)

/* As the kernels of vector/vector.h, on this rank's entries. */
PetscErrorCode HmCombineOnHost(Vec y, int terms, const PetscScalar factor[], const Vec x[]);
PetscErrorCode HmSetEntryOnHost(Vec y, PetscInt local_index, PetscScalar value);
PetscErrorCode HmShiftOnHost(Vec y, PetscScalar shift);
PetscErrorCode HmBinaryOnHost(hm_binary operation, Vec w, Vec x, Vec y);
PetscErrorCode HmUnaryOnHost(hm_unary operation, Vec x, Vec y);
PetscErrorCode HmDotsOnHost(Vec x, PetscInt count, const Vec y[], PetscBool conjugate, PetscScalar result[]);
PetscErrorCode HmReduceOnHost(Vec x, hm_reduction reduction, PetscScalar *result);
