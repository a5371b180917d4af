/* Whether the program has asked for our types. Until it has, the hooks leave it alone. */
#pragma once

#include "petsc/compat/compat.h"

/* Starts afresh, from the options. */
PetscErrorCode HmReadRequests(void);
void HmNoteDeviceMatrix(Mat A);

/* By an option, or by making a matrix on this rank. */
PetscBool HmTypesAreRequested(void);
/* By an option, or by making a matrix on all ranks, so that the answer is the same on each. */
PetscBool HmTypesAreRequestedEverywhere(void);
/* Whether -vec_type names ours. */
PetscBool HmVecTypeIsRequested(void);
