/* Each method is a recurrence y(k+1) = own y(k) + older y(k-1) + weight D (b - A y(k)) from y(0) = x, which is what a
   multiply can do on its way. The optimised fourth kind gives a weighted sum of its iterates instead of the last. */
#include "petsc/pc/smoother.h"

#include "petsc/pc/operator.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/vec.h"

#include <petsc/private/pcmgimpl.h>

#define ROUNDED "hipmat_rounded"

typedef struct {
  KSP ksp;
  HmPolynomial polynomial;
  Mat A;
  Vec scale;
  PetscReal least, largest;
  PetscReal omega;        /* of the first kind's last step */
  const PetscReal *betas; /* of the fourth kind's increments; NULL if all are one */
  bool rounded;
} Smoother;

static HmVecRelaxation FirstKindStep(Smoother *s, PetscInt k)
{
  const PetscReal inverse_centre = 2 / (s->largest + s->least), radius = 1 - inverse_centre * s->least;
  if (!k) {
    s->omega = 2;
    return (HmVecRelaxation){.own = 1, .weight = inverse_centre};
  }

  s->omega = 1 / (1 - radius * radius * s->omega / 4);
  return (HmVecRelaxation){.own = s->omega, .older_weight = 1 - s->omega, .weight = s->omega * inverse_centre};
}

static HmVecRelaxation FourthKindStep(const Smoother *s, PetscInt k)
{
  const PetscReal odd = 2 * (PetscReal)k + 1, momentum = k ? (odd - 2) / (odd + 2) : 0;
  return (HmVecRelaxation){.own = 1 + momentum, .older_weight = -momentum, .weight = 4 * odd / (odd + 2) / s->largest};
}

/* To be called for each k in turn. */
static HmVecRelaxation StepOf(Smoother *s, PetscInt k)
{
  if (s->polynomial == HM_FIRST_KIND) return FirstKindStep(s, k);
  if (s->polynomial == HM_FOURTH_KIND) return FourthKindStep(s, k);
  return (HmVecRelaxation){.own = 1, .weight = ((HmRichardsonData *)s->ksp->data)->scale};
}

/* Where y(k) goes. A step may overwrite y(k-1), so the iterates alternate between two vectors, and end in x. */
static Vec IterateAt(const Smoother *s, PetscInt k)
{
  const KSP ksp = s->ksp;
  if (!k) return ksp->vec_sol;
  if (s->betas) return ksp->work[k % 2];
  if ((ksp->max_it - k) % 2) return ksp->work[1];
  return k == 1 && !ksp->guess_zero ? ksp->work[0] : ksp->vec_sol;
}

static PetscErrorCode StartFromZero(const Smoother *s, PetscReal weight, Vec y)
{
  HmOperands operands = {.operation = "KSPSolve"};
  PetscScalar *scale, *b, *out;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, s->scale, HM_READ, &scale));
  PetscCall(HmVecAcquire(&operands, s->ksp->vec_rhs, HM_READ, &b));
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));
  HmCount(HM_COUNT_VEC);
  const hm_status status = hm_vector_weighted_product(y->map->n, weight, scale, b, out);
  PetscCall(HmVecReleaseAfterKernel(&operands, status, 2.0 * y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeStep(Smoother *s, PetscInt k, PetscErrorCode error)
{
  const KSP ksp = s->ksp;
  HmVecMultiply step = {.x = IterateAt(s, k),
                        .addend = ksp->vec_rhs,
                        .y = IterateAt(s, k + 1),
                        .subtract = true,
                        .rounded = s->rounded,
                        .relax = StepOf(s, k)};
  if (!k && ksp->guess_zero) return StartFromZero(s, step.relax.weight, step.y);

  step.relax.scale = s->scale;
  if (step.relax.older_weight != 0 && (k > 1 || !ksp->guess_zero)) step.relax.older = IterateAt(s, k - 1);
  return HmOperatorApply(s->A, &step, error);
}

static PetscReal ShareOf(const Smoother *s, PetscInt k)
{
  const PetscReal before = k ? s->betas[k - 1] : 1, after = k < s->ksp->max_it ? s->betas[k] : 0;
  return before - after;
}

/* Adds y(k) to the weighted sum in x. That has to wait until the second step has read y(0). */
static PetscErrorCode Accumulate(const Smoother *s, PetscInt k)
{
  const KSP ksp = s->ksp;
  const PetscReal start = ksp->guess_zero ? 0 : ShareOf(s, 0);
  if (k > 2) return VecAXPY(ksp->vec_sol, ShareOf(s, k), IterateAt(s, k));
  if (k == 2) return VecAXPBYPCZ(ksp->vec_sol, ShareOf(s, 1), ShareOf(s, 2), start, IterateAt(s, 1), IterateAt(s, 2));
  return ksp->max_it == 1 ? VecAXPBY(ksp->vec_sol, ShareOf(s, 1), start, IterateAt(s, 1)) : PETSC_SUCCESS;
}

/* After an error the steps go on, since the neighbours wait for their halos. */
static PetscErrorCode Run(Smoother *s)
{
  const KSP ksp = s->ksp;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  for (PetscInt k = 0; k < ksp->max_it; k++) {
    error = TakeStep(s, k, error);
    if (!error && s->betas) error = Accumulate(s, k + 1);
  }
  PetscCall(error);

  Vec last = IterateAt(s, ksp->max_it);
  if (!s->betas && last != ksp->vec_sol) PetscCall(VecCopy(last, ksp->vec_sol));
  ksp->its = ksp->max_it;
  ksp->reason = KSP_CONVERGED_ITS;
  if (s->polynomial == HM_RICHARDSON) ksp->rnorm = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The same on all ranks. */
static bool IsPlain(KSP ksp)
{
  if (ksp->normtype != KSP_NORM_NONE || ksp->max_it < 1 || ksp->transpose_solve || ksp->reason) return false;
  if (!HmPCIsType(ksp->pc, PCJACOBI) || HmPCScalesSystem(ksp->pc) || ksp->pc->mat->nullsp) return false;
  return ksp->nwork >= 2 && HmOperatorFits(ksp->pc->mat, ksp->vec_sol) && HmOperatorFits(ksp->pc->mat, ksp->work[0]) &&
         ksp->vec_rhs->map->n == ksp->vec_sol->map->n;
}

/* A program may watch on one rank only. */
static bool IsWatched(KSP ksp)
{
  const bool own_test = ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip;
  return own_test || ksp->numbermonitors || ksp->res_hist || ksp->err_hist;
}

/* False for settings that are left to PETSc. */
static bool ReadPolynomial(Smoother *s)
{
  const KSP ksp = s->ksp;
  if (s->polynomial == HM_RICHARDSON) return !((HmRichardsonData *)ksp->data)->scales_itself;

  HmChebyshevBounds(ksp, &s->least, &s->largest);
  if (s->polynomial == HM_FIRST_KIND) return s->least != s->largest;

  const PetscReal *betas = HmChebyshevBetas((HmChebyshevData *)ksp->data, ksp->max_it);
  for (PetscInt k = 0; betas && k < ksp->max_it; k++)
    if (betas[k] != 1) s->betas = betas;
  return betas;
}

PetscErrorCode HmSmooth(KSP ksp, HmPolynomial polynomial, PetscBool *done)
{
  Smoother s = {.ksp = ksp, .polynomial = polynomial, .A = ksp->pc->mat};
  PetscBool known, fit;
  const bool *rounded;
  PetscFunctionBegin;
  *done = PETSC_FALSE;
  if (!IsPlain(ksp)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmKrylovDataIsKnown(&known));
  if (!known || !ReadPolynomial(&s)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmJacobiGetScale(ksp->pc, ksp->vec_rhs, ksp->work[0], &s.scale)); /* collective */
  if (IsWatched(ksp) || !s.scale || !HmVecOnDevice(s.scale)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmVecsReserve(5, (Vec[]){s.scale, ksp->vec_rhs, ksp->vec_sol, ksp->work[0], ksp->work[1]}, &fit));
  if (!fit) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmAttached((PetscObject)ksp, ROUNDED, &rounded));
  s.rounded = rounded && *rounded;
  PetscCall(Run(&s));
  *done = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RoundedResidual(Mat A, Vec b, Vec x, Vec r)
{
  const HmVecMultiply residual = {.x = x, .addend = b, .y = r, .subtract = true, .rounded = true};
  return HmOperatorMultiply(A) ? HmOperatorApply(A, &residual, PETSC_SUCCESS) : PCMGResidualDefault(A, b, x, r);
}

static PetscErrorCode Mark(PetscObject object, PetscBool rounded)
{
  bool *mark;
  PetscFunctionBegin;
  PetscCall(HmAttached(object, ROUNDED, &mark));
  if (!mark) {
    PetscCall(PetscNew(&mark));
    PetscCall(HmAttach(object, ROUNDED, mark, NULL));
  }
  *mark = rounded;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MarkLevel(PC_MG_Levels *level, PetscBool rounded)
{
  PetscFunctionBegin;
  PetscCall(Mark((PetscObject)level->smoothd, rounded));
  PetscCall(Mark((PetscObject)level->smoothu, rounded));
  if (level->residual == PCMGResidualDefault || level->residual == RoundedResidual)
    level->residual = rounded ? RoundedResidual : PCMGResidualDefault;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMultigridSetRounded(PC pc, PetscBool rounded)
{
  const PC_MG *mg = pc->data;
  PetscFunctionBegin;
  PetscCall(Mark((PetscObject)pc, rounded));
  for (PetscInt l = 1; l < mg->nlevels - 1; l++) PetscCall(MarkLevel(mg->levels[l], rounded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMultigridRoundFinest(PC pc, PetscBool rounded)
{
  const PC_MG *mg = pc->data;
  const bool *wanted;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, ROUNDED, &wanted));
  if (wanted && *wanted && mg->nlevels > 1 && mg->cyclesperpcapply == 1)
    PetscCall(MarkLevel(mg->levels[mg->nlevels - 1], rounded));
  PetscFunctionReturn(PETSC_SUCCESS);
}
