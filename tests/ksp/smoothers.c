/* The fused smoothers against PETSc's own, alone and inside multigrid. */
#include "twins.h"

static const char *const neither[2] = {"", ""};
static const char *const polynomials[] = {
    "chebyshev -ksp_chebyshev_eigenvalues 0.2,2.1",
    "richardson -ksp_richardson_scale 0.7",
#if PETSC_VERSION_GE(3, 19, 0)
    "chebyshev -ksp_chebyshev_eigenvalues 0.2,2.1 -ksp_chebyshev_kind fourth",
    "chebyshev -ksp_chebyshev_eigenvalues 0.2,2.1 -ksp_chebyshev_kind opt_fourth",
#endif
};

/* Of a second solve. */
static PetscErrorCode CountVectorCalls(KSP ksp, Vec b, Vec x, PetscInt64 *calls)
{
  PetscFunctionBeginUser;
  *calls = -Counter("device Vec calls");
  PetscCall(KSPSolve(ksp, b, x));
  *calls += Counter("device Vec calls");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Alone(Mat A, const char method[], int steps, int guess)
{
  char options[256];
  PetscInt64 calls;
  Pair pair;
  PetscFunctionBeginUser;
  PetscCall(
      PetscSNPrintf(options, sizeof options,
                    "-pc_type jacobi -ksp_norm_type none -ksp_type %s -ksp_max_it %d -ksp_initial_guess_nonzero %d",
                    method, steps, guess));
  PetscCall(TwinsCreate(neither, options, A, (steps + guess) % 2 ? MATSELLHIP : MATAIJHIPSPARSE, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairSolve(&pair, KSPSolveTranspose));

  /* Zeros and the first step from them, or the copy after a single step; and the sum of the optimised kind. */
  const int allowed = (guess ? steps == 1 : 2) + (strstr(method, "opt_") ? steps - 1 : 0);
  PetscCall(CountVectorCalls(pair.ksp[DEVICE], pair.b, pair.x[DEVICE], &calls));
  Expect(calls <= allowed + (steps == 1), "%s: %d vector calls", options, (int)calls);
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LeftToPetsc(Mat A)
{
  static const char *const settings[] = {
      "-ksp_type chebyshev -pc_type jacobi -ksp_chebyshev_eigenvalues 0.04,2.1 -ksp_rtol 0.1",
      "-ksp_type chebyshev -pc_type sor -ksp_chebyshev_eigenvalues 0.1,1.1 -ksp_norm_type none -ksp_max_it 3",
      "-ksp_type richardson -pc_type jacobi -ksp_richardson_self_scale -ksp_norm_type none -ksp_max_it 3",
  };
  static const char plain[] = "-ksp_type richardson -pc_type jacobi -ksp_norm_type none -ksp_max_it 3";
  MatNullSpace constants;
  Pair pair;
  PetscFunctionBeginUser;
  for (int i = 0; i <= LENGTH(settings); i++) {
    if (i == LENGTH(settings)) {
      PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
      PetscCall(MatSetNullSpace(A, constants));
      PetscCall(MatNullSpaceDestroy(&constants));
    }
    PetscCall(TwinsCreate(neither, i < LENGTH(settings) ? settings[i] : plain, A, MATSELLHIP, &pair));
    PetscCall(PairSolve(&pair, KSPSolve));
    PetscCall(PairDestroy(&pair));
  }
  PetscCall(MatSetNullSpace(A, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WatchedOnOneRank(Mat A)
{
  static const char options[] = "-ksp_type richardson -pc_type jacobi -ksp_norm_type none -ksp_max_it 3 "
                                "-ksp_initial_guess_nonzero";
  PetscReal history[8];
  PetscMPIInt rank;
  Pair pair;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCall(TwinsCreate(neither, options, A, MATSELLHIP, &pair));
  if (rank == 1) PetscCall(KSPSetResidualHistory(pair.ksp[DEVICE], history, LENGTH(history), PETSC_TRUE));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Watch(PETSC_UNUSED KSP ksp, PETSC_UNUSED PetscInt k, PETSC_UNUSED PetscReal norm,
                            PETSC_UNUSED void *context)
{
  return PETSC_SUCCESS;
}

/* A monitor sends each smoother down PETSc's path, on the same levels and with the same bounds. */
static PetscErrorCode InMultigrid(Mat A, const char setting[], PetscBool one_v_cycle)
{
  char options[400];
  PetscInt64 fused, separate;
  PetscInt levels;
  PetscReal size;
  Pair pair;
  Vec first;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(
      options, sizeof options,
      "-pc_type gamg -hipmat_gamg_host_limit 300 -pc_gamg_coarse_eq_limit 8 -mg_levels_pc_type jacobi -ksp_max_it 2 %s",
      setting));
  PetscCall(TwinsCreate(neither, options, A, MATSELLHIP, &pair));
  KSP ksp = pair.ksp[DEVICE];
  Vec x = pair.x[DEVICE];
  PetscCall(KSPSolve(ksp, pair.b, x));
  PetscCall(CountVectorCalls(ksp, pair.b, x, &fused));
  PetscCall(VecDuplicate(x, &first));
  PetscCall(VecCopy(x, first));

  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetLevels(pc, &levels));
  Expect(levels > 2, "%" PetscInt_FMT " levels", levels);
  for (PetscInt l = 1; l < levels; l++) {
    KSP smoother;
    PetscCall(PCMGGetSmoother(pc, l, &smoother));
    PetscCall(KSPMonitorSet(smoother, Watch, NULL, NULL));
  }
  PetscCall(CountVectorCalls(ksp, pair.b, x, &separate));
  PetscCall(VecNorm(x, NORM_INFINITY, &size));
  PetscCall(ExpectSameEntries(setting, first, x, 1e-10 * size));

  /* A level's first step, and the zeros before the cycle and in the coarse solver. */
  Expect((fused < separate || !VectorsAreOurs()) && (!one_v_cycle || fused <= levels + 1),
         "%s: %d vector calls, and %d unfused", setting, (int)fused, (int)separate);
  PetscCall(VecDestroy(&first));
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The bounds that the smoother estimates itself, and those that GAMG gives it, with levels that PETSc builds. */
static PetscErrorCode AgainstTheHost(Mat A, const char setting[])
{
  char options[400];
  Pair pair;
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(
      options, sizeof options,
      "-ksp_type gmres -ksp_max_it 3 -pc_type gamg -hipmat_gamg_setup host -mg_levels_pc_type jacobi %s", setting));
  PetscCall(TwinsCreate(neither, options, A, MATAIJHIPSPARSE, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool quick = PETSC_FALSE;
  Mat A;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-quick", &quick, NULL));

  PetscCall(CreateGridMatrix((Shape){.side = 7, .block_size = 2, .division = FIRST_EMPTY, .wind = 0.3}, &A));
  for (int p = 0; p < LENGTH(polynomials); p++)
    for (int steps = 1; steps <= (quick ? 3 : 5); steps++)
      for (int guess = 0; guess < 2; guess++) PetscCall(Alone(A, polynomials[p], steps, guess));
  PetscCall(LeftToPetsc(A));
  PetscCall(WatchedOnOneRank(A));
  PetscCall(MatDestroy(&A));

  PetscCall(CreateGridMatrix((Shape){.side = 24, .block_size = 1}, &A));
  PetscCall(InMultigrid(A, "-ksp_type preonly", PETSC_TRUE));
  PetscCall(AgainstTheHost(A, ""));
  if (!quick) {
    PetscCall(AgainstTheHost(A, "-pc_gamg_use_sa_esteig 0"));
    PetscCall(InMultigrid(A, "-ksp_type richardson -pc_mg_cycle_type w", PETSC_FALSE));
    PetscCall(InMultigrid(A, "-ksp_type hipcg -pc_mg_type full -mg_levels_ksp_max_it 3", PETSC_FALSE));
    PetscCall(
        InMultigrid(A, "-ksp_type gmres -pc_mg_multiplicative_cycles 2 -mg_levels_ksp_type richardson", PETSC_FALSE));
  }
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
