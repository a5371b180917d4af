#include "petsc/ksp/method.h"

#include "petsc/ksp/waiting.h"

/* What a solving rank tells its group. */
typedef struct {
  enum { MONITOR, TEST, DONE } kind;
  PetscInt iteration;
  PetscReal norm, first_norm, tolerance;
  KSPConvergedReason reason;
} Signal;

static Signal SignalOf(KSP inner, int kind, PetscInt iteration, PetscReal norm)
{
  return (Signal){kind, iteration, norm, inner->rnorm0, inner->ttol, inner->reason};
}

static PetscErrorCode RunCallback(KSP outer, Signal *signal)
{
  PetscFunctionBegin;
  outer->its = signal->iteration;
  outer->rnorm = signal->norm;
  if (signal->kind == TEST) {
    PetscCall(outer->converged(outer, signal->iteration, signal->norm, &signal->reason, outer->cnvP));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(KSPLogResidualHistory(outer, signal->norm));
  PetscCall(KSPLogErrorHistory(outer));
  PetscCall(KSPMonitor(outer, signal->iteration, signal->norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On all ranks, so that a callback that fails on one stops the method on the solving ranks. */
static PetscErrorCode Answer(HmMethod *method, Signal *signal)
{
  return HmSleepingShareError(method->system.team->all, RunCallback(method->outer, signal));
}

static PetscErrorCode Relay(HmMethod *method, Signal *signal)
{
  PetscFunctionBegin;
  PetscCall(HmSleepingBroadcast(method->system.team->group, signal, sizeof *signal));
  PetscCall(Answer(method, signal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RelayMonitor(KSP inner, PetscInt iteration, PetscReal norm, void *method)
{
  Signal signal = SignalOf(inner, MONITOR, iteration, norm);
  return Relay(method, &signal);
}

static PetscErrorCode RelayTest(KSP inner, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason, void *method)
{
  Signal signal = SignalOf(inner, TEST, iteration, norm);
  PetscFunctionBegin;
  PetscCall(Relay(method, &signal));
  *reason = signal.reason;
  inner->rnorm0 = ((HmMethod *)method)->outer->rnorm0;
  inner->ttol = ((HmMethod *)method)->outer->ttol;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsMonitored(KSP outer)
{
  return outer->numbermonitors || outer->res_hist || outer->err_hist ? PETSC_TRUE : PETSC_FALSE;
}

/* PETSc's own tests run on the solving ranks alone. A method such as LSQR brings its variant of the default. */
static PetscErrorCode CopyTest(HmMethod *method)
{
  const KSP outer = method->outer, inner = method->inner;
  KSPConvergedDefaultCtx *test;
  PetscFunctionBegin;
  if (outer->converged == KSPConvergedSkip)
    PetscFunctionReturn(KSPSetConvergenceTest(inner, KSPConvergedSkip, NULL, NULL));
  if (outer->converged != KSPConvergedDefault)
    PetscFunctionReturn(KSPSetConvergenceTest(inner, RelayTest, method, NULL));

  if (inner->convergeddestroy != KSPConvergedDefaultDestroy) {
    PetscCall(KSPConvergedDefaultCreate((void **)&test));
    PetscCall(KSPSetConvergenceTest(inner, KSPConvergedDefault, test, KSPConvergedDefaultDestroy));
  }
  const KSPConvergedDefaultCtx *wanted = outer->cnvP;
  test = inner->cnvP;
  test->initialrtol = wanted->initialrtol;
  test->mininitialrtol = wanted->mininitialrtol;
  test->convmaxits = wanted->convmaxits;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Scaling, guesses, viewers and the error for not converging are left to the outer KSP, around this solve. */
static PetscErrorCode CopySettings(HmMethod *method)
{
  const KSP outer = method->outer, inner = method->inner;
  PetscFunctionBegin;
  inner->rtol = outer->rtol;
  inner->abstol = outer->abstol;
  inner->divtol = outer->divtol;
  inner->max_it = outer->max_it;
  inner->guess_zero = outer->guess_zero;
  inner->chknorm = outer->chknorm;
  inner->lagnorm = outer->lagnorm;
  HmCopyLaterKSPSettings(outer, inner);
  PetscCall(KSPSetNormType(inner, outer->normtype));
  PetscCall(KSPSetPCSide(inner, outer->pc_side));
  if (outer->calc_sings && !inner->calc_sings) {
    PetscCall(KSPSetComputeSingularValues(inner, PETSC_TRUE));
    inner->setupstage = KSP_SETUP_NEW;
  }

  PetscTryMethod(inner, HM_SET_RADIUS, (KSP, PetscReal), (inner, method->radius));
  PetscTryMethod(inner, HM_SET_OBJECTIVE_TARGET, (KSP, PetscReal), (inner, method->objective_target));
  PetscCall(CopyTest(method));
  if (IsMonitored(outer)) PetscCall(KSPMonitorSet(inner, RelayMonitor, method, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The inner KSP has the inner PC only for the time of a solve, so that the system can drop that whenever it must. */
static PetscErrorCode Iterate(HmMethod *method)
{
  const KSP inner = method->inner;
  const PetscInt own_monitors = inner->numbermonitors;
  const PC idle = inner->pc;
  PetscFunctionBegin;
  PetscCall(CopySettings(method));
  if (method->system.changed && inner->setupstage == KSP_SETUP_NEWRHS) inner->setupstage = KSP_SETUP_NEWMATRIX;

  inner->pc = method->system.inner;
  const PetscErrorCode error =
      (method->outer->transpose_solve ? KSPSolveTranspose : KSPSolve)(inner, method->b, method->x);
  inner->pc = idle;
  inner->numbermonitors = own_monitors;
  if (error) {
    /* PETSc leaves the right side locked, and the PC in the middle of a solve. */
    method->system.inner->presolvedone = 0;
    PetscCall(VecDestroy(&method->b));
  }
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Lead(HmMethod *method, Signal *result)
{
  const PetscErrorCode error = Iterate(method);
  *result = SignalOf(method->inner, DONE, method->inner->its, method->inner->rnorm);
  PetscCall(HmSleepingBroadcast(method->system.team->group, result, sizeof *result));
  return error;
}

static PetscErrorCode Follow(HmMethod *method, Signal *result)
{
  PetscErrorCode error = PETSC_SUCCESS;
  for (;;) {
    PetscCall(HmSleepingBroadcast(method->system.team->group, result, sizeof *result));
    if (result->kind == DONE) return error;
    error = Answer(method, result);
  }
}

static PetscErrorCode GatherVectors(HmMethod *method)
{
  HmSystem *system = &method->system;
  PetscFunctionBegin;
  if (method->b && method->b->map->n != system->rows->count) PetscCall(HmMethodReset(method));
  PetscCall(HmSystemNeedVec(system, &method->b));
  PetscCall(HmSystemNeedVec(system, &method->x));
  PetscCall(HmRowsGatherVec(system->rows, method->outer->vec_rhs, method->b));
  if (!method->outer->guess_zero) PetscCall(HmRowsGatherVec(system->rows, method->outer->vec_sol, method->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMethodSolve(HmMethod *method)
{
  HmSystem *system = &method->system;
  const KSP outer = method->outer;
  PetscErrorCode error;
  Signal result;
  PetscFunctionBegin;
  PetscCall(PCSetUp(system->front));
  PetscCall(HmSystemUpdate(system));
  PetscCall(PetscLogEventBegin(HM_Gather, 0, 0, 0, 0));
  error = GatherVectors(method);
  PetscCall(PetscLogEventEnd(HM_Gather, 0, 0, 0, 0));
  PetscCall(error);

  method->iterating = PETSC_TRUE;
  error = system->team->solves ? Lead(method, &result) : Follow(method, &result);
  method->iterating = PETSC_FALSE;
  PetscCall(HmSleepingShareError(system->team->all, error));
  system->changed = PETSC_FALSE;

  outer->its = result.iteration;
  outer->rnorm = result.norm;
  outer->rnorm0 = result.first_norm;
  outer->ttol = result.tolerance;
  outer->reason = result.reason;
  PetscCall(HmSystemShareFailure(system));

  PetscCall(PetscLogEventBegin(HM_Scatter, 0, 0, 0, 0));
  error = HmRowsScatterVec(system->rows, method->x, outer->vec_sol);
  PetscCall(PetscLogEventEnd(HM_Scatter, 0, 0, 0, 0));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMethodBuildSolution(HmMethod *method, Vec v)
{
  const HmTeam *team = method->system.team;
  Vec iterate = NULL;
  PetscFunctionBegin;
  PetscCall(
      HmSleepingShareError(team->all, team->solves ? KSPBuildSolution(method->inner, NULL, &iterate) : PETSC_SUCCESS));
  PetscCall(HmRowsScatterVec(method->system.rows, iterate, v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMethodReset(HmMethod *method)
{
  PetscFunctionBegin;
  PetscCall(KSPReset(method->inner));
  PetscCall(VecDestroy(&method->b));
  PetscCall(VecDestroy(&method->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
