/* MatSOR against AIJ's, for every kind of sweep, and the errors that AIJ gives. */
#include "systems.h"

#include <petsc/private/matimpl.h>
#include <stdbool.h>

typedef struct {
  Mat A[2];
  Vec b[2], x[2];
} Twins;
enum { DEVICE = 1 };

static PetscErrorCode TwinsCreate(Mat host, MatType type, Twins *t)
{
  PetscFunctionBeginUser;
  t->A[HOST] = host;
  PetscCall(MatConvert(host, type, MAT_INITIAL_MATRIX, t->A + DEVICE));
  for (int side = HOST; side <= DEVICE; side++) {
    PetscCall(MatCreateVecs(t->A[side], t->x + side, t->b + side));
    PetscCall(FillOnHost(t->b[side], 3));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TwinsDestroy(Twins *t)
{
  PetscFunctionBeginUser;
  for (int side = HOST; side <= DEVICE; side++) {
    PetscCall(MatDestroy(t->A + side));
    PetscCall(VecDestroy(t->b + side));
    PetscCall(VecDestroy(t->x + side));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameResult(const Twins *t, const char what[])
{
  PetscReal size;
  PetscFunctionBeginUser;
  PetscCall(VecNorm(t->x[HOST], NORM_INFINITY, &size));
  PetscCall(ExpectSameEntries(what, t->x[DEVICE], t->x[HOST], 1e4 * PETSC_MACHINE_EPSILON * size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscReal omega, shift;
  PetscInt its, local_its;
} Setting;

static PetscErrorCode Compare(const Twins *t, int flag, Setting s)
{
  char what[96];
  PetscFunctionBeginUser;
  for (int side = HOST; side <= DEVICE; side++) PetscCall(FillOnHost(t->x[side], 9));
  const PetscInt64 fallbacks = Counter("host fallbacks"), reads = Counter("host reads of vectors");
  for (int side = HOST; side <= DEVICE; side++)
    PetscCall(MatSOR(t->A[side], t->b[side], s.omega, (MatSORType)flag, s.shift, s.its, s.local_its, t->x[side]));

  PetscCall(PetscSNPrintf(what, sizeof what, "flag %d, omega %g, shift %g, %d x %d sweeps", flag, (double)s.omega,
                          (double)s.shift, (int)s.its, (int)s.local_its));
  Expect(Counter("host fallbacks") == fallbacks && Counter("host reads of vectors") == reads, "%s: on the host", what);
  PetscCall(ExpectSameResult(t, what));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareEverySweep(const Twins *t, Shape shape)
{
  static const Setting settings[] = {{1, 0, 1, 1}, {1, 0, 2, 2}, {1.3, 0, 1, 1}, {0.7, 0.5, 2, 2}, {1, -0.5, 1, 1}};
  static const int local[] = {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP, SOR_LOCAL_SYMMETRIC_SWEEP};
  static const int global[] = {SOR_FORWARD_SWEEP, SOR_BACKWARD_SWEEP, SOR_SYMMETRIC_SWEEP};
  PetscMPIInt ranks;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  for (int s = 0; s < LENGTH(settings); s++) {
    for (int d = 0; d < LENGTH(local); d++) {
      const int direction = ranks == 1 && s % 2 ? global[d] : local[d];
      PetscCall(Compare(t, direction, settings[s]));
      PetscCall(Compare(t, direction | SOR_ZERO_INITIAL_GUESS, settings[s]));
    }
    PetscCall(Compare(t, SOR_APPLY_UPPER, settings[s]));

    /* MPIAIJ's own works only where every rank relaxes inodes. */
    const bool by_rows = shape.block_size == 1 || settings[s].omega != 1 || settings[s].shift != 0;
    if (ranks > 1 && (by_rows || shape.division != EVEN)) continue;
    PetscCall(Compare(t, SOR_EISENSTAT, settings[s]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Blocks of 7 are cut into inodes of 5 and 2. */
static PetscErrorCode EverySweepAndNodeSize(PetscBool quick)
{
  static const Shape shapes[] = {{4, 3, LAST_EMPTY, 0.5, PETSC_FALSE},
                                 {9, 1, EVEN, 0.5, PETSC_FALSE},
                                 {3, 7, EVEN, 0.5, PETSC_FALSE},
                                 {4, 2, FIRST_EMPTY, 0, PETSC_FALSE}};
  PetscFunctionBeginUser;
  for (int s = 0; s < (quick ? 1 : LENGTH(shapes)); s++) {
    Twins t;
    Mat A;
    PetscCall(CreateGridMatrix(shapes[s], &A));
    PetscCall(TwinsCreate(A, s % 2 && !PetscDefined(HAVE_HIP) ? MATAIJHIPSPARSE : MATSELLHIP, &t));
    PetscCall(CompareEverySweep(&t, shapes[s]));
    PetscCall(TwinsDestroy(&t));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetEntry(const Twins *t, PetscInt row, PetscInt column, PetscScalar value)
{
  PetscFunctionBeginUser;
  for (int side = HOST; side <= DEVICE; side++) {
    Mat A = t->A[side];
    PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    if (row >= A->rmap->rstart && row < A->rmap->rend) PetscCall(MatSetValue(A, row, column, value, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChangesAreFollowed(void)
{
  const Setting plain = {1, 0, 2, 1};
  Twins t;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix((Shape){4, 3, EVEN, 0.5, PETSC_FALSE}, &A));
  PetscCall(TwinsCreate(A, MATSELLHIP, &t));
  PetscCall(Compare(&t, SOR_LOCAL_SYMMETRIC_SWEEP, plain));

  const PetscInt64 moved = Counter("bytes to device") + Counter("bytes to host");
  PetscCall(
      MatSOR(t.A[DEVICE], t.b[DEVICE], 1, SOR_LOCAL_SYMMETRIC_SWEEP | SOR_ZERO_INITIAL_GUESS, 0, 1, 1, t.x[DEVICE]));
  Expect(Counter("bytes to device") + Counter("bytes to host") == moved, "A repeated sweep crossed the bus");

  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatShift(t.A[side], 2));
  PetscCall(Compare(&t, SOR_LOCAL_SYMMETRIC_SWEEP, plain));
  PetscCall(SetEntry(&t, 0, 0, 0)); /* its block needs pivoting */
  PetscCall(Compare(&t, SOR_LOCAL_SYMMETRIC_SWEEP, plain));
  PetscCall(SetEntry(&t, 0, 0, 9));
  PetscCall(SetEntry(&t, 1, 7, 1)); /* its node falls apart */

  /* AIJ keeps the size of its inverted blocks through such a change, so a copy must be the judge. */
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, t.A + HOST));
  PetscCall(MatDestroy(&A));
  PetscCall(Compare(&t, SOR_LOCAL_SYMMETRIC_SWEEP, plain));
  for (int side = HOST; side <= DEVICE; side++) PetscCall(MatSetOption(t.A[side], MAT_USE_INODES, PETSC_FALSE));
  PetscCall(Compare(&t, SOR_LOCAL_SYMMETRIC_SWEEP, plain));
  PetscCall(TwinsDestroy(&t));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolversTakeTheHostsIterations(void)
{
  static const char *const options[] = {"-pc_type eisenstat -ksp_rtol 1e-6",
                                        "-pc_type sor -ksp_type richardson -ksp_max_it 3"};
  PetscMPIInt ranks;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  for (int run = ranks > 1; run < 2 * LENGTH(options); run++) {
    PetscInt iterations[2];
    Twins t;
    Mat A;
    PetscCall(CreateGridMatrix((Shape){5, run % 2 ? 3 : 1, EVEN, 0.5, PETSC_FALSE}, &A));
    PetscCall(TwinsCreate(A, MATSELLHIP, &t));
    for (int side = HOST; side <= DEVICE; side++) {
      KSP ksp;
      PetscCall(CreateSolver(PETSC_COMM_WORLD, options[run / 2], &ksp));
      PetscCall(KSPSetOperators(ksp, t.A[side], t.A[side]));
      PetscCall(KSPSolve(ksp, t.b[side], t.x[side]));
      PetscCall(KSPGetIterationNumber(ksp, iterations + side));
      PetscCall(DestroySolver(&ksp));
    }
    Expect(iterations[HOST] == iterations[DEVICE], "%s: %d iterations, not %d", options[run / 2],
           (int)iterations[DEVICE], (int)iterations[HOST]);
    PetscCall(ExpectSameResult(&t, options[run / 2]));
    PetscCall(TwinsDestroy(&t));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Row 0 is emptied. By rows that is an error, or with a negative shift a flag; with inodes it is a flag. */
static PetscErrorCode ZeroPivotsAreTheHosts(void)
{
  const PetscInt row = 0;
  PetscFunctionBeginUser;
  for (int run = 0; run < 3; run++) {
    MatFactorError flagged[2];
    PetscErrorCode error[2];
    Twins t;
    Mat A;
    PetscCall(CreateGridMatrix((Shape){4, run == 2 ? 3 : 1, EVEN, 0, PETSC_FALSE}, &A));
    PetscCall(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
    PetscCall(MatZeroRows(A, 1, &row, 0, NULL, NULL));
    PetscCall(TwinsCreate(A, MATSELLHIP, &t));

    for (int side = HOST; side <= DEVICE; side++) {
      PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
      error[side] = MatSOR(t.A[side], t.b[side], 1, SOR_LOCAL_SYMMETRIC_SWEEP | SOR_ZERO_INITIAL_GUESS,
                           run == 1 ? -1 : 0, 1, 1, t.x[side]);
      PetscCall(PetscPopErrorHandler());
      PetscCall(MatFactorGetError(t.A[side], flagged + side));
    }
    Expect(A->rmap->rstart || error[HOST] || flagged[HOST], "The host did not notice the zero pivot");
    Expect(error[DEVICE] == error[HOST] && flagged[DEVICE] == flagged[HOST],
           "Run %d: error %d and flag %d, not %d and %d", run, (int)error[DEVICE], (int)flagged[DEVICE],
           (int)error[HOST], (int)flagged[HOST]);
    PetscCall(TwinsDestroy(&t));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool quick = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-quick", &quick, NULL));
  PetscCall(EverySweepAndNodeSize(quick));
  PetscCall(ChangesAreFollowed());
  if (!quick) PetscCall(SolversTakeTheHostsIterations());
  PetscCall(ZeroPivotsAreTheHosts());
  Expect(Counter("device MatSOR calls") > 0, "No sweep ran on the device");
  PetscCall(PetscFinalize());
  return 0;
}
