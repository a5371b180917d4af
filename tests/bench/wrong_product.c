/* Preloaded, it stands for a faulty kernel: MatMultAdd() of sellhip is slightly off in one row. */
#include <dlfcn.h>
#include <petscmat.h>

PetscErrorCode MatMultAdd(Mat mat, Vec v1, Vec v2, Vec v3)
{
  PetscErrorCode (*const multiply)(Mat, Vec, Vec, Vec) = dlsym(RTLD_NEXT, "MatMultAdd");
  MatType type;
  PetscFunctionBeginUser;
  PetscCall(multiply(mat, v1, v2, v3));
  PetscCall(MatGetType(mat, &type));
  if (strstr(type, "sellhip")) PetscCall(VecSetValue(v3, 0, 0.125, ADD_VALUES));
  PetscFunctionReturn(0);
}
