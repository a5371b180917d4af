/* Whether the program has asked for our types. Until it has, the hooks leave it alone. */
#pragma once

#include "petsc/compat/compat.h"

/* Has `begin` called at the first request. Set it before HmReadRequests(). */
void HmOnFirstRequest(void (*begin)(void));
/* Starts afresh, from -hipmat_convert. */
PetscErrorCode HmReadConversion(void);
/* Takes note of that option, and of those that name a type. */
void HmReadRequests(void);
void HmNoteDeviceMatrix(Mat A);
void HmNoteDeviceVector(void);

/* By an option, or by making a vector or matrix on this rank. */
PetscBool HmTypesAreRequested(void);
/* By an option, or by making a matrix on all ranks, so that the answer is the same on each. */
PetscBool HmTypesAreRequestedEverywhere(void);
/* Whether -vec_type names ours. */
PetscBool HmVecTypeIsRequested(void);
/* The value of -hipmat_convert, or NULL. */
MatType HmConversionType(void);
