/* The entries of an AIJ matrix, written by every rank of a group at once into the CSR arrays of the solving rank's. */
#pragma once

#include "petsc/ksp/rows.h"

/* A rank's part of an AIJ matrix. A sequential one has no second block. */
typedef struct {
  Mat block[2];
  const PetscInt *start[2], *column[2], *ghosts;
} HmLocalPart;

/* Not collective. The arrays are the matrix's own, and last while its pattern does. */
PetscErrorCode HmLocalPartOf(Mat A, HmLocalPart *part);

typedef struct HmEntries HmEntries;

/* Collective on the team: writes pattern and values. On the solving ranks `gathered` becomes a plain AIJ matrix on
   those arrays, which it keeps alive; elsewhere NULL. Destroy `entries` after a failure too. */
PetscErrorCode HmEntriesGather(const HmRows *rows, const HmLocalPart *part, HmEntries **entries, Mat *gathered);
/* Not collective: whether this rank's values, in the same pattern, are still those that it wrote. */
PetscErrorCode HmEntriesCompare(const HmEntries *entries, const HmLocalPart *part, PetscBool *differ);
/* Collective on the team: writes new values for the same pattern. */
PetscErrorCode HmEntriesRefill(HmEntries *entries, const HmLocalPart *part, Mat gathered);
PetscErrorCode HmEntriesDestroy(HmEntries **entries);
