/* Changes of value. The simple ones are made on the host and on the device alike, so that nothing
   is uploaded; the others leave the mirror to be refreshed by its next use. */
#pragma once

#include "petsc/mat/names.h"

void HmMatSetUpdateOps(struct _MatOps *ops);
PetscErrorCode HmMatRetrieveValues(Mat A);
/* Gives a new plain matrix our MatAXPY(), which passes its calls on to the parent's. */
void HmMatShareAXPY(Mat A);
