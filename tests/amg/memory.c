/* With too little device memory for a level, PETSc builds it, and the report says so. One rank is short of memory. */
#include "backend.h"
#include "problems.h"

static PetscErrorCode SetUpWithin(size_t room, PetscInt64 *levels, PetscInt64 *fallbacks, PetscBool *solved)
{
  PetscInt iterations;
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&(Problem){POISSON, 1000}, "-mg_levels_ksp_chebyshev_eigenvalues 0.2,2.2", &s));
  PetscCall(VecNormalize(s.b, NULL)); /* without room for a reduction, no solver can run */
  *levels = -Counter("device AMG levels");
  *fallbacks = -Counter("host fallbacks");
  if (PetscGlobalRank == PetscGlobalSize / 2) hm_emu_limit_memory((size_t)Counter("device memory in use") + room);
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = KSPSetUp(s.ksp);
  PetscCall(PetscPopErrorHandler());
  hm_emu_limit_memory(0);
  *levels += Counter("device AMG levels");
  *fallbacks += Counter("host fallbacks");

  /* PETSc's levels multiply on the device too. Where even they do not fit, that is an error on every rank. */
  *solved = error ? PETSC_FALSE : PETSC_TRUE;
  if (error && PetscGlobalRank == PetscGlobalSize / 2)
    Expect(error == PETSC_ERR_GPU_RESOURCE, "Set-up failed with error %d", error);
  if (error) PetscFunctionReturn(DestroySolver(&s));

  PetscCall(Solve(&s, &iterations));
  PetscCall(ExpectGalerkin(&s));
  Expect(iterations < 15, "With %zu bytes of room the solve takes %d iterations", room, (int)iterations);
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt64 levels = 0, fallbacks, refusals = 0, errors = 0;
  PetscBool solved;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsSetValue(NULL, "-hipmat_pool", "0"));
  PetscCall(HipmatInitializePackage());

  /* PETSc's own set-up needs room for a few dozen vectors. */
  for (size_t room = (PetscGlobalSize > 1 ? 12000 : 25000) * sizeof(PetscScalar); !levels; room += room / 6) {
    PetscCall(SetUpWithin(room, &levels, &fallbacks, &solved));
    Expect(levels || fallbacks, "With %zu bytes of room the host took over in silence", room);
    errors += !solved;
    refusals += !levels && solved;
  }
  Expect(refusals, "PETSc never took over with success");
  PetscCall(PetscFinalize());
  return !errors && hm_emu_live_objects(); /* after an error PETSc leaves its temporary objects */
}
