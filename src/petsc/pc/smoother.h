/* Chebyshev's and Richardson's steps with Jacobi, each as one multiply. */
#pragma once

#include "petsc/compat/ksp.h"

typedef enum { HM_RICHARDSON, HM_FIRST_KIND, HM_FOURTH_KIND, HM_POLYNOMIALS } HmPolynomial;

/* Does the KSP's solve if that is plain smoothing on the device: Jacobi, a fixed number of steps, and nothing that
   watches them. Either way a rank exchanges the same halos, so the ranks need not agree on `done`. */
PetscErrorCode HmSmooth(KSP ksp, HmPolynomial polynomial, PetscBool *done);

/* Collective. From now on the fused smoothers and the default residuals of this multigrid, which must have been set
   up, may take their matrix's values in single precision below the finest level; or may not. */
PetscErrorCode HmMultigridSetRounded(PC pc, PetscBool rounded);
/* Collective. The same for the finest level, around one application from zero. Cycles that follow each other, as in
   multigrid's own Richardson loop, would converge to the solution of the rounded system. */
PetscErrorCode HmMultigridRoundFinest(PC pc, PetscBool rounded);
