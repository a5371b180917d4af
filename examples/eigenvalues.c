/* Ten eigenvalues of a Laplacian with SLEPc, or with -svd its singular values. Options alone move it to the GPU:

     ./eigenvalues -dll_append libhipmat.so -mat_type sellhip -vec_type hip [-n 2000] [-eps_type lobpcg]

   It compares the result with the exact one. Where hipmat is loaded, it also says what crossed the bus. */
#include <slepceps.h>
#include <slepcsvd.h>

enum { WANTED = 10 };

/* On a grid of n by n + 1 points, which has no double eigenvalues at either end of the spectrum. */
static PetscErrorCode CreateLaplacian(PetscInt n, Mat *A)
{
  const PetscScalar stencil[] = {-1, -1, 4, -1, -1};
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, n * (n + 1), n * (n + 1)));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, 5, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 5, NULL, 4, NULL));

  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    const PetscInt columns[] = {i - n, i % n ? i - 1 : -1, i, (i + 1) % n ? i + 1 : -1, i < n * n ? i + n : -1};
    PetscCall(MatSetValues(*A, 1, &i, 5, columns, stencil, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(*A, MAT_HERMITIAN, PETSC_TRUE));
  PetscFunctionReturn(0);
}

static PetscReal DistanceToSpectrum(PetscInt n, PetscReal value)
{
  PetscReal least = PETSC_MAX_REAL;
  for (PetscInt i = 1; i <= n; i++) {
    const PetscReal along_x = 4 - 2 * PetscCosReal(PETSC_PI * (PetscReal)i / (PetscReal)(n + 1));
    for (PetscInt j = 1; j <= n + 1; j++) {
      const PetscReal exact = along_x - 2 * PetscCosReal(PETSC_PI * (PetscReal)j / (PetscReal)(n + 2));
      least = PetscMin(least, PetscAbsReal(value - exact));
    }
  }
  return least;
}

/* hipmat's counters at the solver's first and latest report, so that the set-up is left out. */
typedef struct {
  PetscErrorCode (*get_counter)(const char[], PetscInt64 *);
  PetscInt64 bytes[2], multiplies[2];
  PetscInt reports;
  PetscScalar estimate;
} Progress;

static PetscErrorCode Record(Progress *progress, PetscScalar estimate)
{
  const int latest = progress->reports++ > 0;
  PetscInt64 up, down, vectors, blocks;
  PetscFunctionBeginUser;
  progress->estimate = estimate;
  if (!progress->get_counter) PetscFunctionReturn(0);

  PetscCall(progress->get_counter("bytes to device", &up));
  PetscCall(progress->get_counter("bytes to host", &down));
  PetscCall(progress->get_counter("device MatMult calls", &vectors));
  PetscCall(progress->get_counter("device products", &blocks));
  progress->bytes[latest] = up + down;
  progress->multiplies[latest] = vectors + blocks;
  PetscFunctionReturn(0);
}

// NOLINTBEGIN(readability-non-const-parameter): SLEPc gives the signatures
static PetscErrorCode MonitorEPS(PETSC_UNUSED EPS eps, PETSC_UNUSED PetscInt iteration, PETSC_UNUSED PetscInt converged,
                                 PetscScalar *real, PETSC_UNUSED PetscScalar *imaginary, PETSC_UNUSED PetscReal *errors,
                                 PETSC_UNUSED PetscInt count, void *progress)
{
  return Record(progress, real[0]);
}

static PetscErrorCode MonitorSVD(PETSC_UNUSED SVD svd, PETSC_UNUSED PetscInt iteration, PETSC_UNUSED PetscInt converged,
                                 PetscReal *values, PETSC_UNUSED PetscReal *errors, PETSC_UNUSED PetscInt count,
                                 void *progress)
{
  return Record(progress, values[0]);
}
// NOLINTEND(readability-non-const-parameter)

typedef struct {
  PetscInt count, iterations;
  PetscReal value[WANTED], residual[WANTED];
  PetscLogDouble seconds;
} Result;

static PetscErrorCode FindEigenvalues(Mat A, Progress *progress, Result *result)
{
  PetscScalar value;
  EPS eps;
  PetscFunctionBeginUser;
  PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
  PetscCall(EPSSetOperators(eps, A, NULL));
  PetscCall(EPSSetProblemType(eps, EPS_HEP));
  PetscCall(EPSSetDimensions(eps, WANTED, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(EPSMonitorSet(eps, MonitorEPS, progress, NULL));
  PetscCall(EPSSetFromOptions(eps));

  PetscCall(PetscTimeSubtract(&result->seconds));
  PetscCall(EPSSolve(eps));
  PetscCall(PetscTimeAdd(&result->seconds));

  PetscCall(EPSGetIterationNumber(eps, &result->iterations));
  PetscCall(EPSGetConverged(eps, &result->count));
  for (PetscInt i = 0; i < PetscMin(result->count, WANTED); i++) {
    PetscCall(EPSGetEigenvalue(eps, i, &value, NULL));
    PetscCall(EPSComputeError(eps, i, EPS_ERROR_ABSOLUTE, result->residual + i));
    result->value[i] = PetscRealPart(value);
  }
  PetscCall(EPSDestroy(&eps));
  PetscFunctionReturn(0);
}

static PetscErrorCode FindSingularValues(Mat A, Progress *progress, Result *result)
{
  SVD svd;
  PetscFunctionBeginUser;
  PetscCall(SVDCreate(PETSC_COMM_WORLD, &svd));
  PetscCall(SVDSetOperators(svd, A, NULL));
  PetscCall(SVDSetDimensions(svd, WANTED, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(SVDMonitorSet(svd, MonitorSVD, progress, NULL));
  PetscCall(SVDSetFromOptions(svd));

  PetscCall(PetscTimeSubtract(&result->seconds));
  PetscCall(SVDSolve(svd));
  PetscCall(PetscTimeAdd(&result->seconds));

  PetscCall(SVDGetIterationNumber(svd, &result->iterations));
  PetscCall(SVDGetConverged(svd, &result->count));
  for (PetscInt i = 0; i < PetscMin(result->count, WANTED); i++) {
    PetscCall(SVDGetSingularTriplet(svd, i, result->value + i, NULL, NULL));
    PetscCall(SVDComputeError(svd, i, SVD_ERROR_ABSOLUTE, result->residual + i));
  }
  PetscCall(SVDDestroy(&svd));
  PetscFunctionReturn(0);
}

static PetscErrorCode Report(PetscInt n, const Progress *progress, const Result *result)
{
  const PetscInt64 multiplies = progress->multiplies[1] - progress->multiplies[0];
  PetscReal error = 0;
  PetscMPIInt ranks;
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < PetscMin(result->count, WANTED); i++)
    error = PetscMax(error, PetscMax(result->residual[i], DistanceToSpectrum(n, result->value[i])));

  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " iterations in %.3f s; the first estimate is %.12f\n",
                        result->iterations, result->seconds, (double)PetscRealPart(progress->estimate)));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " converged", result->count));
  if (result->count) PetscCall(PetscPrintf(PETSC_COMM_WORLD, ", error: %.1e", (double)error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCheck(error < 1e-5, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "The error is too large");
  if (multiplies <= 0) PetscFunctionReturn(0);

  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const double vector = (double)n * (double)(n + 1) * sizeof(PetscScalar) / ranks;
  const double crossed = (double)(progress->bytes[1] - progress->bytes[0]) / vector / (double)multiplies;
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "vectors over the bus for each multiply: %.3f\n", crossed));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscBool singular = PETSC_FALSE;
  Progress progress = {NULL};
  Result result = {0};
  PetscInt n = 100;
  Mat A;

  PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-svd", &singular, NULL));
  PetscCall(PetscDLSym(NULL, "HipmatGetCounter", (void **)&progress.get_counter));

  PetscCall(CreateLaplacian(n, &A));
  PetscCall((singular ? FindSingularValues : FindEigenvalues)(A, &progress, &result));
  PetscCall(Report(n, &progress, &result));

  PetscCall(MatDestroy(&A));
  PetscCall(SlepcFinalize());
  return 0;
}
