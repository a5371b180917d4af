/* What CG, Chebyshev, Richardson and Jacobi keep private, and what differs between the versions of KSP. */
#pragma once

#include "petsc/compat/compat.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

/* How the `data` of each type begins. */
typedef struct {
  KSPCGType type;
#if PETSC_VERSION_LT(3, 21, 0)
  PetscScalar unused[2];
#endif
  PetscScalar *off_diagonal, *diagonal; /* of the Lanczos matrix */
  PetscReal *work[2];
#if PETSC_VERSION_GE(3, 19, 0)
  PetscReal radius, objective, objective_target;
#endif
  PetscBool single_reduction;
} HmCGData;

typedef struct {
  PetscReal given[2], computed[2], provided[2]; /* the least and the largest eigenvalue */
#if PETSC_VERSION_GE(3, 19, 0)
  PetscReal *betas;
  PetscInt beta_count;
#endif
  KSP estimator;
  PetscReal transform[4];
  PetscInt estimator_steps;
  PetscBool noisy;
#if PETSC_VERSION_GE(3, 19, 0)
  KSPChebyshevKind kind;
#endif
} HmChebyshevData;

typedef struct {
  PetscReal scale;
  PetscBool scales_itself;
} HmRichardsonData;

/* Whether PETSc's setters change the fields above. */
PetscErrorCode HmKrylovDataIsKnown(PetscBool *known);

/* The bounds that Chebyshev's polynomial is made for. */
void HmChebyshevBounds(KSP ksp, PetscReal *least, PetscReal *largest);

static inline bool HmPCIsType(PC pc, PCType type)
{
  return ((PetscObject)pc)->type_name && !strcmp(((PetscObject)pc)->type_name, type);
}
/* Collective. The reciprocal diagonal of a PC, up to date, or NULL unless it is Jacobi. That makes it in its
   first application, so it may be applied to `b`, with `scratch` for the result. */
PetscErrorCode HmJacobiGetScale(PC pc, Vec b, Vec scratch, Vec *scale);

#define HM_CHEBYSHEV_HAS_KINDS PETSC_VERSION_GE(3, 19, 0)
#if PETSC_VERSION_GE(3, 19, 0)
#define HmChebyshevIsFirstKind(data) ((data)->kind == KSP_CHEBYSHEV_FIRST)
/* NULL if there are too few. */
#define HmChebyshevBetas(data, count) ((count) <= (data)->beta_count ? (data)->betas : NULL)
#define HmCGHasTrustRegion(data) ((data)->radius != 0 || (data)->objective_target < 0)
#define HmCGObjective(data) (&(data)->objective)
#define HmCurvatureReason(ksp) ((ksp)->converged_neg_curve ? KSP_CONVERGED_NEG_CURVE : KSP_DIVERGED_INDEFINITE_MAT)
#else
#define HmChebyshevIsFirstKind(data) ((void)(data), true)
#define HmChebyshevBetas(data, count) ((void)(data), (PetscReal *)NULL)
#define HmCGHasTrustRegion(data) false
#define HmCGObjective(data) ((PetscReal *)NULL)
#define HmCurvatureReason(ksp) KSP_DIVERGED_INDEFINITE_MAT
#endif

#if PETSC_VERSION_LT(3, 26, 0)
#define HmPCScalesSystem(pc) ((pc)->diagonalscale)
#else
#define HmPCScalesSystem(pc) PETSC_FALSE
#endif
