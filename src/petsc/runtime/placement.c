#include "petsc/runtime/placement.h"

#include <sched.h>
#include <unistd.h>

/* Leaves `number` alone if none of the variables is set. */
static void ReadFirstOf(const char *const names[], int *number)
{
  const char *value = NULL;
  while (!value && *names) value = getenv(*names++);
  if (value) *number = (int)strtol(value, NULL, 10);
}

/* The rank in the world gives the same devices when ranks fill the nodes in order. */
PetscErrorCode HmLocalRank(int *rank)
{
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                      "MPI_LOCALRANKID",
                                      "MV2_COMM_WORLD_LOCAL_RANK",
                                      "PALS_LOCAL_RANKID",
                                      "FLUX_TASK_LOCAL_ID",
                                      "SLURM_LOCALID",
                                      NULL};
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, rank));
  ReadFirstOf(names, rank);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where the launcher does not say how many ranks share the node, all of them may. */
PetscErrorCode HmSpareCores(PetscInt *cores)
{
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                      "MV2_COMM_WORLD_LOCAL_SIZE",  "PALS_LOCAL_SIZE",
                                      "SLURM_STEP_TASKS_PER_NODE",  NULL};
  cpu_set_t allowed;
  int ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
  ReadFirstOf(names, &ranks);
  const long share = sysconf(_SC_NPROCESSORS_ONLN) / PetscMax(ranks, 1);
  const long bound_to = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
  *cores = (PetscInt)PetscMax(PetscMin(share, bound_to), 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}
