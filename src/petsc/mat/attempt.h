/* Work on the device that the host can take over if there is no room for it. */
#pragma once

#include "petsc/compat/compat.h"

/* Collective on A. Runs `step` without the error handler; `fits` is false if any rank lacked the memory or the index
   range for it. Any other error is raised on all ranks. */
PetscErrorCode HmAttemptOnDevice(Mat A, PetscErrorCode (*step)(Mat, void *), void *context, PetscBool *fits);
