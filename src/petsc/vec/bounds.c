#include "petsc/vec/bounds.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/operands.h"
#include "petsc/vec/reductions.h"
#include "petsc/vec/state.h"
#include "vector/bounds.h"

#if !HM_COMPLEX
static bool AreOursAndLike(Vec model, PetscInt count, const Vec vectors[])
{
  for (PetscInt i = 0; i < count; i++)
    if (!vectors[i] || !HmVecIsOurs(vectors[i]) || vectors[i]->map->N != model->map->N) return false;
  return true;
}

static PetscErrorCode HaveRoom(Vec model, PetscInt count, const Vec vectors[], PetscBool *have)
{
  for (PetscInt i = 0; i < count; i++)
    if (vectors[i]->map->n != model->map->n) *have = PETSC_FALSE;
  return *have ? HmVecsReserve(count, vectors, have) : PETSC_SUCCESS;
}

PetscErrorCode HmBoundedIsOnDevice(HmBounded p, PetscInt count, const Vec more[], PetscBool agree, PetscBool *is)
{
  const Vec three[] = {p.x, p.lower, p.upper};
  PetscFunctionBegin;
  *is = AreOursAndLike(p.x, 3, three) && AreOursAndLike(p.x, count, more) ? PETSC_TRUE : PETSC_FALSE;
  if (!*is) PetscFunctionReturn(PETSC_SUCCESS);

  PetscErrorCode error = HaveRoom(p.x, 3, three, is);
  if (!error) error = HaveRoom(p.x, count, more, is);
  PetscReal not_here = *is ? 0 : 1;
  PetscCall(agree ? HmVecJoin(p.x, error, 1, &not_here, MPIU_MAX) : error);
  *is = not_here > 0 ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The device's arrays of a point, one more input and an output. Either of the last two may be absent. */
typedef struct {
  HmOperands operands;
  hm_bounded point;
  PetscScalar *in, *out;
} Arrays;

static PetscErrorCode Acquire(HmBounded p, Vec in, Vec out, hm_access access, Arrays *a)
{
  PetscScalar *x, *lower, *upper;
  PetscFunctionBegin;
  *a = (Arrays){.operands = {.operation = "a bounded step"}};
  if (out) PetscCall(VecSetErrorIfLocked(out, 1));
  PetscCall(HmVecAcquire(&a->operands, p.x, HM_READ, &x));
  PetscCall(HmVecAcquire(&a->operands, p.lower, HM_READ, &lower));
  PetscCall(HmVecAcquire(&a->operands, p.upper, HM_READ, &upper));
  if (in) PetscCall(HmVecAcquire(&a->operands, in, HM_READ, &a->in));
  if (out) PetscCall(HmVecAcquire(&a->operands, out, access, &a->out));
  a->point = (hm_bounded){(int32_t)p.x->map->n, x, lower, upper, PETSC_INFINITY};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finish(HmOperands *operands, hm_status status)
{
  HmCount(HM_COUNT_VEC);
  return HmVecReleaseAfterKernel(operands, status, 0);
}

PetscErrorCode HmBoundedMedian(HmBounded p, Vec y)
{
  Arrays a;
  PetscCall(Acquire(p, NULL, y, HM_WRITE, &a));
  return Finish(&a.operands, hm_bounds_median(&a.point, a.out));
}

PetscErrorCode HmBoundedProjectGradient(HmBounded p, Vec gradient, Vec y)
{
  Arrays a;
  PetscCall(Acquire(p, gradient, y, HM_WRITE, &a));
  return Finish(&a.operands, hm_bounds_project_gradient(&a.point, a.in, a.out));
}

PetscErrorCode HmBoundedFischer(HmBounded p, Vec f, Vec y)
{
  Arrays a;
  PetscCall(Acquire(p, f, y, HM_WRITE, &a));
  return Finish(&a.operands, hm_bounds_fischer(&a.point, a.in, a.out));
}

PetscErrorCode HmBoundedStepLengths(HmBounded p, Vec direction, PetscReal *least, PetscReal *least_before_blocked,
                                    PetscReal *greatest)
{
  hm_step_lengths here = {0};
  Arrays a;
  PetscFunctionBegin;
  PetscErrorCode error = Acquire(p, direction, NULL, HM_READ, &a);
  if (!error) error = Finish(&a.operands, hm_bounds_step_lengths(&a.point, a.in, &here));

  PetscReal all[] = {-here.least, -here.least_before_blocked, here.greatest};
  PetscCall(HmVecJoin(p.x, error, 3, all, MPIU_MAX));
  if (least) *least = -all[0];
  if (least_before_blocked) *least_before_blocked = -all[1];
  if (greatest) *greatest = all[2] < 0 ? PETSC_INFINITY : all[2];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBoundedSnap(HmBounded p, PetscReal margin, Vec y, PetscInt *snapped)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)y);
  int64_t here = 0;
  Arrays a;
  PetscFunctionBegin;
  PetscErrorCode error = Acquire(p, NULL, y, HM_READ_WRITE, &a);
  if (!error) error = Finish(&a.operands, hm_bounds_snap(&a.point, margin, a.out, &here));
  PetscCall(HmShareError(comm, error));

  *snapped = (PetscInt)here;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, snapped, 1, MPIU_INT, MPI_SUM, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Attached to each of the index sets that were made from it. */
#define ACTIVE_SET "HipmatActiveSet"
typedef struct {
  uint8_t *on_device;
  PetscInt first, n;
  PetscObjectId id[HM_SETS]; /* zero for an empty set */
  PetscObjectState state[HM_SETS];
} ActiveSet;

static size_t BytesOfSet(PetscInt n) { return ((size_t)n + HM_ACTIVITIES_PER_BYTE - 1) / HM_ACTIVITIES_PER_BYTE; }
static PetscErrorCode DestroyActiveSet(void *set) { return HmError(hm_free(&((ActiveSet *)set)->on_device)); }

static PetscErrorCode Classify(HmBounded p, Vec gradient, PetscReal margin, ActiveSet *set, uint8_t **bits)
{
  const PetscReal flat = PetscPowReal(PETSC_MACHINE_EPSILON, (PetscReal)2 / 3); /* as in TAO */
  const size_t bytes = BytesOfSet(set->n);
  Arrays a;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(bytes, bits));
  HmCall(HM_NEW(bytes, &set->on_device));
  PetscCall(Acquire(p, gradient, NULL, HM_READ, &a));
  PetscCall(Finish(&a.operands, hm_bounds_find_active(&a.point, a.in, margin, flat, set->on_device)));
  HmCall(hm_download(*bits, set->on_device, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first four sets are numbered as the activities are. */
static int SetOf(const uint8_t bits[], PetscInt i)
{
  return bits[i / HM_ACTIVITIES_PER_BYTE] >> (i % HM_ACTIVITIES_PER_BYTE * 2) & 3;
}

static PetscErrorCode CreateIndexSets(MPI_Comm comm, const ActiveSet *set, const uint8_t bits[], IS *const sets[])
{
  PetscInt here[HM_SETS] = {0}, all[HM_SETS], *indices[HM_SETS], *next[HM_SETS];
  PetscFunctionBegin;
  for (PetscInt i = 0; i < set->n; i++) here[SetOf(bits, i)]++;
  here[HM_SET_ACTIVE] = set->n - here[HM_SET_FREE];
  PetscCallMPI(MPI_Allreduce(here, all, HM_SETS, MPIU_INT, MPI_SUM, comm));

  for (int s = 0; s < HM_SETS; s++) {
    PetscCall(PetscMalloc1(here[s], indices + s));
    next[s] = indices[s];
  }
  for (PetscInt i = 0; i < set->n; i++) {
    *next[SetOf(bits, i)]++ = set->first + i;
    if (SetOf(bits, i) != HM_SET_FREE) *next[HM_SET_ACTIVE]++ = set->first + i;
  }

  for (int s = 0; s < HM_SETS; s++) {
    PetscCall(ISDestroy(sets[s]));
    PetscCall(all[s] ? ISCreateGeneral(comm, here[s], indices[s], PETSC_OWN_POINTER, sets[s]) : PetscFree(indices[s]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Bertsekas's rule: no wider than the distance that a short step moves the point within its bounds. */
static PetscErrorCode ReduceMargin(HmBounded p, Vec step, Vec work, PetscReal length, PetscReal *margin)
{
  PetscReal distance;
  PetscInt snapped;
  PetscFunctionBegin;
  PetscCall(VecWAXPY(work, length, step, p.x));
  PetscCall(HmBoundedSnap((HmBounded){work, p.lower, p.upper}, 0, work, &snapped));
  PetscCall(VecAYPX(work, -1, p.x));
  PetscCall(VecNorm(work, NORM_2, &distance));
  *margin = PetscMin(*margin, distance);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Remember(PetscObject holder, ActiveSet *set, IS *const sets[])
{
  PetscFunctionBegin;
  for (int s = 0; s < HM_SETS; s++) {
    PetscObject is = (PetscObject)*sets[s];
    if (!is) continue;
    set->id[s] = is->id;
    set->state[s] = is->state;
    PetscCall(HmShareAttachment(holder, ACTIVE_SET, is));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBoundedFindActive(HmBounded p, Vec gradient, Vec step, Vec work, PetscReal length, PetscReal *margin,
                                   IS *const sets[HM_SETS])
{
  MPI_Comm comm = PetscObjectComm((PetscObject)p.x);
  uint8_t *bits = NULL;
  ActiveSet *set;
  PetscFunctionBegin;
  PetscCall(ReduceMargin(p, step, work, length, margin));

  PetscCall(PetscNew(&set));
  *set = (ActiveSet){.first = p.x->map->rstart, .n = p.x->map->n};
  PetscCall(HmAttach((PetscObject)work, ACTIVE_SET, set, DestroyActiveSet));
  PetscErrorCode error = HmShareError(comm, Classify(p, gradient, *margin, set, &bits));
  if (!error) error = CreateIndexSets(comm, set, bits, sets);
  if (!error) error = Remember((PetscObject)work, set, sets);

  PetscCall(PetscFree(bits));
  PetscCall(PetscObjectCompose((PetscObject)work, ACTIVE_SET, NULL));
  PetscFunctionReturn(error);
}

static bool IsUnchanged(const ActiveSet *set, int which, IS is)
{
  if (!is) return !set->id[which];
  return ((PetscObject)is)->id == set->id[which] && ((PetscObject)is)->state == set->state[which];
}

static PetscErrorCode Recall(IS is, Vec v, const ActiveSet **set)
{
  PetscFunctionBegin;
  *set = NULL;
  if (is && HmVecIsOurs(v)) PetscCall(HmAttached((PetscObject)is, ACTIVE_SET, set));
  if (*set && ((*set)->first != v->map->rstart || (*set)->n != v->map->n)) *set = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `bits` becomes NULL if an index is another rank's, which PETSc then reports. */
static PetscErrorCode MarkIndices(IS is, PetscLayout layout, uint8_t **bits)
{
  const PetscInt *indices;
  bool owned = true;
  PetscInt count;
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(BytesOfSet(layout->n), bits));
  PetscCall(ISGetLocalSize(is, &count));
  PetscCall(ISGetIndices(is, &indices));
  for (PetscInt k = 0; k < count && owned; k++) {
    const PetscInt i = indices[k] - layout->rstart;
    if (indices[k] < 0) continue;
    owned = i >= 0 && i < layout->n;
    if (owned) (*bits)[i / HM_ACTIVITIES_PER_BYTE] |= (uint8_t)(HM_FIXED << i % HM_ACTIVITIES_PER_BYTE * 2);
  }
  PetscCall(ISRestoreIndices(is, &indices));
  if (!owned) PetscCall(PetscFree(*bits));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetMarked(Vec y, const uint8_t on_device[], PetscReal value)
{
  HmOperands operands = {.operation = "VecISSet"};
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(VecSetErrorIfLocked(y, 1));
  PetscCall(HmVecAcquire(&operands, y, HM_READ_WRITE, &out));
  PetscCall(Finish(&operands, hm_bounds_set_active((int32_t)y->map->n, on_device, value, out)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadAndSet(Vec y, const uint8_t bits[], PetscReal value)
{
  HM_ARENA(arena);
  uint8_t *on_device;
  HmCall(HM_TEMPORARY(&arena, BytesOfSet(y->map->n), &on_device));
  HmCall(hm_upload(on_device, bits, BytesOfSet(y->map->n)));
  return SetMarked(y, on_device, value);
}

PetscErrorCode HmBoundedSetActive(Vec y, IS is, PetscReal value, PetscBool *done)
{
  const ActiveSet *set;
  uint8_t *bits;
  PetscInt size = 0;
  PetscFunctionBegin;
  *done = PETSC_FALSE;
  if (is) PetscCall(ISGetSize(is, &size));
  if (size && HmVecIsOurs(y)) PetscCall(HmVecsReserve(1, &y, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(Recall(is, y, &set));
  if (set && IsUnchanged(set, HM_SET_ACTIVE, is)) PetscFunctionReturn(SetMarked(y, set->on_device, value));

  *done = HmVecIsCurrent(y, HM_ON_DEVICE) && y->map->n ? PETSC_TRUE : PETSC_FALSE;
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MarkIndices(is, y->map, &bits));
  *done = bits ? PETSC_TRUE : PETSC_FALSE;
  const PetscErrorCode error = bits ? UploadAndSet(y, bits, value) : PETSC_SUCCESS;
  PetscCall(PetscFree(bits));
  PetscFunctionReturn(error);
}

PetscErrorCode HmBoundedStepToActive(HmBounded p, IS at_lower, IS at_upper, IS fixed, PetscReal scale, Vec step,
                                     PetscBool *done)
{
  IS any = at_lower ? at_lower : at_upper;
  const ActiveSet *set;
  Arrays a;
  PetscFunctionBegin;
  *done = PETSC_FALSE;
  PetscCall(Recall(any ? any : fixed, step, &set));
  if (!set || !IsUnchanged(set, HM_SET_AT_LOWER, at_lower) || !IsUnchanged(set, HM_SET_AT_UPPER, at_upper) ||
      !IsUnchanged(set, HM_SET_FIXED, fixed))
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(Acquire(p, NULL, step, HM_READ_WRITE, &a));
  PetscCall(Finish(&a.operands, hm_bounds_step_to_active(&a.point, set->on_device, scale, a.out)));
  *done = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif
