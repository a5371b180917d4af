/* Finding vectors that stand on another's host array. PETSc lends arrays with VecPlaceArray() and
   VecCreateSeqWithArray(), often to host vectors and past VecRestoreArray(), and tells the lender nothing. */
#pragma once

#include "petsc/compat/compat.h"

/* How the data of every VECSEQ and VECMPI begins. */
typedef struct {
  VECHEADER
} HmVecHeader;

/* Adds a header to those that are searched, or takes it out. Either may be repeated. */
PetscErrorCode HmAliasesAdd(const HmVecHeader *header);
PetscErrorCode HmAliasesRemove(const HmVecHeader *header);
PetscErrorCode HmAliasesClear(void);
/* How many of them point into these bytes. It takes time in proportion to the number of all. */
int HmCountAliases(const void *array, size_t bytes);
