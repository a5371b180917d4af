/* Reading one of PETSc's own sequential factors into the form that the device solves with. */
#pragma once

#include "petsc/mat/mat_impl.h"

/* After the symbolic phase. */
PetscErrorCode HmImportFactorPattern(Mat factor, hm_derived_pattern *pattern);
/* After the numeric phase; `values` has room for the pattern's entries. */
PetscErrorCode HmImportFactorValues(Mat factor, const hm_derived_pattern *pattern, PetscScalar values[]);
