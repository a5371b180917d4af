#include "problem.h"

PetscErrorCode CreateDM(int side, PetscInt n, PetscInt fields, DM *dm)
{
  PetscCall(DMDACreate2d(WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, n, n, 1, PETSC_DECIDE, fields, 1,
                         NULL, NULL, dm));
  PetscCall(DMSetMatType(*dm, TypeOf(side)));
  PetscCall(DMSetVecType(*dm, side == DEVICE ? VECHIP : VECSTANDARD));
  return DMSetUp(*dm);
}

PetscErrorCode FillOperator(DM dm, Vec reaction, Mat A)
{
  const PetscScalar *u = NULL;
  DMDALocalInfo grid;
  PetscInt k = 0;
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  PetscCall(MatZeroEntries(A));
  if (reaction) PetscCall(VecGetArrayRead(reaction, &u));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++)
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
      for (PetscInt c = 0; c < grid.dof; c++, k++) {
        MatStencil at[6] = {{.j = j, .i = i, .c = c}, {.j = j, .i = i, .c = grid.dof - 1 - c}};
        const PetscScalar values[6] = {4.25 + (u ? 3 * u[k] * u[k] : 0), -0.125, -1, -1, -1, -1};
        PetscInt count = 2;
        if (i > 0) at[count++] = (MatStencil){.j = j, .i = i - 1, .c = c};
        if (j > 0) at[count++] = (MatStencil){.j = j - 1, .i = i, .c = c};
        if (i + 1 < grid.mx) at[count++] = (MatStencil){.j = j, .i = i + 1, .c = c};
        if (j + 1 < grid.my) at[count++] = (MatStencil){.j = j + 1, .i = i, .c = c};
        PetscCall(MatSetValuesStencil(A, 1, at, count, at, values, ADD_VALUES));
      }
  if (reaction) PetscCall(VecRestoreArrayRead(reaction, &u));
  return Assemble(A);
}

static PetscErrorCode ComputeOperator(KSP ksp, PETSC_UNUSED Mat A, Mat P, PETSC_UNUSED void *context)
{
  DM dm;
  PetscCall(KSPGetDM(ksp, &dm));
  return FillOperator(dm, NULL, P);
}

PetscErrorCode CreateSolver(int side, PetscInt n, PetscInt fields, KSP *ksp)
{
  DM dm;
  PetscCall(CreateDM(side, n, fields, &dm));
  PetscCall(KSPCreate(WORLD, ksp));
  PetscCall(KSPSetDM(*ksp, dm));
  PetscCall(KSPSetComputeOperators(*ksp, ComputeOperator, NULL));
  PetscCall(KSPSetFromOptions(*ksp));
  return DMDestroy(&dm);
}
