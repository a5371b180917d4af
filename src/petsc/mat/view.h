/* What -mat_view ::ascii_info and the MatSeqSELL getters tell about the layout. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmMatView(Mat A, PetscViewer viewer);
/* Gives A the MatSeqSELL functions for its slices, or takes them away. */
PetscErrorCode HmMatComposeSliceFunctions(Mat A, PetscBool compose);
