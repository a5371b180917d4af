/* Forgets to free what -leak names, to show that LeakSanitizer is watching. */
#include <hipmat.h>

/* Several, as a stale pointer on the stack may keep one in sight. */
enum { LEAKS = 8 };

static PetscErrorCode UseObjects(const char leak[])
{
  MPI_Datatype pair;
  char *block;
  Vec v;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Type_contiguous(2, MPI_INT, &pair));
  if (strcmp(leak, "datatype") != 0) PetscCallMPI(MPI_Type_free(&pair));

  PetscCall(VecCreateSeqHIP(PETSC_COMM_SELF, 4, &v));
  PetscCall(VecSet(v, 1));
  PetscCall(VecDestroy(&v));

  PetscCall(PetscMalloc1(100, &block));
  if (strcmp(leak, "block") != 0) PetscCall(PetscFree(block));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  char leak[16] = "";
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-leak", leak, sizeof leak, NULL));
  for (int i = 0; i < LEAKS; i++) PetscCall(UseObjects(leak));
  PetscCall(PetscFinalize());
  return 0;
}
