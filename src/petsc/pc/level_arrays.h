/* MatSeqAIJGetArray() and its kin take any matrix's `data` for AIJ's, so a level has a stand-in there. */
#pragma once

#include "petsc/compat/compat.h"

/* The caller frees A->data. */
PetscErrorCode HmLevelSetStandIn(Mat A, PetscInt longest_row);
