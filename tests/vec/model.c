static const char help[] = "Random sequences of operations on our vectors and on host vectors, side by side.\n"
                           "  -sequences N       how many\n"
                           "  -first_sequence N  the seed of the first\n"
                           "  -trace             print each step\n";
#include "model.h"

enum { STEPS = 30, OURS = 0, HOST = 1 };

typedef struct {
  Vec vectors[2][VECTORS];
  PetscInt n, N, first;
  PetscReal largest; /* of all entries so far, which sets the size of rounding errors */
  PetscBool trace;
  int caches_norms; /* after every step, so that a write must invalidate them */
  uint64_t seed;
  char where[96];
} Model;

static PetscErrorCode CreateVectors(Model *m)
{
  const int longest = random_below(&m->seed, 8) ? 40 : 700;
  PetscFunctionBeginUser;
  for (int rank = 0; rank < PetscGlobalSize; rank++) {
    const int size = random_below(&m->seed, 4) ? random_below(&m->seed, longest) : 0;
    if (rank == PetscGlobalRank) m->n = size;
    m->first += rank < PetscGlobalRank ? size : 0;
    m->N += size;
  }
  for (int i = 0; i < VECTORS; i++) {
    const int filled = random_below(&m->seed, 4);
    for (int side = OURS; side <= HOST; side++) {
      Vec *v = &m->vectors[side][i];
      PetscCall(VecCreate(PETSC_COMM_WORLD, v));
      PetscCall(VecSetSizes(*v, m->n, m->N));
      PetscCall(VecSetType(*v, side == OURS ? VECHIP : VECSTANDARD));
      if (filled) PetscCall(FillOnHost(*v, m->seed));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Operation *DrawOperation(uint64_t *seed, const Operation list[])
{
  int count = 0;
  while (list[count].name) count++;
  return list + random_below(seed, count);
}

static PetscInt64 Traffic(void) { return Counter("bytes to device") + Counter("bytes to host"); }

/* With its operands on the device, the operation may move nothing but its few results. */
static PetscErrorCode RunOnDevice(const Model *m, const Operation *operation, Step *step)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < VECTORS; i++) {
    const PetscScalar *array;
    PetscCall(VecHIPGetArrayRead(step->all[i], &array));
    PetscCall(VecHIPRestoreArrayRead(step->all[i], &array));
  }
  const PetscInt64 up = Counter("bytes to device"), before = Traffic(), reads = Counter("host reads of vectors");
  const PetscInt64 fallbacks = Counter("host fallbacks");
  PetscCall(operation->run(step));
  Expect(Counter("bytes to device") == up && Traffic() - before <= (PetscInt64)sizeof step->result, "%s moved data",
         m->where);
  Expect(Counter("host fallbacks") == fallbacks && Counter("host reads of vectors") == reads, "%s used the host",
         m->where);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareVector(const Model *m, int i)
{
  return ExpectSameEntries(m->where, m->vectors[OURS][i], m->vectors[HOST][i],
                           1e4 * PETSC_MACHINE_EPSILON * m->largest);
}

static PetscErrorCode TakeStep(Model *m, PetscInt sequence, int number)
{
  static const Operation *const lists[] = {DeviceOperations,  DeviceOperations,  DeviceOperations, DeviceOperations,
                                           DeviceOperations,  DeviceOperations,  HostOperations,   HostOperations,
                                           ScatterOperations, ScatterOperations, GhostOperations,  ArrayOperations,
                                           ArrayOperations};
  const int kind = random_below(&m->seed, LENGTH(lists)), start = random_below(&m->seed, VECTORS);
  const int stride = 1 + random_below(&m->seed, VECTORS - 1);
  const Operation *operation = DrawOperation(&m->seed, lists[kind]);
  Step steps[2];
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(m->where, sizeof m->where, "sequence %" PetscInt_FMT ", step %d, %s", sequence, number,
                          operation->name));
  if (m->trace) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s\n", m->where));
  for (int side = OURS; side <= HOST; side++) {
    Step *s = steps + side;
    *s = (Step){.n = m->n, .N = m->N, .first = m->first, .seed = m->seed * 31};
    s->ours = side == OURS ? PETSC_TRUE : PETSC_FALSE;
    s->type = s->ours ? VECHIP : VECSTANDARD;
    for (int i = 0; i < VECTORS; i++) s->all[i] = m->vectors[side][(start + i * stride) % VECTORS];
    s->x = s->all[0];
    s->y = s->all[1];
    s->z = s->all[2];
    s->a = SmallScalar(&s->seed);
    s->b = SmallScalar(&s->seed);
    s->c = SmallScalar(&s->seed);
    PetscCall(s->ours && kind < 3 ? RunOnDevice(m, operation, s) : operation->run(s));
  }
  for (int i = 0; i < VECTORS; i++) {
    PetscReal norm;
    PetscCall(VecStrideNorm(m->vectors[HOST][i], 0, NORM_INFINITY, &norm)); /* unlike VecNorm(), it caches nothing */
    m->largest = PetscMax(m->largest, norm);
  }
  const PetscReal tolerance = 1e4 * PETSC_MACHINE_EPSILON * m->largest * m->largest * (PetscReal)(m->N + 1);
  for (int j = 0; j < MOST_TERMS; j++)
    Expect(PetscAbsScalar(steps[OURS].result[j] - steps[HOST].result[j]) <= tolerance, "%s: result %d is %g, not %g",
           m->where, j, (double)PetscRealPart(steps[OURS].result[j]), (double)PetscRealPart(steps[HOST].result[j]));
  for (int i = 0; m->caches_norms && i < VECTORS; i++) {
    PetscReal norm, expected;
    PetscCall(VecNorm(m->vectors[OURS][i], NORM_1, &norm));
    PetscCall(VecStrideNorm(m->vectors[HOST][i], 0, NORM_1, &expected));
    Expect(PetscAbsReal(norm - expected) <= tolerance, "%s: a norm is %g, not %g", m->where, (double)norm,
           (double)expected);
  }
  /* A comparison brings the entries to the host. After every step it would hide a stale copy. */
  if (!random_below(&m->seed, 2)) PetscCall(CompareVector(m, random_below(&m->seed, VECTORS)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunSequence(PetscInt sequence, PetscBool trace)
{
  Model m = {.largest = 3, .trace = trace, .seed = 0x9e3779b97f4a7c15ULL * (uint64_t)(sequence + 1)};
  PetscFunctionBeginUser;
  m.caches_norms = sequence % 4 == 0;
  PetscCall(CreateVectors(&m));
  /* Beside huge entries, a wrong small one would pass for rounding. */
  for (int number = 0; number < STEPS && m.largest < 1e4; number++) PetscCall(TakeStep(&m, sequence, number));
  for (int i = 0; i < VECTORS; i++) {
    PetscCall(CompareVector(&m, i));
    for (int side = OURS; side <= HOST; side++) PetscCall(VecDestroy(&m.vectors[side][i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt sequences = 100, first = 0;
  PetscBool trace = PETSC_FALSE;
  PetscScalar sum;
  Vec v;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-sequences", &sequences, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_sequence", &first, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-trace", &trace, NULL));
  PetscCall(PetscOptionsSetValue(NULL, "-vec_mdot_use_gemv", "0")); /* it goes wrong if a vector is listed twice */
  /* The first reduction allocates a workspace that stays. */
  PetscCall(VecCreateSeqHIP(PETSC_COMM_SELF, 1, &v));
  PetscCall(VecSum(v, &sum));
  PetscCall(VecDestroy(&v));
  const PetscInt64 memory = Counter("device memory in use");
  for (PetscInt sequence = first; sequence < first + sequences; sequence++) PetscCall(RunSequence(sequence, trace));
  Expect(Counter("device memory in use") == memory, "Device memory leaked");
  Expect(sequences < 20 || (Counter("device Vec calls") > sequences && Counter("device scatters") > 0),
         "Too little ran on the device");
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " sequences agree\n", sequences));
  PetscCall(PetscFinalize());
  return 0;
}
