/* What a matrix of ours keeps beside AIJ's own data, in `spptr`. It is made on first use, since PETSc moves the
   contents of one matrix into another. */
#pragma once

#include "petsc/mat/host_loops.h"
#include "petsc/mat/split_multiply.h"
#include "sparse/triangular/sor.h"

typedef struct {
  /* The object state that the mirror matches. PETSc raises it once more after some ops return, hence the slack. */
  PetscObjectState seen, slack;
  PetscBool adopted_late; /* it had been preallocated, perhaps for COO, before it became ours */
  PetscErrorCode (*destroy)(Mat), (*view)(Mat, PetscViewer); /* where the object had its own */
  PetscObjectState nonzerostate;                             /* that the mirror or the ghosts were made for */

  /* Of a sequential matrix. */
  hm_matrix *mirror;
  hm_sor *sor;
  hm_matrix *csr_form; /* on the same structure, for MatSeqAIJHIPSPARSEGetIJ() */
  hm_pattern pattern;  /* with `entries`, as last seen: some versions drop entries without raising the nonzero state */
  PetscInt entries;
  HmPatternSummary summary;
  PetscBool has_summary, has_format;
  PetscBool held;              /* we have taken a hold on the mirror's buffer for the program */
  uint64_t period;             /* without callbacks, in which lent values were last uploaded */
  PetscBool device_array_out;  /* for writing */
  PetscBool refuses_inodes;    /* after MAT_USE_INODES was turned off */
  PetscBool survives_assembly; /* the assembly that follows changes nothing */

  /* Of a parallel matrix. */
  HmMatGhosts ghosts;
  PetscObjectId block_id[2];
  PetscBool has_multiplied[2]; /* plain and transposed: on all ranks, since the last assembly */
} HmMatState;

PetscErrorCode HmMatGetState(Mat A, HmMatState **state);
PetscErrorCode HmMatDropState(Mat A);

/* The host's CSR has changed, in a matrix of ours or its blocks. Others are left alone. HM_MAYBE_NEW_VALUES is for a
   change that, if there was one, is over; a block whose copy is still deferred has then had none. */
typedef enum { HM_MAYBE_NEW_VALUES, HM_NEW_VALUES, HM_NEW_PATTERN } HmChange;
PetscErrorCode HmMatInvalidate(Mat A, HmChange change);
/* The mirror matches what an op has just done, after which PETSc raises the state up to `raises` times. */
PetscErrorCode HmMatMarkCurrent(Mat A, int raises);
