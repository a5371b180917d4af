#include "petsc/ksp/team.h"

#include "host/workers.h"
#include "petsc/ksp/waiting.h"
#include "petsc/runtime/placement.h"

#include <sched.h>

/* The ranks of one node that see the same GPUs. A scheduler may show each rank its own, and -device_select may differ
   from rank to rank. */
static PetscErrorCode SplitByVisibleGPUs(MPI_Comm comm, MPI_Comm *pool)
{
  char selected[32] = "";
  const char *const views[] = {getenv("CUDA_VISIBLE_DEVICES"), getenv("HIP_VISIBLE_DEVICES"),
                               getenv("ROCR_VISIBLE_DEVICES"), selected};
  uint32_t hash = 0;
  MPI_Comm node;
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-device_select", selected, sizeof selected, NULL));
  for (size_t i = 0; i < sizeof views / sizeof *views; i++)
    for (const char *c = views[i]; c && *c; c++) hash = 131 * hash + (unsigned char)*c;

  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_split(node, (int)(hash % INT_MAX), 0, pool));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMostRanksOnOneGPU(MPI_Comm comm, PetscMPIInt *most)
{
  MPI_Comm pool, sharing;
  PetscFunctionBegin;
  PetscCall(SplitByVisibleGPUs(comm, &pool));
  PetscCallMPI(MPI_Comm_split(pool, hm_device() ? hm_device()->ordinal + 1 : 0, 0, &sharing));
  PetscCallMPI(MPI_Comm_size(sharing, most));
  PetscCallMPI(MPI_Comm_free(&sharing));
  PetscCallMPI(MPI_Comm_free(&pool));

  if (!hm_device()) *most = 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, 1, MPI_INT, MPI_MAX, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets the group. The pool's first rank keeps the GPU that it would take anyway, and the next groups get the next. */
static PetscErrorCode DividePool(MPI_Comm pool, HmTeamSettings settings, HmTeam *team)
{
  struct {
    int groups, first_place;
  } plan = {(int)PetscMin(settings.per_node, INT_MAX), 0};
  PetscErrorCode error = PETSC_SUCCESS;
  PetscMPIInt rank, size, place;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(pool, &rank));
  PetscCallMPI(MPI_Comm_size(pool, &size));
  PetscCall(HmLocalRank(&plan.first_place));
  if (!rank && settings.per_node == PETSC_DECIDE) error = HmCountUsableDevices(&plan.groups);
  PetscCall(HmSleepingShareError(team->all, error));
  PetscCall(HmSleepingBroadcast(pool, &plan, sizeof plan));

  /* Where all ranks have their GPUs already, or get them from PETSc, those go round the ranks. */
  int cyclic = settings.grouping == HM_GROUPS_CYCLIC || HM_NATIVE || hm_device();
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &cyclic, 1, MPI_INT, MPI_MIN, pool));

  const int groups = PetscMin(plan.groups, size);
  const int group = cyclic ? rank % groups : (int)((PetscInt64)rank * groups / size);
  PetscCallMPI(MPI_Comm_split(pool, group, 0, &team->group));
  PetscCallMPI(MPI_Comm_rank(team->group, &place));
  team->solves = place ? PETSC_FALSE : PETSC_TRUE;
  if (team->solves) HmChooseDevice(plan.first_place + group);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberGroups(HmTeam *team)
{
  const int solves = team->solves;
  PetscMPIInt group;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Scan(&solves, &group, 1, MPI_INT, MPI_SUM, team->all));
  group--;
  PetscCallMPI(MPI_Bcast(&group, 1, MPI_INT, 0, team->group));
  PetscCall(PetscMalloc1(team->size, &team->group_of));
  PetscCallMPI(MPI_Allgather(&group, 1, MPI_INT, team->group_of, 1, MPI_INT, team->all));

  for (PetscMPIInt r = 0; r < team->size; r++) team->groups = PetscMax(team->groups, team->group_of[r] + 1);
  if (team->groups > 1) PetscCallMPI(MPI_Comm_split(team->all, solves, 0, &team->peers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status DoNothing(PETSC_UNUSED void *context, PETSC_UNUSED int piece) { return HM_OK; }

/* A thread may run where its creator could at the time, so the threads are started under the whole group's mask. */
static PetscErrorCode LendCores(const HmTeam *team)
{
  cpu_set_t own, lent;
  PetscInt cores;
  PetscBool chosen;
  PetscFunctionBegin;
  if (sched_getaffinity(0, sizeof own, &own)) CPU_ZERO(&own);
  PetscCall(HmSpareCores(&cores));
  PetscCallMPI(MPI_Allreduce(&own, &lent, (int)sizeof own, MPI_BYTE, MPI_BOR, team->group));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &cores, 1, MPIU_INT, MPI_SUM, team->group));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-hipmat_threads", &chosen));

  const int spare = (int)PetscMin(PetscMin(cores, CPU_COUNT(&lent)), HM_MOST_DEFAULT_THREADS);
  if (!team->solves || sched_setaffinity(0, sizeof lent, &lent)) PetscFunctionReturn(PETSC_SUCCESS);
  hm_set_workers(chosen ? hm_workers() : PetscMax(spare, hm_workers()));
  const hm_status status = hm_share_pieces(hm_workers(), DoNothing, NULL);
  (void)sched_setaffinity(0, sizeof own, &own);
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Form(HmTeam *team, HmTeamSettings settings)
{
  MPI_Comm pool;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(team->all, &team->rank));
  PetscCallMPI(MPI_Comm_size(team->all, &team->size));

  PetscCall(SplitByVisibleGPUs(team->all, &pool));
  const PetscErrorCode error = DividePool(pool, settings, team);
  PetscCallMPI(MPI_Comm_free(&pool));
  PetscCall(error);

  PetscCall(NumberGroups(team));
  PetscCall(LendCores(team));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmTeamCreate(MPI_Comm comm, HmTeamSettings settings, HmTeam **team)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(team));
  **team = (HmTeam){.all = comm, .group = MPI_COMM_NULL, .peers = PETSC_COMM_SELF};
  const PetscErrorCode error = Form(*team, settings);
  if (error) PetscCall(HmTeamDestroy(team));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmTeamDestroy(HmTeam **team)
{
  PetscFunctionBegin;
  if (!*team) PetscFunctionReturn(PETSC_SUCCESS);
  if ((*team)->group != MPI_COMM_NULL) PetscCallMPI(MPI_Comm_free(&(*team)->group));
  if ((*team)->peers != PETSC_COMM_SELF) PetscCallMPI(MPI_Comm_free(&(*team)->peers));
  PetscCall(PetscFree((*team)->group_of));
  PetscCall(PetscFree(*team));
  PetscFunctionReturn(PETSC_SUCCESS);
}
