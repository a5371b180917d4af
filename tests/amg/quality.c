/* The hierarchy that the device builds must be about as good as PETSc's. */
#include "problems.h"

static const struct {
  Problem problem;
  const char *options;
} cases[] = {
    /* One of each kind of equation, */
    {{POISSON, 4000}, ""},
    {{ELASTICITY_2D, 1600}, ""},
    {{CONVECTION, 2700, SHUFFLED}, ""},
    {{ANISOTROPY, 2700}, "-pc_gamg_threshold 0.02"},
    {{JUMPS, 4000}, ""},
    {{UNSTRUCTURED, 3000}, ""},
    {{ELASTICITY_3D, 1000}, ""},
    /* and the other settings. */
    {{ANISOTROPY, 4000}, ""},
    {{JUMPS, 8000}, "-pc_gamg_threshold 0.01 -pc_gamg_threshold_scale 0.5"},
    {{CONVECTION, 4000}, "-pc_gamg_threshold 0.05"},
    {{CONVECTION, 4000}, "-pc_gamg_agg_nsmooths 0"},
    {{SINGULAR, 4000}, "-mg_coarse_pc_type svd"},
    {{IDENTITY_ROWS, 4000}, ""},
    {{IDENTITY_ROWS, 4000}, "-pc_gamg_threshold 0"},
    {{ELASTICITY_3D, 1000, EMPTY_RANK, PETSC_TRUE}, "-pc_gamg_threshold 0.01"},
    {{ELASTICITY_2D, 1600, SHUFFLED, PETSC_TRUE}, "-pc_gamg_aggressive_coarsening 0"},
    {{ELASTICITY_2D, 1600, EVEN, PETSC_TRUE, 1e6}, ""},
    {{POISSON, 2700, EMPTY_RANK}, "-pc_gamg_aggressive_coarsening 0"},
    {{POISSON, 4000, SHUFFLED}, "-pc_gamg_aggressive_coarsening 2"},
    {{POISSON, 4000}, "-pc_gamg_agg_nsmooths 2"},
    {{POISSON, 4000}, "-type aijhipsparse -pc_gamg_process_eq_limit 1 -pc_gamg_coarse_eq_limit 10"},
};

typedef struct {
  PetscInt iterations;
  PetscReal complexity;
  PetscInt64 device_levels;
} Outcome;

static PetscErrorCode Measure(const Problem *problem, const char options[], const char more[], Outcome *outcome)
{
  const PetscInt64 before = Counter("device AMG levels");
  char all[256];
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(all, sizeof all, "%s %s", options, more));
  PetscCall(CreateSolver(problem, all, &s));
  PetscCall(Solve(&s, &outcome->iterations));
  PetscCall(GetComplexity(&s, &outcome->complexity));
  outcome->device_levels = Counter("device AMG levels") - before;
  if (outcome->device_levels) PetscCall(ExpectGalerkin(&s));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt first = 0, count = LENGTH(cases), scale = 1;
  int failures = 0;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-count", &count, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-scale", &scale, NULL));

  for (PetscInt c = first; c < PetscMin(first + count, LENGTH(cases)); c++) {
    Problem problem = cases[c].problem;
    Outcome ours, petsc;
    problem.nodes *= scale;
    PetscCall(Measure(&problem, cases[c].options, "", &ours));
    PetscCall(Measure(&problem, cases[c].options, "-type aij", &petsc));

    const bool good = ours.device_levels && ours.iterations <= 1.2 * petsc.iterations + 2 &&
                      ours.complexity <= 1.15 * petsc.complexity;
    failures += !good;
    PetscCall(PetscPrintf(
        PETSC_COMM_WORLD,
        "%2d %-14s iterations %3d, PETSc %3d; complexity %.3f, PETSc %.3f; %d levels on the device%s\n", (int)c,
        equation_names[problem.equation], (int)ours.iterations, (int)petsc.iterations, (double)ours.complexity,
        (double)petsc.complexity, (int)ours.device_levels, good ? "" : "  FAILED"));
  }
  PetscCall(PetscFinalize());
  return failures > 0;
}
