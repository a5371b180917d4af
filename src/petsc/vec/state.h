/* Which entries a vector of ours stands for, and the way to them.

   Our Vec is PETSc's VECSEQ or VECMPI with other ops. It keeps the parent's type name, since PETSc refuses "seqhip" in
   many places unless it was built with HIP. Its entries are a view of a storage, which it may share: with its
   sub-vectors and local vectors, and between the two forms of a ghosted vector. */
#pragma once

#include "petsc/vec/storage.h"

typedef struct {
  HmStorage *storage;
  PetscInt offset;
  PetscBool attached;    /* by HmVecAttach() */
  int holds, read_holds; /* the buffer's holds that were taken through this view, and end with it */
} HmView;

typedef struct {
  HmView view, unplaced; /* the second has a storage while the first stands in for it */
  Vec local_form;        /* of a ghosted vector; the parent holds the reference */
  char *unplaced_device; /* see VecHIPPlaceArray() */
  PetscBool device_placed;
  PetscBool array_may_be_out; /* from the time when it was a host vector */
  int bound_to_host;          /* a count; while it is positive, arithmetic with this vector runs on the host */
  struct HmVecCOO *coo;
} HmVecState;

/* NULL unless the vector is ours. The state belongs to v->data, and goes wherever that is moved. */
HmVecState *HmVecStateOf(Vec v);
static inline PetscBool HmVecIsOurs(Vec v) { return HmVecStateOf(v) ? PETSC_TRUE : PETSC_FALSE; }
/* Takes over a host vector's arrays, or with `keep_entries` false starts it from zeros. `room` is the number of
   entries in its own array. */
PetscErrorCode HmVecCreateState(Vec v, PetscInt room, PetscBool keep_entries);
PetscErrorCode HmVecDestroyState(Vec v);
/* The ops that a new vector of that type has. */
PetscErrorCode HmVecSampleOps(VecType type, struct _VecOps *ops);
/* Those of the host vector that `v` derives from. */
const struct _VecOps *HmVecParent(Vec v);
/* Makes that known for a VECSEQ or VECMPI that is not ours yet. */
PetscErrorCode HmVecLearnParent(Vec v);

/* Brings the entries to one side, unless they are all to be overwritten. `array` is the address of a pointer. A write
   must be followed by one of the next two. */
PetscErrorCode HmVecGetEntries(Vec v, hm_side side, hm_access access, void *array);
PetscErrorCode HmVecEntriesWritten(Vec v, hm_side side);
/* Goes back to the host's entries, if they are current. */
void HmVecWriteFailed(Vec v);
/* Sets the entries to zero, if the storage only marks that. */
PetscBool HmVecMarkZero(Vec v);
/* Whether the entries can be had on that side without a copy. */
PetscBool HmVecIsCurrent(Vec v, hm_side side);
/* Whether each write on the device would be copied to the host. */
PetscBool HmVecIsHeld(Vec v);

/* Gives out the host's array, which then stays true until it is restored. */
PetscErrorCode HmVecGetHostArray(Vec v, hm_access access, void *array);
PetscErrorCode HmVecRestoreHostArray(Vec v, hm_access access);

/* Each takes over a reference to the view's storage. The first puts the present view aside, for HmVecResetView(). */
PetscErrorCode HmVecPlaceView(Vec v, HmView view);
PetscErrorCode HmVecReplaceView(Vec v, HmView view);
PetscErrorCode HmVecResetView(Vec v);
/* Makes `part` stand for the entries of `whole` from `offset` on, until HmVecDetach(). Both must be ours. */
PetscErrorCode HmVecAttach(Vec part, Vec whole, PetscInt offset);
PetscErrorCode HmVecDetach(Vec part);
/* Gives `local`, the local form of `v`, the storage of `v` wherever both were on the same array. */
PetscErrorCode HmVecShareWithLocalForm(Vec v, Vec local);
