/* The bounds of D^-1 A that smoothing needs, estimated on the device. */
#pragma once

#include "amg/amg.h"
#include "petsc/pc/ranks.h"

#include <petscksp.h>

/* A device vector of noise, for A's rows. */
PetscErrorCode HmCreateNoise(Mat A, Vec *noise);
/* Collective. Builds all that the estimate needs on the device, so that the solver in it does not run out of room. */
hm_status HmPrepareEstimate(HmRanks *ranks, const hm_parallel_matrix *a);
/* Collective. By a few steps of a solver that has GAMG's prefix for it, as PETSc does it. */
PetscErrorCode HmEstimateEigenvalues(PC pc, Mat A, PetscReal *least, PetscReal *largest);
