/* A rank's rows of an AIJ matrix as one CSR matrix on the device, to be a factor of a product. */
#pragma once

#include "petsc/compat/compat.h"
#include "sparse/structure.h"

/* All zero is an empty one. It serves every matrix that has the pattern from which it was made. */
typedef struct {
  hm_csr csr;        /* its values are set only by HmLocalRowsLoad() */
  PetscBool repeats; /* a row may hold a column twice */
  hm_structure *structure;
  int32_t *joined_source;           /* in parallel: into the values of the parts, one after the other */
  const int32_t *transposed_source; /* the structure's */
} HmLocalRows;

/* The columns are the diagonal block's, followed by the off-diagonal block's. */
PetscErrorCode HmLocalRowsCreate(Mat A, PetscBool transposed, HmLocalRows *rows);
/* For the last factor of a parallel product; `fetched`, if any, adds rows. Column j stands for the global
   (*columns)[j], which ascend; free them with PetscFree(). */
PetscErrorCode HmLocalRowsCreateStacked(Mat A, Mat fetched, HmLocalRows *rows, PetscInt **columns);
/* Sets the values, until the arena ends. */
PetscErrorCode HmLocalRowsLoad(HmLocalRows *rows, Mat A, Mat fetched, hm_arena *arena);
hm_status HmLocalRowsDestroy(HmLocalRows *rows);

/* MatMPIAIJGetLocalMatMerge(). PETSc merges the host's arrays and the device its own, so no values cross the bus. */
PetscErrorCode HmMatGetLocalMatMerge(Mat A, MatReuse reuse, IS *columns, Mat *merged);
