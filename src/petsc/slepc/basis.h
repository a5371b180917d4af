/* A SLEPc basis whose columns are on the device: its storage, and the vectors, arrays and matrices that stand for it.
 */
#pragma once

#include "petsc/mat/dense/columns.h"

#include <slepc/private/bvimpl.h>

/* Dots of a column with itself and those before it, which its last update has taken on the way. */
typedef struct {
  PetscBool wanted; /* the last dots showed that the update will be followed by more */
  PetscInt first, count;
  uint64_t version; /* of those columns; zero if there are no dots */
  PetscScalar dots[HM_MOST_FUSED_COLUMNS + 1];
} HmEarlyDots;

typedef struct {
  void *never_set; /* where SLEPc's bases have their entries, so that code which mistakes this for one stops at once */
  HmWindow window; /* none in a part of a split basis */
  PetscScalar *host;
  int holds, read_holds;
  HmEarlyDots early;
} HmBasis;

/* Collective. Leaves `bv` as it was unless its vectors are plain ones and it fits on the device of every rank. */
PetscErrorCode HmBasisCreate(BV bv, PetscBool *created);
PetscBool HmBasisIsOurs(BV bv);

/* Of a basis of ours: the columns from `first` up to `end`, as SLEPc numbers them. */
HmWindow HmBasisColumns(BV bv, PetscInt first, PetscInt end);
static inline HmWindow HmBasisActive(BV bv) { return HmBasisColumns(bv, bv->l, bv->k); }

/* All of any basis, from its first constraint on, until HmBasisRestoreWindow(). A host basis lends its array. */
PetscErrorCode HmBasisGetWindow(BV bv, hm_access access, HmWindow *window);
PetscErrorCode HmBasisRestoreWindow(BV bv, hm_access access, HmWindow *window);
