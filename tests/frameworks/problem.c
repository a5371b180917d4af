#include "problem.h"

PetscErrorCode CreateLaplacian(MatType type, PetscReal shift, Mat *A)
{
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSeqAIJSetPreallocation(*A, 5, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 5, NULL, 2, NULL));

  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i, i % WIDTH ? i - 1 : -1, (i + 1) % WIDTH ? i + 1 : -1, i - WIDTH,
                                i + WIDTH < ROWS ? i + WIDTH : -1};
    const PetscScalar values[] = {4 + shift * (PetscReal)(1 + i % 3), -1, -1, -1, -1};
    PetscCall(MatSetValues(*A, 1, &i, LENGTH(columns), columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double VectorsMoved(void)
{
  double bytes = (double)(Counter("bytes to device") + Counter("bytes to host"));
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD);
  return bytes / (ROWS * sizeof(PetscScalar));
}

PetscBool IsDeviceVector(Vec v)
{
  const PetscInt64 before = Counter("device Vec calls");
  PetscScalar sum;
  if (!VectorsAreOurs()) {
    PetscBool device;
    PetscCallAbort(PETSC_COMM_WORLD, PetscObjectTypeCompareAny((PetscObject)v, &device, VECSEQCUDA, VECMPICUDA,
                                                               VECSEQHIP, VECMPIHIP, ""));
    return device;
  }

  PetscCallAbort(PETSC_COMM_WORLD, VecDot(v, v, &sum));
  return Counter("device Vec calls") > before ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode UseOptions(const char options[])
{
  static char last[512];
  PetscFunctionBeginUser;
  for (const char *word = strtok(last, " "); word; word = strtok(NULL, " "))
    if (word[0] == '-') PetscCall(PetscOptionsClearValue(NULL, word));
  PetscCall(PetscStrncpy(last, options, sizeof last));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool IsChosen(const char name[])
{
  char only[64] = "";
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
  return strstr(name, only) ? PETSC_TRUE : PETSC_FALSE;
}
