/* A collective call would wait for ever. So each rank greets the first, which answers for a while. A rank then says
   whether the answer came in time, and if so is told the result. Only the first two waits need a limit. */
#include "petsc/plugin/roll_call.h"

/* The highest tags that every MPI has, as the communicator is the program's. */
enum { GREETING = 32764, ANSWER, CONFIRMATION, RESULT };
/* Ranks have just started MPI together, but may wait for a shared file system to load the library. */
static const double patience_seconds = 5;

/* `source` becomes the sender's rank, or -1 at the deadline. */
static PetscErrorCode ReceiveBy(MPI_Comm comm, int tag, double deadline, int *source)
{
  MPI_Status status;
  int arrived = 0;
  PetscFunctionBegin;
  while (!arrived && MPI_Wtime() < deadline) PetscCallMPI(MPI_Iprobe(*source, tag, comm, &arrived, &status));

  *source = arrived ? status.MPI_SOURCE : -1;
  if (arrived) PetscCallMPI(MPI_Recv(NULL, 0, MPI_INT, *source, tag, comm, MPI_STATUS_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* To a rank that may never receive it. A flag of false is an empty message. */
static PetscErrorCode Post(MPI_Comm comm, int rank, int tag, bool flag)
{
  static const int one = 1;
  MPI_Request request;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Isend(&one, flag, MPI_INT, rank, tag, comm, &request));
  PetscCallMPI(MPI_Request_free(&request));
  PetscFunctionReturn(PETSC_SUCCESS); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it is freed, not waited for
}

static PetscErrorCode CallRoll(MPI_Comm comm, int ranks, int *all_present)
{
  const double deadline = MPI_Wtime() + patience_seconds;
  int *greeted, count = 0, confirmed = 0;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(ranks, &greeted));
  while (count < ranks - 1) {
    greeted[count] = MPI_ANY_SOURCE;
    PetscCall(ReceiveBy(comm, GREETING, deadline, greeted + count));
    if (greeted[count] < 0) break;
    PetscCall(Post(comm, greeted[count++], ANSWER, false));
  }

  for (int i = 0; i < count; i++) {
    int in_time = 0;
    PetscCallMPI(MPI_Recv(&in_time, 1, MPI_INT, greeted[i], CONFIRMATION, comm, MPI_STATUS_IGNORE));
    if (in_time) greeted[confirmed++] = greeted[i];
  }

  *all_present = confirmed == ranks - 1;
  for (int i = 0; i < confirmed; i++) PetscCallMPI(MPI_Send(all_present, 1, MPI_INT, greeted[i], RESULT, comm));
  PetscCall(PetscFree(greeted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AnswerRoll(MPI_Comm comm, int *all_present)
{
  int first = 0;
  PetscFunctionBegin;
  PetscCall(Post(comm, 0, GREETING, false));
  PetscCall(ReceiveBy(comm, ANSWER, MPI_Wtime() + patience_seconds, &first));
  PetscCall(Post(comm, 0, CONFIRMATION, first == 0));
  if (first == 0) PetscCallMPI(MPI_Recv(all_present, 1, MPI_INT, 0, RESULT, comm, MPI_STATUS_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRollCall(MPI_Comm comm, PetscBool *all_present)
{
  int rank, ranks, result = 0;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(rank ? AnswerRoll(comm, &result) : CallRoll(comm, ranks, &result));
  *all_present = result ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
