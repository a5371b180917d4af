/* Replaces: PETSc's own calls of the vector functions that TAO needs for bounds (redirect.c), and before PETSc 3.20 the
   solve of bqnls.
   Why: they are loops over host arrays, with no op. Older versions do not export the three that begin with Tao, so
   there bqnls is told to make no estimate of the active set, and the functions that it then calls make one.
   Without it: an iteration of bqnls or blmvm takes some twenty vectors through the host. */
#include "petsc/vec/bounds.h"
#include "petsc/compat/layouts.h"
#include "petsc/hooks/redirect.h"
#include "petsc/hooks/vec_hooks.h"

#include <petsc/private/taoimpl.h>

#if HM_COMPLEX
PetscErrorCode HmBoundsRegister(void) { return PETSC_SUCCESS; }
#else
static PetscErrorCode Median(Vec lower, Vec x, Vec upper, Vec y)
{
  const HmBounded p = {x, lower, upper};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 1, &y, PETSC_FALSE, &on_device));
  return on_device ? HmBoundedMedian(p, y) : VecMedian(lower, x, upper, y);
}

static PetscErrorCode ProjectGradient(Vec g, Vec x, Vec lower, Vec upper, Vec y)
{
  const HmBounded p = {x, lower, upper};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 2, (Vec[]){g, y}, PETSC_FALSE, &on_device));
  return on_device ? HmBoundedProjectGradient(p, g, y) : VecBoundGradientProjection(g, x, lower, upper, y);
}

static PetscErrorCode Fischer(Vec x, Vec f, Vec lower, Vec upper, Vec y)
{
  const HmBounded p = {x, lower, upper};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 2, (Vec[]){f, y}, PETSC_FALSE, &on_device));
  return on_device ? HmBoundedFischer(p, f, y) : VecFischer(x, f, lower, upper, y);
}

static PetscErrorCode StepLengths(Vec x, Vec d, Vec lower, Vec upper, PetscReal *least, PetscReal *wolfe,
                                  PetscReal *greatest)
{
  const HmBounded p = {x, lower, upper};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 1, &d, PETSC_TRUE, &on_device));
  if (on_device) return HmBoundedStepLengths(p, d, least, wolfe, greatest);
  return VecStepBoundInfo(x, d, lower, upper, least, wolfe, greatest);
}

static PetscErrorCode SetActive(Vec y, IS is, PetscScalar value)
{
  PetscBool done;
  PetscCall(HmBoundedSetActive(y, is, value, &done));
  return done ? PETSC_SUCCESS : VecISSet(y, is, value);
}

#if HM_EXPORTS_TAO_BOUNDS
static PetscErrorCode Snap(Vec x, Vec lower, Vec upper, PetscReal margin, PetscInt *snapped, Vec y)
{
  const HmBounded p = {x, lower, upper};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 1, &y, PETSC_TRUE, &on_device));
  return on_device ? HmBoundedSnap(p, margin, y, snapped) : TaoBoundSolution(x, lower, upper, margin, snapped, y);
}

static PetscErrorCode FindActive(Vec x, Vec lower, Vec upper, Vec g, Vec step, Vec work, PetscReal length,
                                 PetscReal *margin, IS *at_lower, IS *at_upper, IS *fixed, IS *active, IS *inactive)
{
  const HmBounded p = {x, lower, upper};
  IS *const sets[HM_SETS] = {inactive, at_lower, at_upper, fixed, active};
  PetscBool on_device;
  PetscCall(HmBoundedIsOnDevice(p, 3, (Vec[]){g, step, work}, PETSC_TRUE, &on_device));
  if (on_device) return HmBoundedFindActive(p, g, step, work, length, margin, sets);
  return TaoEstimateActiveBounds(x, lower, upper, g, step, work, length, margin, at_lower, at_upper, fixed, active,
                                 inactive);
}

static PetscErrorCode StepToActive(Vec x, Vec lower, Vec upper, IS at_lower, IS at_upper, IS fixed, PetscReal scale,
                                   Vec step)
{
  const HmBounded p = {x, lower, upper};
  PetscBool done;
  PetscCall(HmBoundedIsOnDevice(p, 1, &step, PETSC_TRUE, &done));
  if (done) PetscCall(HmBoundedStepToActive(p, at_lower, at_upper, fixed, scale, step, &done));
  return done ? PETSC_SUCCESS : TaoBoundStep(x, lower, upper, at_lower, at_upper, fixed, scale, step);
}

static const HmRedirection by_version[] = {HM_REDIRECTION(VecISSet, SetActive),
                                           HM_REDIRECTION(TaoBoundSolution, Snap),
                                           HM_REDIRECTION(TaoEstimateActiveBounds, FindActive),
                                           HM_REDIRECTION(TaoBoundStep, StepToActive),
                                           {NULL, NULL}};

static PetscErrorCode WrapSolver(void) { return PETSC_SUCCESS; }
#else
/* A solve of bqnls whose estimates are made here. */
typedef struct {
  Tao tao;
  IS active; /* found, and not yet asked for */
} Estimating;
static Estimating estimating;
static PetscErrorCode (*create_parent)(Tao), (*solve_parent)(Tao);

static HmBoundedNewton *Solver(void) { return estimating.tao ? estimating.tao->data : NULL; }
static HmBounded PointOf(Tao tao) { return (HmBounded){tao->solution, tao->XL, tao->XU}; }

/* A cheap Newton step: by the quasi-Newton matrix, else by the Hessian's diagonal, else down the gradient. */
static PetscErrorCode TrialStep(const HmBoundedNewton *s, Mat hessian, Vec g)
{
  PetscBool has_diagonal = PETSC_FALSE;
  PetscFunctionBegin;
  if (!s->inverse && hessian && hessian->assembled)
    PetscCall(MatHasOperation(hessian, MATOP_GET_DIAGONAL, &has_diagonal));
  PetscCall(s->inverse ? MatSolve(s->inverse, g, s->step) : VecCopy(g, s->step));

  if (has_diagonal) {
    PetscCall(MatGetDiagonal(hessian, s->work));
    PetscCall(VecAbs(s->work));
    PetscCall(Median(s->least_diagonal, s->work, s->greatest_diagonal, s->work));
    PetscCall(VecPointwiseDivide(s->step, g, s->work));
  }
  PetscCall(VecScale(s->step, -1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInactive(Vec lower, Vec x, Vec g, Vec upper, PetscBool strong, IS *inactive)
{
  HmBoundedNewton *s = Solver();
  if (!s || inactive != &s->inactive) return VecWhichInactive(lower, x, g, upper, strong, inactive);

  IS *const sets[HM_SETS] = {inactive, &s->at_lower, &s->at_upper, &s->fixed, &estimating.active};
  PetscCall(TrialStep(s, estimating.tao->hessian, g));
  return HmBoundedFindActive(PointOf(estimating.tao), g, s->step, s->work, s->trial_length, &s->margin, sets);
}

static PetscErrorCode Complement(IS is, Vec v, IS *complement)
{
  if (!Solver() || complement != &Solver()->active) return ISComplementVec(is, v, complement);
  *complement = estimating.active;
  estimating.active = NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetActiveOrStep(Vec y, IS is, PetscScalar value)
{
  const HmBoundedNewton *s = Solver();
  PetscBool done;
  if (!s || is != s->active || y != estimating.tao->stepdirection) return SetActive(y, is, value);
  return HmBoundedStepToActive(PointOf(estimating.tao), s->at_lower, s->at_upper, s->fixed, 1, y, &done);
}

static const HmRedirection by_version[] = {HM_REDIRECTION(VecISSet, SetActiveOrStep),
                                           HM_REDIRECTION(VecWhichInactive, FindInactive),
                                           HM_REDIRECTION(ISComplementVec, Complement),
                                           {NULL, NULL}};

static PetscErrorCode Solve(Tao tao)
{
  HmBoundedNewton *s = tao->data;
  const Estimating outer = estimating;
  PetscBool on_device = PETSC_FALSE;
  HmBounded p = PointOf(tao);
  PetscFunctionBegin;
  /* Bounds that a routine computes will be duplicates of the solution. */
  if (tao->ops->computebounds && !p.lower && !p.upper) p.lower = p.upper = p.x;
  if (s->estimate == HM_BERTSEKAS && HmIsRedirected(by_version))
    PetscCall(HmBoundedIsOnDevice(p, 2, (Vec[]){s->step, s->work}, PETSC_TRUE, &on_device));
  if (!on_device) PetscFunctionReturn(solve_parent(tao));

  estimating = (Estimating){tao, NULL};
  s->estimate = HM_NO_ESTIMATE;
  const PetscErrorCode error = solve_parent(tao);
  s->estimate = HM_BERTSEKAS;
  estimating = outer;
  PetscFunctionReturn(error);
}

static PetscErrorCode Create(Tao tao)
{
  PetscFunctionBegin;
  PetscCall(create_parent(tao));
  solve_parent = tao->ops->solve;
  tao->ops->solve = Solve;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WrapSolver(void)
{
  PetscFunctionBegin;
  PetscCall(TaoInitializePackage());
  PetscCall(PetscFunctionListFind(TaoList, TAOBQNLS, &create_parent));
  PetscCall(TaoRegister(TAOBQNLS, Create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

PetscErrorCode HmBoundsRegister(void)
{
  static const HmRedirection table[] = {HM_REDIRECTION(VecMedian, Median),
                                        HM_REDIRECTION(VecBoundGradientProjection, ProjectGradient),
                                        HM_REDIRECTION(VecFischer, Fischer),
                                        HM_REDIRECTION(VecStepBoundInfo, StepLengths),
                                        {NULL, NULL}};
  PetscFunctionBegin;
  PetscCall(HmRedirect(table));
  PetscCall(HmRedirect(by_version));
  PetscCall(WrapSolver());
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif
