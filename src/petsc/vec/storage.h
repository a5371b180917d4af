/* The entries behind one or more vectors: a buffer, the arrays that it stands on, and who else can see the host's. */
#pragma once

#include "petsc/vec/deferral.h"

typedef struct {
  hm_buffer buffer;
  int references;
  PetscScalar *allocated;   /* from PetscMalloc(), to be freed */
  void *adopted;            /* from VecHIPReplaceArray(), to be freed */
  PetscBool lent;           /* the host's array is somebody else's, and so is held for good */
  PetscBool aliased;        /* another vector stands on the host's array, which is held for that long */
  PetscBool may_be_aliased; /* its address has been given out since the last search */
  PetscBool held_by_program, copied_while_held; /* for the report */
  HmDeferral *deferral;                         /* during a solve; see HmStorageDefer() */
  int old_aliases;                              /* those that the deferral covers */
  int marks_zeros; /* a count; while it is positive, VecSet() to zero stores nothing until the entries are read */
} HmStorage;

/* For `n` entries in `array`, or with NULL for zeros that take no memory until they are used. `allocated` passes to the
   storage; an array that is not that block is lent. */
PetscErrorCode HmStorageCreate(PetscInt n, const PetscScalar *array, PetscScalar *allocated, HmStorage **storage);
/* Drops a reference. */
PetscErrorCode HmStorageDestroy(HmStorage **storage);

/* The buffer's functions, with their copies logged and reported. `v` is named in errors. */
PetscErrorCode HmStorageAcquire(HmStorage *storage, Vec v, hm_side side, hm_access access, hm_range range,
                                void *pointer);
PetscErrorCode HmStorageWritten(HmStorage *storage, hm_side side, hm_range range);
/* Call it before the array is given out. */
void HmStorageNoteHolder(HmStorage *storage);
/* Ends a hold on the host's array, for reading or for writing. */
void HmStorageEndHold(HmStorage *storage, hm_access access);

/* Until HmStorageEndDeferral(), what can now see the host's array causes no copies. Nothing is deferred, and `begun` is
   false, if nothing can see it or a deferral is under way. */
PetscErrorCode HmStorageDefer(HmStorage *storage, Vec v, PetscBool *begun);
/* Makes the host's array true again. */
PetscErrorCode HmStorageEndDeferral(HmStorage *storage, Vec v);
