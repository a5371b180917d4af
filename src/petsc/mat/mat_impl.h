/* What the files of the Mat types share.

   Our matrices are PETSc's SeqAIJ and MPIAIJ with other ops. The host CSR is always the truth, and the device holds
   a mirror of it. A parallel matrix has no mirror of its own: its two blocks are sequential matrices of ours. */
#pragma once

#include "petsc/comm/halo.h"
#include "petsc/mat/mat.h"
#include "sparse/storage.h"

/* PETSc dispatches on these prefixes, so the names must begin with the parent's. */
#define HM_SEQ_SELL "seqaijsellhip"
#define HM_MPI_SELL "mpiaijsellhip"

typedef struct {
  HmFormat format[2]; /* a sequential matrix has only the first */
  hm_sell_request request;
  hm_vendor_algorithm spmv, spmm;
  PetscBool host_solve, ignores_remote;
} HmSettings;

typedef struct {
  hm_storage plain, transposed;
  int32_t *transposed_source;
  PetscScalar *bare_values; /* in CSR order, while `plain` does not exist: products and factors need no more */
  PetscBool current, transposed_current;
  PetscBool survives_assembly; /* the assembly that follows changes nothing */
  PetscObjectState nonzerostate;
  int64_t entries, filled_rows;
} HmMirror;

typedef struct {
  PetscSF sf;
  HmHalo *exchange;
  PetscScalar *ghosts; /* on the device: the entries of x for the off-diagonal block */
  PetscObjectId block_id[2];
  PetscObjectState nonzerostate;
} HmMatGhosts;

/* In A->spptr, made on first use. */
typedef struct {
  HmMirror mirror;
  HmMatGhosts halo;
  /* The object state that the mirror matches. PETSc raises it once more after an op returns, hence the slack. */
  PetscObjectState seen, slack;
  PetscBool adopted_late; /* it had been preallocated, perhaps for COO, before it became ours */
  PetscErrorCode (*destroy)(Mat), (*view)(Mat, PetscViewer); /* where the object had its own */
} HmMatState;

/* type.c */
typedef enum { HM_SELL_FAMILY, HM_AIJ_FAMILY } HmFamily;
static inline PetscBool HmMatIsParallel(Mat A)
{
  return ((PetscObject)A)->type_name[0] == 'm' ? PETSC_TRUE : PETSC_FALSE;
}
PetscBool HmMatIsPlain(Mat A);
HmFamily HmMatFamily(Mat A);
const struct _MatOps *HmMatParent(Mat A);
PetscErrorCode HmMatStateOf(Mat A, HmMatState **state);
PetscErrorCode HmMatAdopt(Mat A, HmFamily family);
PetscErrorCode HmMatDisown(Mat A);
/* Gives the matrix its parent's name for a call into PETSc, and returns the name to put back. */
char *HmMatPoseAsParent(Mat A);
PetscErrorCode HmMatCreateVecs(Mat A, Vec *right, Vec *left);

/* retyping.c */
PetscErrorCode HmRetypingRegister(void);
/* In a constructor: gives back what A held until this change of type, if that was a `parent` or matrix-free. */
PetscErrorCode HmMatUnshelve(Mat A, MatType parent, PetscBool *recovered);
/* Whether MAT_IGNORE_OFF_PROC_ENTRIES was set on this very object. */
PetscErrorCode HmMatIgnoresRemote(Mat A, PetscBool *ignores);

/* derived.c */
PetscErrorCode HmMatConvertFrom(Mat A, MatType type, MatReuse reuse, Mat *B);
PetscErrorCode HmMatConvertTo(Mat A, MatType type, MatReuse reuse, Mat *B);
void HmMatSetDerivedOps(Mat A);
/* For a MAIJ matrix, its expansion in the family of `model`; for any other, A itself. Not a new reference. */
PetscErrorCode HmMaijExpanded(Mat A, Mat model, Mat *expanded);

/* settings.c */
PetscErrorCode HmSettingsOf(Mat A, HmSettings **settings);
PetscErrorCode HmSettingsInherit(Mat A, Mat model, int block);
PetscErrorCode HmSettingsFormat(Mat A, hm_format *format);
PetscErrorCode HmMatSetSliceHeight(Mat A, PetscInt height);
PetscErrorCode HmMatSetFromOptions(Mat A, HmOptionItems PetscOptionsObject);

/* mirror.c. The functions that take a block take a sequential matrix. */
/* Notices changes on the host. Gives the two blocks of a parallel matrix, else A and NULL; either may be NULL. */
PetscErrorCode HmMatNotice(Mat A, Mat block[2], const PetscInt **ghost_columns);
/* The mirror matches what an op has just done, after which PETSc raises the state up to `raises` times. */
PetscErrorCode HmMatSettle(Mat A, int raises);
typedef enum { HM_NEW_VALUES, HM_NEW_LAYOUT } HmChange;
PetscErrorCode HmMatInvalidate(Mat A, HmChange change);
hm_status HmMirrorDestroy(HmMirror *mirror);
PetscErrorCode HmHostPattern(Mat block, hm_pattern *pattern);
typedef enum { HM_MULTIPLY, HM_MULTIPLY_TRANSPOSED, HM_CSR_ARRAYS, HM_WHAT_EXISTS } HmNeed;
PetscErrorCode HmMirrorGet(Mat block, HmNeed need, hm_storage **storage);
PetscErrorCode HmMirrorBuild(Mat block, HmNeed need, HmMirror **found); /* without the values */

/* Device blocks that live until HmScratchFree(). */
typedef struct {
  PetscScalar *block[24];
  int count;
} HmScratch;
hm_status HmScratchNew(HmScratch *scratch, int64_t count, PetscScalar **block);
PetscErrorCode HmScratchFree(HmScratch *scratch, PetscErrorCode error);
/* The values of any sequential AIJ matrix on the device, in CSR order. After writing, call HmValuesWritten(). */
PetscErrorCode HmValues(Mat block, hm_access access, HmScratch *scratch, PetscScalar **values);
/* Brings the values to the host and into the mirror. */
PetscErrorCode HmValuesWritten(Mat block, const PetscScalar *values);

/* host_loops.c */
PetscErrorCode HmUploadDiagonal(Mat block, PetscScalar *device);
/* Collective. Y += factor X, unless X has an entry that Y lacks. */
PetscErrorCode HmMatAddSubset(Mat Y, PetscScalar factor, Mat X, PetscBool *added);

/* multiply.c */
typedef enum { HM_WHOLE, HM_OFF_DIAGONAL_ONLY } HmPart;
/* Collective even with an `error`, which it returns. The off-diagonal part alone only adds to y. */
PetscErrorCode HmMatApply(Mat A, PetscBool transposed, HmPart part, const hm_multiply *m, PetscErrorCode error);
PetscErrorCode HmMatGhostsDestroy(HmMatGhosts *halo);
void HmMatSetMultiplyOps(Mat A);

/* update.c, view.c, coo.c, product.c, operand.c, factor.c, ordering.c */
void HmMatSetUpdateOps(Mat A);
PetscErrorCode HmMatRetrieveValues(Mat A);
PetscErrorCode HmMatView(Mat A, PetscViewer viewer);
PetscErrorCode HmMatComposeSliceFunctions(Mat A, PetscBool compose);
#define HM_COO_PLAN "HipmatCOO"
PetscErrorCode HmMatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[]);
PetscErrorCode HmMatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode);
PetscErrorCode HmMatProductSetFromOptions(Mat C);
PetscErrorCode HmMatGetLocalMatMerge(Mat A, MatReuse reuse, IS *columns, Mat *merged);
PetscErrorCode HmFactorRegister(void);
PetscErrorCode HmOrderingRegister(void);

/* The parent's composed functions that ours stand in front of. */
typedef struct {
  PetscErrorCode (*preallocate_coo)(Mat, PetscCount, PetscInt[], PetscInt[]);
  PetscErrorCode (*set_values_coo)(Mat, const PetscScalar[], InsertMode);
  PetscErrorCode (*retrieve_values)(Mat);
} HmParentFunctions;
const HmParentFunctions *HmMatParentFunctions(Mat A);
