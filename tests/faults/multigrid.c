/* GAMG on a device that fills up, on one rank, in the set-up or in the first cycle. */
#include "backend.h"
#include "scenarios.h"

#include <petscksp.h>

enum { GRID = 7 };

static PetscErrorCode CreateLaplacian(Mat *A)
{
  const PetscScalar values[] = {-1, -1, 4, -1, -1};
  const PetscInt n = GRID * GRID;
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreateSELLHIP(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, 5, NULL, 5, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - GRID, i % GRID ? i - 1 : -1, i, (i + 1) % GRID ? i + 1 : -1,
                                i + GRID < n ? i + GRID : -1};
    PetscCall(MatSetValues(*A, 1, &i, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveAndDestroy(PetscBool set_up_first, size_t room, int *failed)
{
  PetscInt references;
  KSP ksp;
  Vec b, x;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(&A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillOnHost(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, "full_"));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  if (set_up_first) PetscCall(KSPSetUp(ksp));

  if (PetscGlobalRank == PetscGlobalSize / 2) hm_emu_limit_memory((size_t)Counter("device memory in use") + room);
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  *failed = KSPSolve(ksp, b, x) != PETSC_SUCCESS;
  PetscCall(PetscPopErrorHandler());

  PetscCall(KSPDestroy(&ksp));
  PetscCall(PetscObjectGetReference((PetscObject)b, &references));
  Expect(references >= 1, "the solver has destroyed the right side");
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  hm_emu_limit_memory(0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunMultigridOutOfMemory(void)
{
  int failures = 0;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, "-full_ksp_type preonly -full_pc_type gamg -full_pc_gamg_coarse_eq_limit 20 "
                                           "-full_mg_levels_pc_type jacobi"));
  for (int set_up_first = 0; set_up_first < 2; set_up_first++) {
    int failed = 1;
    for (size_t room = 1; failed; room = 2 * room + 500) {
      PetscCall(SolveAndDestroy((PetscBool)set_up_first, room, &failed));
      PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, PETSC_COMM_WORLD));
      failures += failed;
    }
  }
  Expect(failures >= 2, "gamg never ran out of memory");
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "gamg on a full device: %d faults\n", failures));
  PetscFunctionReturn(PETSC_SUCCESS);
}
