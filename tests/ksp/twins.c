#include "twins.h"

PetscErrorCode TwinsCreate(const char *const methods[2], const char options[], Mat A, MatType type, Pair *pair)
{
  MatNullSpace null_space;
  Mat matrix[2] = {A};
  PetscFunctionBeginUser;
  PetscCall(MatConvert(A, type, MAT_INITIAL_MATRIX, matrix + DEVICE));
  PetscCall(MatGetNullSpace(A, &null_space));
  PetscCall(MatSetNullSpace(matrix[DEVICE], null_space));
  PetscCall(MatGetTransposeNullSpace(A, &null_space));
  PetscCall(MatSetTransposeNullSpace(matrix[DEVICE], null_space));

  for (int side = HOST; side <= DEVICE; side++) {
    char all[512];
    PetscCall(PetscSNPrintf(all, sizeof all, "%s %s", methods[side], options));
    PetscCall(CreateSolver(PETSC_COMM_WORLD, all, pair->ksp + side));
    PetscCall(KSPSetOperators(pair->ksp[side], matrix[side], matrix[side]));
    PetscCall(MatCreateVecs(matrix[side], pair->x + side, NULL));
    PetscCall(FillOnHost(pair->x[side], 5));
  }
  PetscCall(MatCreateVecs(matrix[DEVICE], NULL, &pair->b));
  PetscCall(FillOnHost(pair->b, 7));
  PetscCall(MatDestroy(matrix + DEVICE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
