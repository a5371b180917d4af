/* What the user chose for a matrix. It hangs on the object, not in `spptr`, which MatHeaderMerge() replaces. */
#pragma once

#include "petsc/mat/names.h"
#include "sparse/matrix.h"

/* In the order of PETSc's MatHIPSPARSEStorageFormat. */
typedef enum { HM_CSR, HM_ELL, HM_HYB } HmFormat;

/* The form in which one of A's blocks multiplies. A sequential matrix is its own diagonal block. */
PetscErrorCode HmSettingsGetFormat(Mat A, int block, hm_format *format);
PetscErrorCode HmSettingsGetHostSolve(Mat A, PetscBool *on_host);
PetscErrorCode HmSettingsGetKeepOnDevice(Mat A, PetscBool *keep);
/* A takes the settings of `model`, with that block's format for its own. Without a model, the defaults. */
PetscErrorCode HmSettingsInherit(Mat A, Mat model, int block);

/* These three leave other types alone. */
PetscErrorCode HmMatSetKeepOnDevice(Mat A, PetscBool keep);
PetscErrorCode HmMatSetFormat(Mat A, int block, HmFormat format);
PetscErrorCode HmMatSetHostSolve(Mat A, PetscBool on_host);
PetscErrorCode HmMatSetSliceHeight(Mat A, PetscInt height);
PetscErrorCode HmSettingsSetFromOptions(Mat A, HmOptionItems PetscOptionsObject);
