#include "petsc/mat/coloring.h"

#include "petsc/mat/parent.h"
#include "petsc/vec/vec.h"

/* Here and not in the first VecCopy(), so that the report names the true reader. */
static PetscErrorCode Fetch(Vec v)
{
  const PetscScalar *array;
  PetscFunctionBegin;
  if (HmVecIsOurs(v)) PetscCall(HmVecGetEntries(v, HM_ON_HOST, HM_READ, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc binds them itself, but VecBindToCPU() is empty unless it was built with a device. */
static void BindToHost(MatFDColoring coloring, Vec x, int change)
{
  const Vec vectors[] = {x, coloring->w1, coloring->w2, coloring->w3};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(vectors); i++)
    if (HmVecIsOurs(vectors[i])) HmVecStateOf(vectors[i])->bound_to_host += change;
}

PetscErrorCode HmMatFDColoringApply(Mat J, MatFDColoring coloring, Vec x, void *context)
{
  PetscFunctionBegin;
  if (!coloring->w3) PetscCall(VecDuplicate(x, &coloring->w3));
  PetscCall(Fetch(x));
  if (coloring->fset) PetscCall(Fetch(coloring->w1));

  /* The parent refuses a local colouring only if it finds itself in the table. */
  J->ops->fdcoloringapply = HmMatParent(J)->ops.fdcoloringapply;
  BindToHost(coloring, x, 1);
  const PetscErrorCode error = J->ops->fdcoloringapply(J, coloring, x, context);
  BindToHost(coloring, x, -1);
  J->ops->fdcoloringapply = HmMatFDColoringApply;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
