#include "petsc/mat/attempt.h"

#include "petsc/runtime/runtime.h"

static PetscBool IsLackOfRoom(PetscErrorCode error)
{
  return error == PETSC_ERR_GPU_RESOURCE || error == PETSC_ERR_INT_OVERFLOW ? PETSC_TRUE : PETSC_FALSE;
}

typedef struct {
  char text[512];
} FirstError;

static PetscErrorCode KeepFirstError(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line,
                                     PETSC_UNUSED const char *function, PETSC_UNUSED const char *file,
                                     PetscErrorCode error, PetscErrorType type, const char *message, void *context)
{
  FirstError *first = context;
  if (type == PETSC_ERROR_INITIAL && !*first->text && message)
    (void)snprintf(first->text, sizeof first->text, "%s", message);
  return error;
}

PetscErrorCode HmAttemptOnDevice(Mat A, PetscErrorCode (*step)(Mat, void *), void *context, PetscBool *fits)
{
  FirstError first = {""};
  PetscFunctionBegin;
  PetscCall(PetscPushErrorHandler(KeepFirstError, &first));
  const PetscErrorCode error = step(A, context);
  PetscCall(PetscPopErrorHandler());

  int any[2] = {IsLackOfRoom(error), error && !IsLackOfRoom(error)};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, 2, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
  *fits = any[0] ? PETSC_FALSE : PETSC_TRUE;
  if (any[0]) PetscFunctionReturn(PetscInfo(A, "hipmat leaves this to the host: %s\n", first.text));

  PetscCheck(!error, PETSC_COMM_SELF, error, "%s", first.text);
  if (any[1]) PetscCall(HmOtherRankFailed());
  PetscFunctionReturn(PETSC_SUCCESS);
}
