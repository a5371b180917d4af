#include "petsc/compat/ksp.h"

static PetscErrorCode ProbeCG(KSP ksp, bool *follows)
{
  PetscFunctionBegin;
  PetscCall(KSPSetType(ksp, KSPCG));
  const HmCGData *data = ksp->data;
  *follows = *follows && !data->single_reduction && !data->diagonal;
  PetscCall(KSPCGSetType(ksp, KSP_CG_HERMITIAN));
  PetscCall(KSPCGUseSingleReduction(ksp, PETSC_TRUE));
  *follows = *follows && data->type == KSP_CG_HERMITIAN && data->single_reduction == PETSC_TRUE;
#if PETSC_VERSION_GE(3, 19, 0)
  PetscCall(KSPCGSetRadius(ksp, 3));
  PetscCall(KSPCGSetObjectiveTarget(ksp, -5));
  *follows = *follows && data->radius == 3 && data->objective_target == -5;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeChebyshev(KSP ksp, bool *follows)
{
  KSP estimator;
  PetscFunctionBegin;
  PetscCall(KSPSetType(ksp, KSPCHEBYSHEV));
  const HmChebyshevData *data = ksp->data;
  PetscCall(KSPChebyshevSetEigenvalues(ksp, 3, 2));
  PetscCall(KSPChebyshevEstEigSet(ksp, 4, 5, 6, 7));
  PetscCall(KSPChebyshevEstEigGetKSP(ksp, &estimator));
  *follows = *follows && data->given[0] == 2 && data->given[1] == 3 && data->estimator == estimator &&
             data->transform[0] == 4 && data->transform[3] == 7;
#if PETSC_VERSION_GE(3, 19, 0)
  PetscCall(KSPChebyshevSetKind(ksp, KSP_CHEBYSHEV_OPT_FOURTH));
  *follows = *follows && data->kind == KSP_CHEBYSHEV_OPT_FOURTH;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeRichardson(KSP ksp, bool *follows)
{
  PetscFunctionBegin;
  PetscCall(KSPSetType(ksp, KSPRICHARDSON));
  const HmRichardsonData *data = ksp->data;
  *follows = *follows && !data->scales_itself;
  PetscCall(KSPRichardsonSetScale(ksp, 3));
  PetscCall(KSPRichardsonSetSelfScale(ksp, PETSC_TRUE));
  *follows = *follows && data->scale == 3 && data->scales_itself == PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmKrylovDataIsKnown(PetscBool *known)
{
  static bool probed, follows = true;
  KSP scratch;
  PetscFunctionBegin;
  if (!probed) {
    PetscCall(KSPCreate(PETSC_COMM_SELF, &scratch));
    PetscCall(ProbeCG(scratch, &follows));
    PetscCall(ProbeChebyshev(scratch, &follows));
    PetscCall(ProbeRichardson(scratch, &follows));
    PetscCall(KSPDestroy(&scratch));
    probed = true;
  }

  *known = follows ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A given bound comes first, then one from the smoother's own estimate, then one from GAMG's. */
static PetscReal Bound(const HmChebyshevData *data, size_t end)
{
  const PetscReal *estimate = data->computed[end] != 0 ? data->computed : data->provided;
  if (data->given[end] != 0 || estimate[end] == 0) return data->given[end];
  return data->transform[2 * end] * estimate[0] + data->transform[2 * end + 1] * estimate[1];
}

void HmChebyshevBounds(KSP ksp, PetscReal *least, PetscReal *largest)
{
  *least = Bound(ksp->data, 0);
  *largest = Bound(ksp->data, 1);
}

PetscErrorCode HmJacobiGetScale(PC pc, Vec b, Vec scratch, Vec *scale)
{
  const Vec *first_field = pc->data;
  PetscFunctionBegin;
  *scale = NULL;
  if (!HmPCIsType(pc, PCJACOBI)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PCSetUp(pc)); /* KSPSolve() leaves a change of the matrix for PCApply() to notice */
  if (!*first_field) PetscCall(PCApply(pc, b, scratch));
  if (*first_field && (*first_field)->map->n == b->map->n) *scale = *first_field;
  PetscFunctionReturn(PETSC_SUCCESS);
}
