/* The iteration of hipcg. */
#pragma once

#include "krylov/cg.h"
#include "petsc/compat/ksp.h"

/* Collective. The solve of a KSP that has the data and the work vectors of PETSc's CG, the latter on the device. */
PetscErrorCode HmCGSolve(KSP ksp, hm_cg *scalars);
