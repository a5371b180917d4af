/* On one rank the host runs ahead. Before it waits for the norm of iteration k, it queues the new direction and its
   multiply, which change nothing that the program can see except to bring x up to date. It learns of a breakdown an
   iteration late; the device has then left x and r alone. Several ranks must join each sum before it is used. */
#include "petsc/ksp/cg_solve.h"

#include "petsc/pc/operator.h"
#include "petsc/runtime/iterations.h"
#include "petsc/vec/reductions.h"
#include "petsc/vec/vec.h"

typedef struct {
  KSP ksp;
  hm_cg *scalars;
  Mat A;
  Vec r, z, p, w; /* z is used up before w is written, so they are one vector */

  bool fused_multiply, runs_ahead, alone;
  bool pointwise; /* z is `scale` times r, or r itself, and is never stored */
  Vec scale;

  PetscInt k;
  bool x_is_behind;     /* by the last step */
  PetscErrorCode error; /* of this rank, until the others can be told */

  /* Of the last iteration that was checked. */
  PetscScalar rz, curvature, alpha;
  PetscReal best_gain; /* the least ratio of a norm to the one before; zero until there is one */
} Solver;

/* A rank that returned at once would leave the others waiting in the next sum. */
static PetscErrorCode Keep(Solver *s, PetscErrorCode error)
{
  if (!s->error) s->error = error;
  return s->alone ? error : PETSC_SUCCESS;
}

static PetscErrorCode Finish(const Solver *s, HmOperands *operands, hm_status status, int flops_per_entry)
{
  HmCount(HM_COUNT_VEC);
  return HmVecReleaseAfterKernel(operands, status, (PetscLogDouble)flops_per_entry * s->r->map->n);
}

static PetscErrorCode AcquireResidual(const Solver *s, HmOperands *operands, hm_access access, hm_cg_residual *residual)
{
  PetscScalar *other;
  PetscFunctionBegin;
  *residual = (hm_cg_residual){0};
  PetscCall(HmVecAcquire(operands, s->r, access, &residual->r));
  if (s->pointwise && s->scale) {
    PetscCall(HmVecAcquire(operands, s->scale, HM_READ, &other));
    residual->scale = other;
  } else if (!s->pointwise && access == HM_READ) {
    PetscCall(HmVecAcquire(operands, s->z, HM_READ, &other));
    residual->z = other;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool NormNeedsZ(KSP ksp)
{
  return ksp->normtype == KSP_NORM_PRECONDITIONED || ksp->normtype == KSP_NORM_NATURAL;
}

/* The sums that can be taken from r, from z, or from both. */
static hm_cg_wanted Wanted(KSP ksp, bool from_r, bool from_z)
{
  const bool of_z = ksp->normtype == KSP_NORM_PRECONDITIONED, of_r = ksp->normtype == KSP_NORM_UNPRECONDITIONED;
  return (hm_cg_wanted){.rz = from_z, .squares = (of_z && from_z) || (of_r && from_r), .of_z = of_z};
}

static PetscErrorCode Measure(const Solver *s, bool from_r, bool from_z)
{
  HmOperands operands = {.operation = "KSPSolve"};
  hm_cg_residual residual = {0};
  PetscFunctionBegin;
  if (s->error) PetscFunctionReturn(s->error);

  if (from_z) PetscCall(AcquireResidual(s, &operands, HM_READ, &residual));
  else PetscCall(HmVecAcquire(&operands, s->r, HM_READ, &residual.r));
  PetscCall(Finish(s, &operands, hm_cg_measure(s->scalars, s->k, &residual, Wanted(s->ksp, from_r, from_z)), 4));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(const Solver *s)
{
  HmOperands operands = {.operation = "KSPSolve"};
  hm_cg_residual residual;
  PetscScalar *w;
  PetscFunctionBegin;
  if (s->error) PetscFunctionReturn(s->error);

  PetscCall(HmVecAcquire(&operands, s->w, HM_READ, &w));
  PetscCall(AcquireResidual(s, &operands, HM_READ_WRITE, &residual));
  const hm_status status = hm_cg_step(s->scalars, s->k, w, &residual, Wanted(s->ksp, true, s->pointwise));
  PetscCall(Finish(s, &operands, status, s->pointwise ? 7 : 4));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Brings x up to date, and with `turn` makes the new direction in the same pass. */
static PetscErrorCode Advance(Solver *s, bool turn)
{
  HmOperands operands = {.operation = "KSPSolve"};
  hm_cg_residual residual;
  PetscScalar *p, *x = NULL;
  PetscFunctionBegin;
  if (s->error || (!turn && !s->x_is_behind)) PetscFunctionReturn(s->error);

  if (turn) PetscCall(AcquireResidual(s, &operands, HM_READ, &residual));
  if (s->x_is_behind) PetscCall(HmVecAcquire(&operands, s->ksp->vec_sol, HM_READ_WRITE, &x));
  PetscCall(HmVecAcquire(&operands, s->p, s->k ? HM_READ_WRITE : HM_WRITE, &p));
  s->x_is_behind = false;
  PetscCall(Finish(s, &operands, hm_cg_advance(s->scalars, s->k, turn ? &residual : NULL, p, x), turn ? 4 : 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureCurvature(const Solver *s)
{
  HmOperands operands = {.operation = "KSPSolve"};
  PetscScalar *p, *w;
  PetscFunctionBegin;
  if (s->error) PetscFunctionReturn(s->error);

  PetscCall(HmVecAcquire(&operands, s->p, HM_READ, &p));
  PetscCall(HmVecAcquire(&operands, s->w, HM_READ, &w));
  PetscCall(Finish(s, &operands, hm_cg_measure_curvature(s->scalars, s->k, p, w), 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsHermitian(KSP ksp) { return !HM_COMPLEX || ((HmCGData *)ksp->data)->type == KSP_CG_HERMITIAN; }

static PetscErrorCode TurnAndMultiply(Solver *s)
{
  HmVecMultiply multiply = {.x = s->p, .y = s->w};
  PetscFunctionBegin;
  PetscCall(Keep(s, Advance(s, true)));
  if (!s->fused_multiply) {
    PetscCall(Keep(s, KSP_MatMult(s->ksp, s->A, s->p, s->w)));
    PetscFunctionReturn(Keep(s, MeasureCurvature(s)));
  }

  if (!s->error && IsHermitian(s->ksp)) s->error = HmError(hm_cg_expect_curvature(s->scalars, s->k, &multiply.dot));
  PetscCall(Keep(s, HmOperatorApply(s->A, &multiply, s->error)));
  if (!IsHermitian(s->ksp)) PetscCall(Keep(s, MeasureCurvature(s)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. Turns `count` sums of this iteration, from `first` on, into those of all ranks. */
static PetscErrorCode Join(Solver *s, hm_cg_sum first, int count)
{
  PetscScalar sum[HM_CG_SUMS];
  PetscFunctionBegin;
  if (s->alone) PetscFunctionReturn(PETSC_SUCCESS);

  for (int j = 0; j < count && !s->error; j++) s->error = HmError(hm_cg_get(s->scalars, s->k, first + j, sum + j));
  PetscCall(HmVecJoin(s->r, s->error, count * (HM_COMPLEX ? 2 : 1), (PetscReal *)sum, MPIU_SUM));
  for (int j = 0; j < count; j++) hm_cg_set(s->scalars, s->k, first + j, sum + j);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode JoinMeasured(Solver *s, bool from_r, bool from_z)
{
  const hm_cg_wanted wanted = Wanted(s->ksp, from_r, from_z);
  if (!wanted.rz && !wanted.squares) return PETSC_SUCCESS;
  return Join(s, wanted.rz ? HM_CG_RZ : HM_CG_SQUARES, wanted.rz + wanted.squares);
}

static PetscErrorCode Precondition(Solver *s)
{
  const HmSolve *solve = HmInnermostSolve();
  PetscFunctionBegin;
  if (!solve || solve->has_callbacks) PetscCall(Keep(s, Advance(s, false))); /* a shell may look at x */
  PetscCall(Keep(s, KSP_PCApply(s->ksp, s->r, s->z)));
  PetscCall(Keep(s, Measure(s, false, true)));
  PetscCall(JoinMeasured(s, false, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own verdict on a sum that is not finite, which may overwrite x. */
static PetscErrorCode RefuseProduct(Solver *s, PetscScalar product)
{
  KSP ksp = s->ksp;
  PetscFunctionBegin;
  PetscCall(Keep(s, Advance(s, false)));
  KSPCheckDot(ksp, product);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RefuseNorm(Solver *s, PetscReal norm)
{
  KSP ksp = s->ksp;
  PetscFunctionBegin;
  PetscCall(Keep(s, Advance(s, false)));
  KSPCheckNorm(ksp, norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Opposite(PetscScalar a, PetscScalar b)
{
  return PetscSign(PetscRealPart(a)) * PetscSign(PetscRealPart(b)) < 0;
}

static PetscErrorCode StopIndefinite(KSP ksp, KSPConvergedReason reason, const char what[])
{
  PetscFunctionBegin;
  PetscCheck(reason > 0 || !ksp->errorifnotconverged, PetscObjectComm((PetscObject)ksp), PETSC_ERR_NOT_CONVERGED,
             "hipcg has stopped in iteration %" PetscInt_FMT ": the %s is indefinite", ksp->its, what);
  ksp->reason = reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This and the next stop the solve in just the cases where hm_cg_step() does nothing. */
static PetscErrorCode CheckRZ(Solver *s, PetscInt k, PetscScalar *rz)
{
  KSP ksp = s->ksp;
  PetscFunctionBegin;
  HmCall(hm_cg_get(s->scalars, k, HM_CG_RZ, rz));
  ksp->its = k;
  if (PetscIsInfOrNanScalar(*rz)) PetscFunctionReturn(RefuseProduct(s, *rz));

  ksp->its = k + 1;
  if (*rz == (PetscScalar)0) ksp->reason = KSP_CONVERGED_ATOL;
  else if (!HM_COMPLEX && Opposite(*rz, s->rz))
    PetscCall(StopIndefinite(ksp, KSP_DIVERGED_INDEFINITE_PC, "preconditioner"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also keeps what CG keeps of a step: the Lanczos matrix, and the objective. */
static PetscErrorCode CheckStep(Solver *s, PetscInt k)
{
  KSP ksp = s->ksp;
  HmCGData *data = ksp->data;
  PetscReal *objective = HmCGObjective(data);
  PetscScalar rz, curvature;
  PetscFunctionBegin;
  PetscCall(CheckRZ(s, k, &rz));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscReal root = k ? PetscSqrtReal(PetscAbsScalar(rz / s->rz)) : 0;
  if (ksp->calc_sings) data->off_diagonal[k] = k ? root / s->alpha : 0;

  HmCall(hm_cg_get(s->scalars, k, HM_CG_CURVATURE, &curvature));
  if (PetscIsInfOrNanScalar(curvature)) PetscFunctionReturn(RefuseProduct(s, curvature));
  if (curvature == (PetscScalar)0 || Opposite(curvature, s->curvature))
    PetscFunctionReturn(StopIndefinite(ksp, HmCurvatureReason(ksp), "matrix"));

  s->rz = rz;
  s->curvature = curvature;
  s->alpha = rz / (IsHermitian(ksp) ? PetscConj(curvature) : curvature);
  if (ksp->calc_sings) data->diagonal[k] = root * data->off_diagonal[k] + 1 / s->alpha;
  if (objective) *objective -= PetscRealPart(s->alpha * rz) / 2;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether a callback of the program's may look at x. */
static bool IsWatched(KSP ksp)
{
  return ksp->numbermonitors || (ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip);
}

static PetscErrorCode TestConvergence(Solver *s)
{
  KSP ksp = s->ksp;
  const bool natural = ksp->normtype == KSP_NORM_NATURAL;
  PetscScalar sum = 0;
  PetscFunctionBegin;
  if (natural || (ksp->normtype != KSP_NORM_NONE && (!s->k || s->k >= ksp->chknorm)))
    HmCall(hm_cg_get(s->scalars, s->k, natural ? HM_CG_RZ : HM_CG_SQUARES, &sum));
  const PetscReal norm = PetscSqrtReal(PetscAbsScalar(sum));
  if (PetscIsInfOrNanReal(norm)) PetscFunctionReturn(natural ? RefuseProduct(s, sum) : RefuseNorm(s, norm));

  if (IsWatched(ksp)) PetscCall(Keep(s, Advance(s, false)));
  if (s->k && ksp->rnorm > 0)
    s->best_gain = s->best_gain ? PetscMin(s->best_gain, norm / ksp->rnorm) : norm / ksp->rnorm;
  ksp->rnorm = norm;
  PetscCall(KSPLogResidualHistory(ksp, norm));
  PetscCall(KSPMonitor(ksp, s->k, norm));
  PetscCall(ksp->converged(ksp, s->k, norm, &ksp->reason, ksp->cnvP));
  if (!ksp->reason && s->k >= ksp->max_it) ksp->reason = KSP_DIVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A cycle of GAMG in vain costs much more than the wait, so it is queued before the test only while two iterations
   as good as the best so far would still not converge. Other preconditioners may call the program. */
static bool CycleCanGoFirst(const Solver *s)
{
  const KSP ksp = s->ksp;
  if (!s->runs_ahead || s->k >= ksp->max_it || IsWatched(ksp) || ksp->converged != KSPConvergedDefault) return false;
  return ksp->rnorm * s->best_gain * s->best_gain > ksp->ttol && HmPCIsType(ksp->pc, PCGAMG);
}

/* Iteration k, whose residual has been queued and measured. */
static PetscErrorCode Iterate(Solver *s)
{
  KSP ksp = s->ksp;
  const bool has_z = s->pointwise || NormNeedsZ(ksp) || CycleCanGoFirst(s);
  const bool early = s->runs_ahead && has_z && s->k < ksp->max_it;
  PetscScalar rz;
  PetscFunctionBegin;
  PetscCall(JoinMeasured(s, true, s->pointwise));
  if (has_z && !s->pointwise) PetscCall(Precondition(s));
  if (early) PetscCall(TurnAndMultiply(s));

  if (s->k && s->runs_ahead) PetscCall(CheckStep(s, s->k - 1));
  if (!ksp->reason) PetscCall(TestConvergence(s));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  if (!has_z) PetscCall(Precondition(s));
  if (!s->runs_ahead) PetscCall(CheckRZ(s, s->k, &rz));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  ksp->its = s->k + 1;
  if (!early) PetscCall(TurnAndMultiply(s));
  PetscCall(Join(s, HM_CG_CURVATURE, 1));
  if (!s->runs_ahead) PetscCall(CheckStep(s, s->k));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(Keep(s, Step(s)));
  s->x_is_behind = true;
  s->k++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormResidual(Solver *s)
{
  KSP ksp = s->ksp;
  PetscReal *objective = HmCGObjective((HmCGData *)ksp->data);
  PetscScalar energy;
  PetscFunctionBegin;
  if (objective) *objective = 0;
  if (ksp->guess_zero) PetscFunctionReturn(Keep(s, VecCopy(ksp->vec_rhs, s->r)));

  PetscCall(Keep(s, KSP_MatMult(ksp, s->A, ksp->vec_sol, s->r)));
  if (objective) {
    PetscCall((IsHermitian(ksp) ? VecDot : VecTDot)(s->r, ksp->vec_sol, &energy));
    *objective = -PetscRealPart(energy) / 2;
  }
  PetscCall(Keep(s, VecAYPX(s->r, -1, ksp->vec_rhs)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChoosePreconditioning(Solver *s)
{
  PC pc = s->ksp->pc;
  MatNullSpace null_space;
  PetscFunctionBegin;
  PetscCall((s->ksp->transpose_solve ? MatGetTransposeNullSpace : MatGetNullSpace)(s->A, &null_space));
  if (null_space) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmJacobiGetScale(pc, s->r, s->z, &s->scale));
  s->pointwise = HmPCIsType(pc, PCNONE) || (s->scale && HmVecOnDevice(s->scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCGSolve(KSP ksp, hm_cg *scalars)
{
  const PetscInt most = ksp->max_it;
  Solver s = {
      .ksp = ksp, .scalars = scalars, .r = ksp->work[0], .z = ksp->work[1], .p = ksp->work[2], .w = ksp->work[1]};
  PetscFunctionBegin;
  PetscCall(PCGetOperators(ksp->pc, &s.A, NULL));
  s.alone = s.r->map->size == 1;
  s.fused_multiply = !ksp->transpose_solve && HmOperatorFits(s.A, s.r);
  s.runs_ahead = s.alone && s.fused_multiply;
  hm_cg_start(scalars, s.r->map->n, IsHermitian(ksp));

  ksp->its = 0;
  PetscCall(FormResidual(&s));
  PetscCall(ChoosePreconditioning(&s));
  if (s.pointwise || ksp->normtype == KSP_NORM_UNPRECONDITIONED) PetscCall(Keep(&s, Measure(&s, true, s.pointwise)));

  while (!ksp->reason) {
    PetscCheck(!ksp->calc_sings || ksp->max_it <= most, PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
               "The limit of iterations cannot be raised during a solve that estimates eigenvalues");
    PetscCall(Iterate(&s));
  }

  const PetscErrorCode error = Advance(&s, false);
  PetscFunctionReturn(s.alone ? error : HmShareError(PetscObjectComm((PetscObject)ksp), error));
}
