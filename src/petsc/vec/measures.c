#include "petsc/vec/measures.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/operands.h"
#include "petsc/vec/reductions.h"

/* A host vector on this rank's entries, through which PETSc's own code gives the local part of a result. */
typedef struct {
  Vec whole, local;
  const PetscScalar *array;
} HostPart;

/* `whole` may be NULL, and the part then is too. */
static PetscErrorCode GetHostPart(Vec whole, HostPart *part)
{
  PetscFunctionBegin;
  *part = (HostPart){.whole = whole};
  if (!whole) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecGetArrayRead(whole, &part->array));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, whole->map->n, part->array, &part->local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreHostPart(HostPart *part)
{
  PetscFunctionBegin;
  PetscCall(VecDestroy(&part->local));
  if (part->whole) PetscCall(VecRestoreArrayRead(part->whole, &part->array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finish(HmOperands *operands, hm_status status, PetscLogDouble flops)
{
  HmCount(HM_COUNT_VEC);
  return HmVecReleaseAfterKernel(operands, status, flops);
}

static PetscErrorCode ExtremeOnHost(Vec x, PetscBool largest, PetscInt *location, PetscReal *value)
{
  HostPart part;
  PetscFunctionBegin;
  PetscCall(GetHostPart(x, &part));
  PetscCall((largest ? part.local->ops->max : part.local->ops->min)(part.local, location, value));
  PetscCall(RestoreHostPart(&part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LocalExtreme(Vec x, PetscBool largest, PetscInt *location, PetscReal *value)
{
  HmOperands operands = {.operation = "VecMax"};
  PetscScalar *a;
  int64_t first = -1;
  PetscFunctionBegin;
  *value = largest ? PETSC_MIN_REAL : PETSC_MAX_REAL;
  if (x->map->n) {
    HmUnlessRoom(ExtremeOnHost(x, largest, location, value), 1, &x);
    PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
    PetscCall(Finish(&operands, hm_vector_extreme(x->map->n, largest, a, value, location ? &first : NULL), 0));
  }
  if (location) *location = (PetscInt)first;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MPI leaves open what a NaN gives, and may go by the count. So the call is the one that a host vector makes. */
static PetscErrorCode JoinOne(Vec x, PetscErrorCode error, void *value, MPI_Datatype type, MPI_Op op)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)x);
  PetscFunctionBegin;
  if (x->map->size == 1) PetscFunctionReturn(error);

  PetscCall(HmShareError(comm, error));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, value, 1, type, op, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Extreme(Vec x, PetscBool largest, PetscInt *location, PetscReal *value)
{
  PetscFunctionBegin;
  const PetscErrorCode error = LocalExtreme(x, largest, location, value);
  if (!location) PetscFunctionReturn(JoinOne(x, error, value, MPIU_REAL, largest ? MPIU_MAX : MPIU_MIN));

  struct {
    PetscReal value;
    PetscInt location;
  } best = {*value, error ? 0 : *location + x->map->rstart};
  PetscCall(JoinOne(x, error, &best, MPIU_REAL_INT, largest ? MPIU_MAXLOC : MPIU_MINLOC));
  *value = best.value;
  *location = best.location;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Max(Vec x, PetscInt *location, PetscReal *value)
{
  return Extreme(x, PETSC_TRUE, location, value);
}
static PetscErrorCode Min(Vec x, PetscInt *location, PetscReal *value)
{
  return Extreme(x, PETSC_FALSE, location, value);
}

static PetscErrorCode QuotientOnHost(Vec x, Vec y, PetscReal *largest)
{
  HostPart above, below;
  PetscFunctionBegin;
  PetscCall(GetHostPart(x, &above));
  PetscCall(GetHostPart(y, &below));
  PetscCall(VecMaxPointwiseDivide(above.local, below.local, largest));
  PetscCall(RestoreHostPart(&below));
  PetscCall(RestoreHostPart(&above));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LocalQuotient(Vec x, Vec y, PetscReal *largest)
{
  HmOperands operands = {.operation = "VecMaxPointwiseDivide"};
  PetscScalar *a, *b;
  PetscFunctionBegin;
  HmUnlessRoom(QuotientOnHost(x, y, largest), 2, (Vec[]){x, y});
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &a));
  PetscCall(HmVecAcquire(&operands, y, HM_READ, &b));
  PetscCall(Finish(&operands, hm_vector_largest_quotient(x->map->n, a, b, largest), x->map->n));

  /* PETSc's loop starts afresh after each NaN, which only a loop in that order can follow. */
  if (PetscIsNanReal(*largest)) PetscCall(QuotientOnHost(x, y, largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LargestQuotient(Vec x, Vec y, PetscReal *largest)
{
  return JoinOne(x, LocalQuotient(x, y, largest), largest, MPIU_REAL, MPIU_MAX);
}

#if HM_HAS_WEIGHTED_NORMS
enum { OLD, NEW, ERROR, ABSOLUTES, RELATIVES, STEP_VECTORS }; /* the last three may be NULL */

/* As hm_vector_weighted_errors(). */
static PetscErrorCode ErrorsOnHost(const Vec v[], hm_step_error step, NormType type, PetscReal norm[],
                                   PetscReal counted[])
{
  HostPart part[STEP_VECTORS];
  PetscInt count[HM_TOLERANCES];
  PetscFunctionBegin;
  for (int i = 0; i < STEP_VECTORS; i++) PetscCall(GetHostPart(v[i], part + i));
  PetscCall(VecErrorWeightedNorms(part[OLD].local, part[NEW].local, part[ERROR].local, type, step.absolute,
                                  part[ABSOLUTES].local, step.relative, part[RELATIVES].local, step.ignored_below, norm,
                                  count, norm + 1, count + 1, norm + 2, count + 2));
  for (int i = 0; i < STEP_VECTORS; i++) PetscCall(RestoreHostPart(part + i));

  for (int j = 0; j < HM_TOLERANCES; j++) {
    if (type == NORM_2) norm[j] *= norm[j];
    counted[j] = (PetscReal)count[j];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LocalErrors(const Vec v[], hm_step_error step, NormType type, PetscReal norm[],
                                  PetscReal counted[])
{
  HmOperands operands = {.operation = "VecErrorWeightedNorms"};
  const PetscScalar **array[STEP_VECTORS] = {&step.u, &step.y, &step.error, &step.absolutes, &step.relatives};
  PetscFunctionBegin;
  for (int i = 0; i < STEP_VECTORS; i++)
    if (v[i]) HmUnlessRoom(ErrorsOnHost(v, step, type, norm, counted), 1, v + i);

  for (int i = 0; i < STEP_VECTORS; i++)
    if (v[i]) PetscCall(HmVecAcquire(&operands, v[i], HM_READ, (PetscScalar **)array[i]));
  PetscCall(
      Finish(&operands, hm_vector_weighted_errors(v[OLD]->map->n, &step, type == NORM_INFINITY, norm, counted), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WeightedNorms(Vec u, Vec y, Vec error, NormType type, PetscReal absolute, Vec absolutes,
                                    PetscReal relative, Vec relatives, PetscReal ignored_below, PetscReal *norm,
                                    PetscInt *count, PetscReal *absolute_norm, PetscInt *absolute_count,
                                    PetscReal *relative_norm, PetscInt *relative_count)
{
  const hm_step_error step = {.absolute = absolute, .relative = relative, .ignored_below = ignored_below};
  PetscReal *const norms[] = {norm, absolute_norm, relative_norm};
  PetscInt *const counts[] = {count, absolute_count, relative_count};
  PetscReal result[2 * HM_TOLERANCES] = {0}, *counted = result + HM_TOLERANCES;
  PetscFunctionBegin;
  const PetscErrorCode failure = LocalErrors((Vec[]){u, y, error, absolutes, relatives}, step, type, result, counted);
  if (type == NORM_2) {
    PetscCall(HmVecJoin(u, failure, PETSC_STATIC_ARRAY_LENGTH(result), result, MPIU_SUM));
  } else {
    PetscCall(HmVecJoin(u, failure, HM_TOLERANCES, result, MPIU_MAX));
    PetscCall(HmVecJoin(u, PETSC_SUCCESS, HM_TOLERANCES, counted, MPIU_SUM));
  }

  for (int j = 0; j < HM_TOLERANCES; j++) {
    *norms[j] = type == NORM_2 ? PetscSqrtReal(result[j]) : result[j];
    *counts[j] = (PetscInt)counted[j];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

void HmVecSetMeasureOps(struct _VecOps *ops)
{
  ops->max = Max;
  ops->min = Min;
  ops->maxpointwisedivide = LargestQuotient;
#if HM_HAS_WEIGHTED_NORMS
  ops->errorwnorm = WeightedNorms;
#endif
}
