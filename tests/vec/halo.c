static const char help[] = "The halo against PetscSF on random graphs, for units of many sizes on both sides.\n";
#include "petsc/comm/halo.h"
#include "petsc_test.h"

enum { GRAPHS = 6, MOST_ROOTS = 90, MOST_LEAVES = 150, LARGEST_UNIT = 3 * sizeof(PetscScalar) };

typedef struct {
  PetscSF sf;
  HmHalo *halo;
  PetscInt size[2], remote; /* by the direction that starts there; and the leaves whose roots are elsewhere */
} Graph;

static int RootsOn(int rank, int graph) { return 1 + (37 * rank + 53 * graph) % MOST_ROOTS; }

/* Some leaves have no root, and many share one. */
static PetscErrorCode CreateGraph(int number, Graph *g)
{
  uint64_t seed = 100 * (uint64_t)number + (uint64_t)PetscGlobalRank;
  PetscInt leaf[MOST_LEAVES], edges = 0;
  PetscSFNode root[MOST_LEAVES];
  PetscFunctionBeginUser;
  *g = (Graph){
      .size = {RootsOn(PetscGlobalRank, number), number == PetscGlobalRank ? 0 : random_below(&seed, MOST_LEAVES)}};
  for (PetscInt l = 0; l < g->size[HM_TO_ROOTS]; l++) {
    const int rank = random_below(&seed, PetscGlobalSize);
    if (!random_below(&seed, 5)) continue;
    root[edges] = (PetscSFNode){rank, random_below(&seed, RootsOn(rank, number))};
    leaf[edges++] = l;
    g->remote += rank != PetscGlobalRank;
  }

  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &g->sf));
  PetscCall(PetscSFSetGraph(g->sf, g->size[HM_TO_LEAVES], edges, leaf, PETSC_COPY_VALUES, root, PETSC_COPY_VALUES));
  PetscCall(HmHaloSetUpSF(g->sf));
  PetscCall(HmHaloCreate(g->sf, &g->halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef union {
  unsigned char bytes[MOST_LEAVES * LARGEST_UNIT];
  PetscScalar scalars[MOST_LEAVES * 3];
} Array;

static void Fill(Array *array, hm_join join, uint64_t *seed)
{
  for (int i = 0; i < LENGTH(array->scalars); i++) array->scalars[i] = SmallScalar(seed);
  for (int i = 0; join == HM_REPLACE && i < LENGTH(array->bytes); i++)
    array->bytes[i] = (unsigned char)random_below(seed, 256);
}

static PetscErrorCode Reference(const Graph *g, const HmMove *move, MPI_Op operation)
{
  const size_t scalars = move->unit_bytes / sizeof(PetscScalar);
  MPI_Datatype unit;
  PetscFunctionBeginUser;
  if (move->join == HM_REPLACE) PetscCallMPI(MPI_Type_contiguous((int)move->unit_bytes, MPI_UNSIGNED_CHAR, &unit));
  else PetscCallMPI(MPI_Type_contiguous((int)scalars, MPIU_SCALAR, &unit));
  PetscCallMPI(MPI_Type_commit(&unit));

  /* PetscSF does not know a block of one for a scalar. */
  MPI_Datatype used = move->join != HM_REPLACE && scalars == 1 ? MPIU_SCALAR : unit;
  if (move->direction == HM_TO_LEAVES) {
    PetscCall(PetscSFBcastBegin(g->sf, used, move->from, move->to, operation));
    PetscCall(PetscSFBcastEnd(g->sf, used, move->from, move->to, operation));
  } else {
    PetscCall(PetscSFReduceBegin(g->sf, used, move->from, move->to, operation));
    PetscCall(PetscSFReduceEnd(g->sf, used, move->from, move->to, operation));
  }
  PetscCallMPI(MPI_Type_free(&unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(const Graph *g, HmDirection direction, hm_join join, MPI_Op operation, size_t unit_bytes)
{
  uint64_t seed = unit_bytes + 7 * (uint64_t)PetscGlobalRank;
  Array from, expected, on_host, on_device;
  char *device[2];
  PetscFunctionBeginUser;
  Fill(&from, join, &seed);
  Fill(&expected, join, &seed);
  /* Leaves of one root then agree, so that it does not matter which of them comes last. */
  if (join == HM_REPLACE && direction == HM_TO_ROOTS) {
    PetscCall(Reference(
        g, &(HmMove){.direction = HM_TO_LEAVES, .from = &expected, .to = &from, .unit_bytes = unit_bytes}, operation));
    Fill(&expected, join, &seed);
  }
  on_host = expected;
  HmCall(hm_clone(&from, sizeof from, device));
  HmCall(hm_clone(&expected, sizeof expected, device + 1));

  PetscCall(
      Reference(g, &(HmMove){direction, join, &from, &expected, PETSC_FALSE, PETSC_FALSE, unit_bytes}, operation));
  PetscCall(HmHaloExchange(g->halo, &(HmMove){direction, join, &from, &on_host, PETSC_FALSE, PETSC_FALSE, unit_bytes},
                           PETSC_SUCCESS));
  const char *crossing = direction == HM_TO_LEAVES ? "bytes to device" : "bytes to host";
  const HmMove move = {direction, join, device[0], device[1], PETSC_TRUE, PETSC_TRUE, unit_bytes};
  PetscCall(HmHaloExchange(g->halo, &move, PETSC_SUCCESS));
  HmCall(hm_download(&on_device, device[1], sizeof on_device));
  Expect(!memcmp(on_host.bytes, expected.bytes, sizeof expected), "Units of %zu bytes differ on the host", unit_bytes);
  Expect(!memcmp(on_device.bytes, expected.bytes, sizeof expected), "Units of %zu bytes differ on the device",
         unit_bytes);

  const PetscInt64 before = Counter(crossing);
  PetscCall(HmHaloExchange(g->halo, &move, PETSC_SUCCESS));
  Expect(HM_NATIVE || Counter(crossing) - before == g->remote * (PetscInt64)unit_bytes,
         "More than the halo crossed the bus");
  HmCall(HM_RELEASE_ALL(device, device + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rank 0 has failed before the move, with a unit that needs larger buffers. Those that wait for it must hear. */
static PetscErrorCode FailOnOneRank(const Graph *g)
{
  Array from = {{0}}, to = {{0}};
  const HmMove move = {HM_TO_LEAVES, HM_REPLACE, &from, &to, PETSC_FALSE, PETSC_FALSE, LARGEST_UNIT};
  const PetscMPIInt *ranks;
  HmRankCount count;
  PetscBool concerned = PetscGlobalRank ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionBeginUser;
  PetscCall(PetscSFGetRootRanks(g->sf, &count, &ranks, NULL, NULL, NULL));
  for (int r = 0; r < count && !HM_NATIVE; r++)
    if (!ranks[r]) concerned = PETSC_TRUE;

  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = HmHaloExchange(g->halo, &move, PetscGlobalRank ? PETSC_SUCCESS : PETSC_ERR_GPU);
  PetscCall(PetscPopErrorHandler());
  Expect(!error == !concerned, "A neighbour's failure was %s", error ? "invented" : "missed");
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  static const size_t units[] = {sizeof(int32_t), 1, sizeof(int64_t), 3, 12, LARGEST_UNIT, sizeof(PetscScalar)};
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(HipmatSynchronize());
  for (int number = 0; number < GRAPHS; number++) {
    Graph g;
    PetscCall(CreateGraph(number, &g));
    if (number % 2) PetscCall(FailOnOneRank(&g));
    for (int d = HM_TO_LEAVES; d <= HM_TO_ROOTS; d++) {
      for (int u = 0; u < LENGTH(units); u++) {
        if (HM_NATIVE && d == HM_TO_ROOTS && units[u] != sizeof(PetscScalar)) continue; /* see HmMove */
        PetscCall(Compare(&g, (HmDirection)d, HM_REPLACE, MPI_REPLACE, units[u]));
      }
      for (size_t bytes = sizeof(PetscScalar); bytes <= LARGEST_UNIT; bytes *= 3) {
        const int ordered = !HM_COMPLEX && bytes == sizeof(PetscScalar); /* PetscSF compares nothing else */
        PetscCall(Compare(&g, (HmDirection)d, HM_ADD, MPIU_SUM, bytes));
        if (ordered) PetscCall(Compare(&g, (HmDirection)d, HM_KEEP_LARGER, MPIU_MAX, bytes));
        if (ordered) PetscCall(Compare(&g, (HmDirection)d, HM_KEEP_SMALLER, MPIU_MIN, bytes));
      }
    }
    PetscCall(HmHaloDestroy(&g.halo));
    PetscCall(PetscSFDestroy(&g.sf));
  }
  PetscCall(PetscFinalize());
  return 0;
}
