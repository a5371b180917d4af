/* hipgather against the same solver on the host. Only preconditioners that do not depend on the division of the rows
   can have the host's iterations; the others are compared between two settings. */
#include "systems.h"

#include <petsc/private/matimpl.h>

static const Shape symmetric = {9, 1, EVEN, 0, PETSC_FALSE}, windy = {8, 1, EVEN, 0.7, PETSC_FALSE};

static PetscErrorCode Compare(Shape shape, const char method[], const char options[])
{
  Pair pair;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(shape, &A));
  PetscCall(PairCreate(method, options, A, A, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EveryDivisionAndBlockSize(void)
{
  PetscFunctionBeginUser;
  for (int division = EVEN; division < DIVISIONS; division++) {
    PetscCall(Compare((Shape){7, 1, (Division)division, 0.5, PETSC_FALSE}, "gmres", "-pc_type jacobi"));
    PetscCall(Compare((Shape){5, 3, (Division)division, 0, PETSC_FALSE}, "cg", "-pc_type pbjacobi"));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SettingsCarryOver(void)
{
  static const char *const runs[][2] = {
      {"gmres", "-pc_type jacobi -ksp_gmres_restart 4 -ksp_rtol 1e-4"},
      {"gmres", "-pc_type jacobi -ksp_pc_side right -ksp_atol 1e-3"},
      {"fgmres", "-pc_type jacobi -pc_jacobi_type rowmax -ksp_max_it 3"},
      {"bcgs", "-pc_type none -ksp_initial_guess_nonzero -ksp_rtol 1e-4"},
      {"gmres", "-pc_type jacobi -ksp_initial_guess_nonzero -ksp_converged_use_initial_residual_norm -ksp_rtol 1e-3"},
      {"gmres", "-pc_type jacobi -ksp_knoll -ksp_rtol 1e-4"},
      {"gmres", "-pc_type none -ksp_diagonal_scale -ksp_diagonal_scale_fix -ksp_rtol 1e-4"},
      {"richardson", "-pc_type none -ksp_richardson_scale 3 -ksp_divtol 100"},
      {"richardson", "-pc_type jacobi -ksp_norm_type none -ksp_convergence_test skip -ksp_max_it 4"},
      {"preonly", "-pc_type jacobi"},
  };
  PetscFunctionBeginUser;
  for (int r = 0; r < LENGTH(runs); r++) PetscCall(Compare(windy, runs[r][0], runs[r][1]));
  PetscCall(Compare(symmetric, "cg", "-pc_type jacobi -ksp_norm_type natural -ksp_rtol 1e-4"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TransposeAndSeparatePreconditioningMatrix(void)
{
  Mat A, P;
  Pair pair;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(windy, &A));
  PetscCall(CreateGridMatrix((Shape){windy.side, 1, EVEN, 5, PETSC_FALSE}, &P));
  PetscCall(PairCreate("gmres", "-pc_type jacobi -ksp_max_it 6", A, P, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairSolve(&pair, KSPSolveTranspose));

  PetscCall(MatShift(A, 2));
  PetscCall(PairSolve(&pair, KSPSolve));
  for (int side = HOST; side <= GATHERED; side++) PetscCall(KSPSetOperators(pair.ksp[side], P, P));
  PetscCall(PairSolve(&pair, KSPSolve));

  for (int side = HOST; side <= GATHERED; side++) PetscCall(KSPSetReusePreconditioner(pair.ksp[side], PETSC_TRUE));
  PetscCall(MatShift(P, 9));
  PetscCall(PairSolve(&pair, KSPSolve));

  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddEntry(Mat A, PetscInt row, PetscInt column, PetscScalar value)
{
  PetscFunctionBeginUser;
  if (row >= A->rmap->rstart && row < A->rmap->rend) PetscCall(MatSetValue(A, row, column, value, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Over all ranks, since the last call. */
static PetscErrorCode ExpectMoved(PetscBool layouts, PetscBool values)
{
  static PetscInt64 before[2];
  PetscInt64 now[2] = {Counter("layout builds"), Counter("matrix value uploads")};
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, now, 2, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD));
  Expect((now[0] > before[0]) == layouts && (now[1] > before[1]) == values,
         "%d layouts were built and %d sets of values uploaded", (int)(now[0] - before[0]), (int)(now[1] - before[1]));
  memcpy(before, now, sizeof now);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OnlyChangesMove(void)
{
  const PetscInt last = windy.side * windy.side - 1;
  Mat A, B, block;
  Pair pair;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(windy, &A));
  PetscCall(PairCreate("gmres", "-pc_type none -ksp_max_it 4", A, A, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(ExpectMoved(PETSC_TRUE, PETSC_TRUE));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(ExpectMoved(PETSC_FALSE, PETSC_FALSE));

  PetscCall(AddEntry(A, last, last, 3));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(ExpectMoved(PETSC_FALSE, PETSC_TRUE));
  PetscCall(AddEntry(A, last, 3, -2));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(ExpectMoved(PETSC_TRUE, PETSC_TRUE));

  /* Changes that do not raise the state of the whole matrix. */
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &B));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  PetscCall(MatStoreValues(A));
  PetscCall(MatAXPY(A, 0.5, B, SAME_NONZERO_PATTERN));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(MatRetrieveValues(A));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(MatGetDiagonalBlock(A, &block));
  if (A->rmap->rend > last) PetscCall(MatScale(block, 3));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(ExpectMoved(PETSC_FALSE, PETSC_TRUE));

  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LentValuesAreFollowed(void)
{
  PetscInt start[] = {0, 2, 3}, column[] = {0, 1, 1}, iterations;
  PetscScalar value[] = {4, 1, 5};
  PetscMPIInt rank;
  KSP ksp;
  Vec b, x;
  Mat A;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (rank) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 2, 2, start, column, value, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(CreateSolver(PETSC_COMM_SELF, "-ksp_type hipgather -pc_type none", &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(ExpectSolves(ksp, b, x, &iterations));
  value[1] = -3;
  PetscCall(ExpectSolves(ksp, b, x, &iterations));
  column[0] = 1;
  column[1] = 0;
  PetscCall(ExpectSolves(ksp, b, x, &iterations));

  PetscCall(DestroySolver(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NullSpacesCarryOver(void)
{
  MatNullSpace space;
  Vec constant;
  Pair pair;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix((Shape){7, 1, EVEN, 0, PETSC_TRUE}, &A));
  PetscCall(PairCreate("cg", "-pc_type jacobi", A, A, &pair));
  PetscCall(MatCreateVecs(A, &constant, NULL));
  PetscCall(VecSet(constant, 1));
  PetscCall(VecNormalize(constant, NULL));
  for (PetscInt vectors = 0; vectors < 2; vectors++) {
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, vectors ? PETSC_FALSE : PETSC_TRUE, vectors, &constant, &space));
    PetscCall(MatSetNullSpace(A, space));
    PetscCall(MatSetTransposeNullSpace(A, space));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(PairSolve(&pair, KSPSolve));
  }
  PetscCall(VecDestroy(&constant));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum { RECORDED = 6 };
typedef struct {
  PetscReal norm[RECORDED], true_norm[RECORDED], history[RECORDED];
  PetscInt calls;
} Record;

static PetscErrorCode RecordNorms(KSP ksp, PetscInt iteration, PetscReal norm, void *context)
{
  Record *record = context;
  Vec residual;
  PetscFunctionBeginUser;
  record->calls++;
  record->norm[iteration] = norm;
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &residual));
  PetscCall(VecNorm(residual, NORM_2, record->true_norm + iteration));
  PetscCall(VecDestroy(&residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With a nonzero guess the default test applies the preconditioner, here from inside the solve. */
static PetscErrorCode StopWhenRecordIsFull(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                                           void *context)
{
  PetscFunctionBeginUser;
  PetscCall(KSPConvergedDefault(ksp, iteration, norm, reason, context));
  if (iteration == RECORDED - 1) *reason = KSP_CONVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool Close(PetscReal a, PetscReal b)
{
  return b > 0 && PetscAbsReal(a - b) < 1e-9 * b ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode MonitorsAndTestsRunOnAllRanks(void)
{
  Record record[2] = {{.calls = 0}};
  PetscReal largest[2], smallest[2];
  Pair pair;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(windy, &A));
  PetscCall(PairCreate("gmres", "-pc_type jacobi -ksp_initial_guess_nonzero", A, A, &pair));
  for (int side = HOST; side <= GATHERED; side++) {
    void *test;
    PetscCall(KSPConvergedDefaultCreate(&test));
    PetscCall(KSPSetConvergenceTest(pair.ksp[side], StopWhenRecordIsFull, test, KSPConvergedDefaultDestroy));
    PetscCall(KSPMonitorSet(pair.ksp[side], RecordNorms, record + side, NULL));
    PetscCall(KSPSetResidualHistory(pair.ksp[side], record[side].history, RECORDED, PETSC_TRUE));
    PetscCall(KSPSetComputeSingularValues(pair.ksp[side], PETSC_TRUE));
  }
  PetscCall(PairSolve(&pair, KSPSolve));

  Expect(record[GATHERED].calls == RECORDED, "The monitor ran %" PetscInt_FMT " times", record[GATHERED].calls);
  for (int i = 0; i < RECORDED; i++)
    Expect(Close(record[GATHERED].norm[i], record[HOST].norm[i]) &&
               Close(record[GATHERED].true_norm[i], record[HOST].true_norm[i]) &&
               Close(record[GATHERED].history[i], record[HOST].history[i]),
           "The norms of iteration %d are not the host's", i);
  for (int side = HOST; side <= GATHERED; side++)
    PetscCall(KSPComputeExtremeSingularValues(pair.ksp[side], largest + side, smallest + side));
  Expect(Close(largest[GATHERED], largest[HOST]) && Close(smallest[GATHERED], smallest[HOST]), "Other singular values");

  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TypesAndSizesMayChange(void)
{
  Pair pair;
  Mat A;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(windy, &A));
  PetscCall(PairCreate("gmres", "-pc_type jacobi -pc_jacobi_type rowmax -ksp_max_it 5", A, A, &pair));
  for (int step = 0; step < 5; step++) {
    for (int side = HOST; side <= GATHERED; side++) {
      PetscCall(KSPGetPC(pair.ksp[side], &pc));
      if (step == 1) PetscCall(PCSetType(pc, PCNONE));
      if (step == 2) PetscCall(PCSetFromOptions(pc));
    }
    if (step == 3) PetscCall(KSPSetType(pair.ksp[GATHERED], KSPGMRES));
    if (step == 4) PetscCall(KSPSetFromOptions(pair.ksp[GATHERED]));
    PetscCall(PairSolve(&pair, KSPSolve));
  }
  PetscCall(MatDestroy(&A));

  PetscCall(CreateGridMatrix(symmetric, &A));
  PetscCall(VecDestroy(&pair.b));
  PetscCall(MatCreateVecs(A, NULL, &pair.b));
  PetscCall(FillOnHost(pair.b, 3));
  for (int side = HOST; side <= GATHERED; side++) {
    PetscCall(KSPReset(pair.ksp[side]));
    PetscCall(KSPSetOperators(pair.ksp[side], A, A));
    PetscCall(VecDestroy(pair.x + side));
    PetscCall(VecDuplicate(pair.b, pair.x + side));
  }
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Until here, nothing but hipgather can have started a GPU. */
static PetscErrorCode OnlySolvingRanksUseTheDevice(void)
{
  const PetscInt64 multiplies = Counter("device MatMult calls");
  PetscInt wanted = 1;
  int users = Counter("peak device memory") > 0;
  PetscFunctionBeginUser;
  Expect(users == (multiplies > 0), "A rank used the device without multiplying there");
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-ksp_hipgather_solvers_per_node", &wanted, NULL));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &users, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  Expect(users == wanted, "%d ranks used the device", users);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeviceTypesAreTakenToo(void)
{
  Pair pair;
  Mat A, device;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(windy, &A));
  PetscCall(MatConvert(A, MATAIJHIPSPARSE, MAT_INITIAL_MATRIX, &device));
  PetscCall(PairCreate("gmres", "-pc_type jacobi -ksp_max_it 5", A, A, &pair));
  PetscCall(KSPSetOperators(pair.ksp[GATHERED], device, device));
  PetscCall(VecDestroy(pair.x + GATHERED));
  PetscCall(MatCreateVecs(device, pair.x + GATHERED, NULL));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(MatShift(A, 1));
  PetscCall(MatShift(device, 1));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool quick = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-quick", &quick, NULL));
  PetscCall(OnlyChangesMove());
  PetscCall(MonitorsAndTestsRunOnAllRanks());
  PetscCall(TypesAndSizesMayChange());
  if (!quick) {
    PetscCall(EveryDivisionAndBlockSize());
    PetscCall(SettingsCarryOver());
    PetscCall(TransposeAndSeparatePreconditioningMatrix());
    PetscCall(NullSpacesCarryOver());
  }
  PetscCall(OnlySolvingRanksUseTheDevice());
  PetscCall(DeviceTypesAreTakenToo());
  PetscCall(LentValuesAreFollowed());
  PetscCall(PetscFinalize());
  return 0;
}
