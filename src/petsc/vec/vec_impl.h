/* What the files of the Vec type share.

   Our Vec is PETSc's VECSEQ or VECMPI with other ops. It keeps the parent's type name, since PETSc refuses "seqhip"
   in many places unless it was built with HIP. v->offloadmask says where the entries are current; UNALLOCATED means
   that they are all zero and that neither side holds them yet. */
#pragma once

#include "petsc/vec/vec.h"

typedef struct {
  PetscScalar *device;
  PetscScalar *pooled, *adopted; /* what must be freed: our own block, and one from VecHIPReplaceArray() */
  PetscScalar *unplaced;
  PetscBool placed, has_host_array;
  Vec whole; /* set while the vector stands for part of another, which then holds the entries and their state */
  PetscInt offset;
  int holders;     /* see HmVecHold() */
  Vec global_form; /* of a ghosted vector's local form; not a reference */
  PetscBool placed_by_global_form;
} HmVecState;

/* The parent's ops for this vector. */
const struct _VecOps *HmVecParent(Vec v);
/* From a vector that has them all. */
void HmVecLearnParent(Vec v);
PetscBool HmVecIsOurs(Vec v);
PetscErrorCode HmVecStateOf(Vec v, HmVecState **state);
PetscErrorCode HmVecDropState(Vec v);
PetscErrorCode HmVecMoveState(Vec from, Vec to);
/* Turns a host vector that has no entries of its own into ours. */
PetscErrorCode HmVecAdopt(Vec v);

/* In a destructor that PETSc calls for a vector that lives on. */
PetscErrorCode HmVecShelve(Vec v);
/* In a constructor: takes back what the vector held until now, if that was a `parent`, or with NULL either kind. */
PetscErrorCode HmVecUnshelve(Vec v, VecType parent, PetscBool *recovered);
PetscErrorCode HmVecClearShelf(Vec v, PetscBool *was_ours);
/* In replacearray: whether this is the copy of the entries with which VecSetType() ends, and is not needed. */
PetscBool HmVecDeclinesCopy(Vec v);

PetscErrorCode HmWatchForGhosts(void);
PetscErrorCode HmVecGotGhosts(Vec v);
/* Before any vector is given an array to use for a while, and after it has its own back. */
PetscErrorCode HmVecLocalFormPlaced(Vec local, PetscBool placed);
/* Makes a ghosted host vector ours, with all that it holds. */
PetscErrorCode HmVecAdoptGhosted(Vec v);

/* Brings the entries to one side, unless they are all to be overwritten. Call HmVecWritten() after writing. */
PetscErrorCode HmVecEntries(Vec v, hm_side side, hm_access access, PetscScalar **array);
PetscErrorCode HmVecWritten(Vec v, hm_side side);
PetscErrorCode HmVecIsCurrent(Vec v, hm_side side, PetscBool *current);
/* While the host array is held, somebody may read and write it at any time. It is then always current, and each device
   operation copies its entries in and out. Call this with the entries on the host. Holds are counted. */
PetscErrorCode HmVecHold(Vec v, PetscBool hold);
/* Whether both stand for entries of one array. */
PetscErrorCode HmVecShareEntries(Vec a, Vec b, PetscBool *share);
/* After a failed write on the device: goes back to the host's entries, if they are current. */
PetscErrorCode HmVecDistrustDevice(Vec v);

PetscErrorCode HmVecRestoreHostArray(Vec v, PetscScalar **array);
void HmVecSetArrayOps(struct _VecOps *ops);
void HmVecSetArithmeticOps(struct _VecOps *ops);
void HmVecSetReductionOps(struct _VecOps *ops);
void HmVecSetPartOps(struct _VecOps *ops);
void HmVecSetScatterOps(struct _VecOps *ops);
PetscErrorCode HmScatterRegister(void);
