static const char help[] = "Solvers that reach into vectors' arrays, against the host. Run with -vec_type hip.\n"
                           "  -all  every Krylov method, and the preconditioners that lend arrays\n";
#include "petsc_test.h"

#include <petscdmda.h>
#include <petscksp.h>

enum { SIDE = 8, SOLVES = 4, OURS = 0, HOST = 1 };

typedef struct {
  const char *options;
  PetscBool host_blocks; /* each block's solver is given a host matrix */
} Case;

static PetscErrorCode CreateOperator(int side, DM *dm, Mat *A)
{
  DMDALocalInfo grid;
  PetscFunctionBeginUser;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, SIDE, SIDE + 1, 1,
                         PETSC_DECIDE, 1, 1, NULL, NULL, dm));
  if (side == OURS) PetscCall(DMSetFromOptions(*dm)); /* -vec_type must reach it */
  PetscCall(DMSetMatType(*dm, side == OURS ? MATSELLHIP : MATAIJ));
  PetscCall(DMSetUp(*dm));
  PetscCall(DMCreateMatrix(*dm, A));

  PetscCall(DMDAGetLocalInfo(*dm, &grid));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++) {
    for (PetscInt i = 0; i < SIDE; i++) {
      const MatStencil columns[] = {
          {.i = i, .j = j}, {.i = i - 1, .j = j}, {.i = i + 1, .j = j}, {.i = i, .j = j - 1}, {.i = i, .j = j + 1}};
      for (int k = 0; k < LENGTH(columns); k++) {
        const PetscScalar value = k ? -1 : 6 + (PetscReal)(i % 3);
        if (columns[k].i < 0 || columns[k].i >= grid.mx || columns[k].j < 0 || columns[k].j >= grid.my) continue;
        PetscCall(MatSetValuesStencil(*A, 1, columns, 1, columns + k, &value, INSERT_VALUES));
      }
    }
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveBlocksHostMatrices(KSP ksp)
{
  PetscInt count;
  KSP *solvers;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &solvers));
  for (PetscInt i = 0; i < count; i++) {
    Mat block, plain;
    PetscCall(KSPGetOperators(solvers[i], NULL, &block));
    PetscCall(MatConvert(block, MATSEQAIJ, MAT_INITIAL_MATRIX, &plain));
    PetscCall(KSPSetOperators(solvers[i], plain, plain));
    PetscCall(MatDestroy(&plain));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(const Case *c, Mat A, KSP *ksp)
{
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetTolerances(*ksp, 1e3 * PETSC_SQRT_MACHINE_EPSILON, PETSC_DEFAULT, PETSC_DEFAULT, 40));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(KSPSetUp(*ksp));
  if (c->host_blocks) PetscCall(GiveBlocksHostMatrices(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The right-hand side's array is out for reading during the last solve, as a kept array_r is in petsc4py. */
static PetscErrorCode Compare(const Case *c)
{
  const PetscInt64 multiplies = Counter("device MatMult calls");
  const PetscScalar *array;
  Vec b[2], x[2];
  KSP ksp[2];
  Mat A[2];
  DM dm[2];
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsInsertString(NULL, c->options));
  for (int side = OURS; side <= HOST; side++) {
    PetscCall(CreateOperator(side, dm + side, A + side));
    PetscCall(DMCreateGlobalVector(dm[side], b + side));
    PetscCall(VecDuplicate(b[side], x + side));
    PetscCall(CreateSolver(c, A[side], ksp + side));
  }

  for (int solve = 1; solve <= SOLVES; solve++) {
    for (int side = OURS; side <= HOST; side++) {
      PetscCall(FillOnHost(b[side], (uint64_t)solve));
      PetscCall(VecScale(b[side], 2));
      if (solve == SOLVES) PetscCall(VecGetArrayRead(b[side], &array));
      PetscCall(KSPSolve(ksp[side], b[side], x[side]));
      if (solve == SOLVES) PetscCall(VecRestoreArrayRead(b[side], &array));
    }
    PetscCall(ExpectSameEntries(c->options, x[OURS], x[HOST], 1e4 * PETSC_SQRT_MACHINE_EPSILON));
  }
  Expect(Counter("device MatMult calls") > multiplies, "%s did not use the device", c->options);

  const PetscInt64 fallbacks = Counter("host fallbacks"), calls = Counter("device Vec calls");
  PetscCall(VecSwap(x[OURS], b[OURS]));
  Expect(Counter("host fallbacks") == fallbacks && (Counter("device Vec calls") > calls || !VectorsAreOurs()),
         "%s kept its vectors on the host", c->options);
  for (int side = OURS; side <= HOST; side++) {
    PetscCall(KSPDestroy(ksp + side));
    PetscCall(VecDestroy(b + side));
    PetscCall(VecDestroy(x + side));
    PetscCall(MatDestroy(A + side));
    PetscCall(DMDestroy(dm + side));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareEach(const char format[], const char *const names[], int count)
{
  char options[128];
  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) {
    PetscCall(PetscSNPrintf(options, sizeof options, format, names[i]));
    PetscCall(Compare(&(Case){options, PETSC_FALSE}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  static const char *const keeping[] = {KSPFBCGSR, KSPIBCGS}; /* the second is for real numbers only */
  static const char *const methods[] = {KSPPIPECG,   KSPPIPECGRR,   KSPPIPEPRCG, KSPPIPECG2, KSPGROPPCG, KSPPIPEFCG,
                                        KSPPIPECR,   KSPPIPEFGMRES, KSPPGMRES,   KSPLGMRES,  KSPTCQMR,   KSPFBCGS,
                                        KSPPIPEBCGS, KSPBCGSL,      KSPCGS,      KSPTFQMR,   KSPMINRES,  KSPSYMMLQ,
                                        KSPLCD,      KSPGCR,        KSPPIPEGCR};
  static const char *const lending[] = {PCBJACOBI, PCASM, PCGASM, PCREDUNDANT, PCTELESCOPE, PCREDISTRIBUTE, PCKSP};
  PetscBool all = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-all", &all, NULL));
  PetscCall(CompareEach("-pc_type jacobi -ksp_type %s", keeping, PetscDefined(USE_COMPLEX) ? 1 : 2));
  if (all) PetscCall(CompareEach("-pc_type jacobi -ksp_type %s", methods, LENGTH(methods)));
  if (all) PetscCall(CompareEach("-ksp_type fgmres -pc_type %s", lending, LENGTH(lending)));

  if (PetscGlobalSize > 1)
    PetscCall(Compare(&(Case){"-ksp_type gmres -pc_type bjacobi -pc_bjacobi_blocks 1", PETSC_FALSE}));
  PetscCall(PetscOptionsClearValue(NULL, "-pc_bjacobi_blocks"));
  PetscCall(Compare(&(Case){"-ksp_type gmres -pc_type bjacobi -pc_bjacobi_local_blocks 1", PETSC_TRUE}));
  PetscCall(Compare(&(Case){"-ksp_type gmres -pc_type bjacobi -pc_bjacobi_local_blocks 2", PETSC_TRUE}));
  PetscCall(PetscFinalize());
  return 0;
}
