/* Conversions to and from our types. */
#pragma once

#include "petsc/compat/compat.h"

/* Collective. B gets A's entries and zeros elsewhere, and stays the object that it was, with its null spaces. */
PetscErrorCode HmMatCopyEntries(Mat A, Mat B);

void HmMatSetConvertOps(struct _MatOps *ops);
