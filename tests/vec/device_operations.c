/* What Krylov methods, Jacobi and time steppers use. */
#include "model.h"

static PetscErrorCode Set(Step *s) { return VecSet(s->x, s->a); }
static PetscErrorCode Copy(Step *s) { return VecCopy(s->x, s->y); }
static PetscErrorCode Scale(Step *s) { return VecScale(s->x, s->a); }
static PetscErrorCode Shift(Step *s) { return VecShift(s->x, s->a); }
static PetscErrorCode Swap(Step *s) { return VecSwap(s->x, s->y); }
static PetscErrorCode AXPY(Step *s) { return VecAXPY(s->y, s->a, s->x); }
static PetscErrorCode AYPX(Step *s) { return VecAYPX(s->y, s->a, s->x); }
static PetscErrorCode AXPBY(Step *s) { return VecAXPBY(s->y, s->a, s->b, s->x); }
static PetscErrorCode WAXPY(Step *s) { return VecWAXPY(s->z, s->a, s->x, s->y); }
static PetscErrorCode AXPBYPCZ(Step *s) { return VecAXPBYPCZ(s->z, s->a, s->b, s->c, s->x, s->y); }
static PetscErrorCode Times(Step *s) { return VecPointwiseMult(s->all[Draw(s, VECTORS)], s->x, s->y); }
static PetscErrorCode Larger(Step *s) { return VecPointwiseMax(s->z, s->x, s->y); }
static PetscErrorCode Smaller(Step *s) { return VecPointwiseMin(s->x, s->x, s->y); }
static PetscErrorCode LargerMagnitude(Step *s) { return VecPointwiseMaxAbs(s->y, s->x, s->y); }
static PetscErrorCode Magnitude(Step *s) { return VecAbs(s->x); }
static PetscErrorCode Conjugate(Step *s) { return VecConjugate(s->x); }
static PetscErrorCode Dot(Step *s) { return VecDot(s->x, s->all[Draw(s, VECTORS)], s->result); }
static PetscErrorCode TDot(Step *s) { return VecTDot(s->x, s->y, s->result); }
static PetscErrorCode Sum(Step *s) { return VecSum(s->x, s->result); }

/* The operand is first moved away from zero, where these would magnify rounding. */
static PetscErrorCode Nonlinear(Step *s)
{
  PetscFunctionBeginUser;
  PetscCall(VecAbs(s->y));
  PetscCall(VecShift(s->y, 1));
  PetscCall(VecSqrtAbs(s->y));
  PetscCall(VecPointwiseDivide(s->z, s->x, s->y));
  PetscCall(VecReciprocal(s->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Likewise, the exponent is brought into the unit disc, and the logarithm is taken to the right of zero. */
static PetscErrorCode Transcendental(Step *s)
{
  PetscFunctionBeginUser;
  PetscCall(VecPointwiseMaxAbs(s->z, s->y, s->y));
  PetscCall(VecShift(s->z, 1));
  PetscCall(VecPointwiseDivide(s->y, s->y, s->z));
  PetscCall(VecExp(s->y));
  PetscCall(VecAXPY(s->z, 0.25, s->y));
  PetscCall(VecLog(s->z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rounding could move a location or a sign, so those are left to measures.c, whose entries are exact. */
static PetscErrorCode Measures(Step *s)
{
  PetscReal value[6] = {0};
  PetscFunctionBeginUser;
  if (s->N) PetscCall(VecMax(s->x, NULL, value));
  if (s->N) PetscCall(VecMin(s->y, NULL, value + 1));
  PetscCall(VecAbs(s->z));
  PetscCall(VecShift(s->z, 1));
  PetscCall(VecMaxPointwiseDivide(s->x, s->z, value + 2));
  /* From PETSc 3.19 into 3.23, a host vector gives only its own rank's part. */
  if (!s->ours) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, value + 2, 1, MPIU_REAL, MPIU_MAX, PETSC_COMM_WORLD));
#if PETSC_VERSION_GE(3, 20, 0)
  PetscInt count[3];
  PetscCall(VecErrorWeightedNorms(s->z, s->y, NULL, Draw(s, 2) ? NORM_2 : NORM_INFINITY, 1, Draw(s, 2) ? s->z : NULL,
                                  0.5, NULL, -1, value + 3, count, value + 4, count + 1, value + 5, count + 2));
  for (int i = 0; i < LENGTH(count); i++) s->result[LENGTH(value) + i] = (PetscReal)count[i];
#endif
#if PETSC_VERSION_GE(3, 26, 0)
  if (s->N) PetscCall(VecSetStdBasis(s->z, Draw(s, (int)s->N)));
#endif
  for (int i = 0; i < LENGTH(value); i++) s->result[i] = value[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sometimes more than one kernel takes at once. */
static PetscInt DrawTerms(Step *s, Vec terms[], PetscScalar factors[])
{
  const PetscInt count = 1 + Draw(s, Draw(s, 3) ? 9 : MOST_TERMS);
  for (PetscInt j = 0; j < count; j++) {
    terms[j] = Draw(s, 2) ? s->y : s->z;
    factors[j] = SmallScalar(&s->seed) / 4;
  }
  return count;
}

static PetscErrorCode MAXPY(Step *s)
{
  Vec terms[MOST_TERMS];
  PetscScalar factors[MOST_TERMS];
  const PetscInt count = DrawTerms(s, terms, factors);
#if PETSC_VERSION_GE(3, 20, 0)
  if (Draw(s, 2)) return VecMAXPBY(s->x, count, factors, s->b, terms);
#endif
  return VecMAXPY(s->x, count, factors, terms);
}

static PetscErrorCode MDot(Step *s)
{
  Vec terms[MOST_TERMS];
  const PetscInt count = DrawTerms(s, terms, s->result);
  return Draw(s, 2) ? VecMDot(s->x, count, terms, s->result) : VecMTDot(s->x, count, terms, s->result);
}

static PetscErrorCode Norms(Step *s)
{
  static const NormType types[] = {NORM_1, NORM_2, NORM_INFINITY, NORM_1_AND_2};
  PetscReal norm[3] = {0};
  PetscFunctionBeginUser;
  PetscCall(VecNorm(s->x, types[Draw(s, LENGTH(types))], norm));
  PetscCall(VecDotNorm2(s->y, s->z, s->result + 3, norm + 2));
  for (int i = 0; i < 3; i++) s->result[i] = norm[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SplitPhase(Step *s)
{
  const NormType type = Draw(s, 2) ? NORM_2 : Draw(s, 2) ? NORM_1 : NORM_INFINITY;
  const Vec pair[] = {s->y, s->z};
  PetscReal norm;
  PetscFunctionBeginUser;
  PetscCall(VecDotBegin(s->x, s->y, s->result));
  PetscCall(VecTDotBegin(s->x, s->z, s->result + 1));
  PetscCall(VecMDotBegin(s->x, 2, pair, s->result + 2));
  PetscCall(VecNormBegin(s->z, type, &norm));
  PetscCall(PetscCommSplitReductionBegin(PetscObjectComm((PetscObject)s->x)));
  PetscCall(VecDotEnd(s->x, s->y, s->result));
  PetscCall(VecTDotEnd(s->x, s->z, s->result + 1));
  PetscCall(VecMDotEnd(s->x, 2, pair, s->result + 2));
  PetscCall(VecNormEnd(s->z, type, &norm));
  s->result[4] = norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Duplicates(Step *s)
{
  Vec *work;
  PetscFunctionBeginUser;
  PetscCall(VecDuplicateVecs(s->x, 2, &work));
  PetscCall(VecAXPY(work[0], 2, s->x)); /* a new vector is zero */
  PetscCall(VecWAXPY(s->y, s->a, work[0], work[1]));
  PetscCall(VecDestroyVecs(2, &work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LocalVectors(Step *s)
{
  Vec in, out;
  PetscFunctionBeginUser;
  PetscCall(VecCreateLocalVector(s->x, &in));
  PetscCall(VecCreateLocalVector(s->y, &out));
  PetscCall(VecGetLocalVectorRead(s->x, in));
  PetscCall(VecGetLocalVector(s->y, out));
  PetscCall(Draw(s, 2) ? VecAXPY(out, s->a, in) : VecCopy(in, out));
  PetscCall(VecRestoreLocalVector(s->y, out));
  PetscCall(VecRestoreLocalVectorRead(s->x, in));
  PetscCall(VecDestroy(&in));
  PetscCall(VecDestroy(&out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ContiguousSubVectors(Step *s)
{
  const PetscInt skipped = s->n * Draw(s, 3) / 4;
  Vec in, out;
  IS is;
  PetscFunctionBeginUser;
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (s->n - skipped) / (1 + Draw(s, 2)), s->first + skipped, 1, &is));
  PetscCall(VecGetSubVector(s->x, is, &in));
  PetscCall(VecGetSubVector(s->y, is, &out));
  PetscCall(Draw(s, 2) ? VecAYPX(out, s->a, in) : VecSet(out, s->a));
  PetscCall(VecDot(in, out, s->result));
  PetscCall(VecRestoreSubVector(s->y, is, &out));
  PetscCall(VecRestoreSubVector(s->x, is, &in));
  PetscCall(ISDestroy(&is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* z borrows the device arrays of the others, and so plays the part of a user's kernel. */
static PetscErrorCode DeviceArrays(Step *s)
{
  const PetscScalar *in;
  PetscScalar *out;
  const PetscBool overwrite = Draw(s, 2) ? PETSC_TRUE : PETSC_FALSE;
  Vec view;
  PetscFunctionBeginUser;
  if (!s->ours) PetscFunctionReturn(overwrite ? VecCopy(s->x, s->y) : VecAXPY(s->y, 1, s->x));
  PetscCall(VecHIPGetArrayRead(s->x, &in));
  PetscCall(VecCreateMPIHIPWithArray(PETSC_COMM_WORLD, 1, s->n, s->N, in, &view));
  PetscCall(overwrite ? VecHIPGetArrayWrite(s->y, &out) : VecHIPGetArray(s->y, &out));
  PetscCall(VecHIPPlaceArray(s->z, out));
  PetscCall(overwrite ? VecCopy(view, s->z) : VecAXPY(s->z, 1, view));
  PetscCall(VecHIPResetArray(s->z));
  PetscCall(overwrite ? VecHIPRestoreArrayWrite(s->y, &out) : VecHIPRestoreArray(s->y, &out));
  PetscCall(VecDestroy(&view));
  PetscCall(VecHIPRestoreArrayRead(s->x, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define ENTRY(function)                                                                                                \
  {                                                                                                                    \
#function, function                                                                                                \
  }
const Operation DeviceOperations[] = {ENTRY(Set),
                                      ENTRY(Copy),
                                      ENTRY(Scale),
                                      ENTRY(Shift),
                                      ENTRY(Swap),
                                      ENTRY(AXPY),
                                      ENTRY(AYPX),
                                      ENTRY(AXPBY),
                                      ENTRY(WAXPY),
                                      ENTRY(AXPBYPCZ),
                                      ENTRY(Times),
                                      ENTRY(Larger),
                                      ENTRY(Smaller),
                                      ENTRY(LargerMagnitude),
                                      ENTRY(Magnitude),
                                      ENTRY(Conjugate),
                                      ENTRY(Dot),
                                      ENTRY(TDot),
                                      ENTRY(Sum),
                                      ENTRY(Nonlinear),
                                      ENTRY(Transcendental),
                                      ENTRY(Measures),
                                      ENTRY(MAXPY),
                                      ENTRY(MDot),
                                      ENTRY(Norms),
                                      ENTRY(SplitPhase),
                                      ENTRY(Duplicates),
                                      ENTRY(LocalVectors),
                                      ENTRY(ContiguousSubVectors),
                                      ENTRY(DeviceArrays),
                                      {NULL, NULL}};
