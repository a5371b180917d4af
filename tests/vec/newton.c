static const char help[] = "Newton's method with coloured differences and multigrid, against the host.\n"
                           "Run with -vec_type hip.\n";
#include "petsc_test.h"

#include <petscdmda.h>
#include <petscsnes.h>
#include <stdbool.h>

enum { POINTS = 33, OURS = 0, HOST = 1 };

static PetscErrorCode Residual(DMDALocalInfo *grid, void *in, void *out, PETSC_UNUSED void *context)
{
  const PetscScalar *x = in;
  PetscScalar *f = out;
  const PetscInt dof = grid->dof;
  const PetscReal cells = (PetscReal)(grid->mx - 1);
  for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++) {
    const bool inside = i > 0 && i < grid->mx - 1;
    for (PetscInt k = i * dof; k < (i + 1) * dof; k++) {
      const PetscScalar u = x[k], source = (u * u * u + x[i * dof] - 9) / cells;
      f[k] = inside ? (2 * u - x[k - dof] - x[k + dof]) * cells + source : u;
    }
  }
  return 0;
}

static PetscErrorCode Solve(int side, PetscInt components, SNES *snes, Vec *x)
{
  DM dm;
  PetscFunctionBeginUser;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, POINTS, components, 1, NULL, &dm));
  if (side == OURS) PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetMatType(dm, side == OURS ? MATSELLHIP : MATAIJ));
  PetscCall(DMSetUp(dm));
  PetscCall(DMDASNESSetFunctionLocal(dm, INSERT_VALUES, Residual, NULL));
  PetscCall(DMCreateGlobalVector(dm, x));

  PetscCall(SNESCreate(PETSC_COMM_WORLD, snes));
  PetscCall(SNESSetDM(*snes, dm));
  PetscCall(SNESSetFromOptions(*snes));
  PetscCall(SNESSolve(*snes, NULL, *x));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whatever the number of colours, only the point and its residual may leave the device. */
static PetscErrorCode ExpectFewTrips(SNES snes, Vec x)
{
  PetscInt n;
  Mat J;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(x, &n));
  PetscCall(SNESGetJacobian(snes, &J, NULL, NULL, NULL));
  PetscCall(VecScale(x, 2));
  const PetscInt64 up = Counter("bytes to device"), down = Counter("bytes to host");
  PetscCall(SNESComputeJacobian(snes, x, J, J));
  Expect(Counter("bytes to device") == up, "The Jacobian uploaded vectors");
  Expect(Counter("bytes to host") - down <= 2 * n * (PetscInt64)sizeof(PetscScalar), "The Jacobian fetched too much");

  const PetscInt64 calls = Counter("device Vec calls");
  PetscCall(VecScale(x, 0.5));
  Expect(Counter("device Vec calls") > calls, "The point stayed on the host");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(PetscInt components, const char options[])
{
  const PetscInt64 fallbacks = Counter("host fallbacks");
  SNES snes[2];
  Vec x[2];
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, options));
  for (int side = OURS; side <= HOST; side++) PetscCall(Solve(side, components, snes + side, x + side));
  PetscCall(ExpectSameEntries(options, x[OURS], x[HOST], 1e2 * PETSC_SQRT_MACHINE_EPSILON));
  if (VectorsAreOurs()) PetscCall(ExpectFewTrips(snes[OURS], x[OURS]));
  Expect(Counter("host fallbacks") == fallbacks, "%s fell back to the host", options);

  for (int side = OURS; side <= HOST; side++) {
    PetscCall(SNESDestroy(snes + side));
    PetscCall(VecDestroy(x + side));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsInsertString(NULL, "-snes_max_it 2 -ksp_max_it 3 -snes_max_linear_solve_fail 9"));
  PetscCall(Compare(1, "-pc_type jacobi -mat_fd_type wp"));
  PetscCall(Compare(2, "-mat_fd_type ds -mat_fd_coloring_bcols 1"));
  /* The default coarse solver works on placed arrays in parallel. */
  PetscCall(PetscOptionsSetValue(NULL, "-mg_coarse_pc_type", "jacobi"));
  PetscCall(Compare(2, "-pc_type mg -pc_mg_levels 3 -mg_levels_pc_type jacobi -mg_levels_ksp_type richardson"));
  PetscCall(Compare(1, "-pc_mg_galerkin"));
  PetscCall(PetscFinalize());
  return 0;
}
