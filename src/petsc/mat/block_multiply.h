/* A sparse matrix of ours times a panel. In parallel the ghosts of all columns travel in one exchange. */
#pragma once

#include "dense/panel.h"
#include "petsc/compat/compat.h"

/* Y = A X, or with the transpose. Collective even with an `error`, which it returns; x.columns must be set even then.
 */
PetscErrorCode HmMatMultiplyPanel(Mat A, PetscBool transposed, hm_panel x, hm_panel y, PetscErrorCode error);
