#include "systems.h"

static PetscErrorCode CountOwnPoints(Shape shape, PetscInt *own)
{
  const PetscInt points = shape.side * shape.side;
  PetscMPIInt rank, size;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  if (size > 1 && shape.division != EVEN) size--;
  else shape.division = EVEN;
  if (shape.division == FIRST_EMPTY) rank--;
  *own = rank < 0 || rank >= size ? 0 : points * (rank + 1) / size - points * rank / size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The grid is periodic, so that every rank has neighbours on both sides, and each row sums to zero before the shift. */
static PetscErrorCode AddRow(Mat A, Shape shape, PetscInt row)
{
  const PetscInt bs = shape.block_size, n = shape.side, point = row / bs, i = point % n, j = point / n;
  const PetscInt next[4] = {j * n + (i + 1) % n, j * n + (i + n - 1) % n, (j + 1) % n * n + i, (j + n - 1) % n * n + i};
  PetscFunctionBeginUser;
  for (int d = 0; d < 4; d++) {
    const PetscReal link = 1 + 0.1 * (PetscReal)((point + next[d]) % 7) + (d ? 0 : shape.wind);
    for (PetscInt c = 0; c < bs; c++) {
      const PetscReal weight = c == row % bs ? link : 0.1 * link;
      PetscCall(MatSetValue(A, row, next[d] * bs + c, -weight, ADD_VALUES));
      PetscCall(MatSetValue(A, row, point * bs + c, weight, ADD_VALUES));
    }
  }
  if (!shape.singular) PetscCall(MatSetValue(A, row, row, 0.3, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateGridMatrix(Shape shape, Mat *A)
{
  const PetscInt bs = shape.block_size;
  PetscInt own, first, end;
  PetscFunctionBeginUser;
  PetscCall(CountOwnPoints(shape, &own));
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, own * bs, own * bs, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(*A, 5 * bs, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 5 * bs, NULL, 4 * bs, NULL));
  PetscCall(MatSetOption(*A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));

  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt row = first; row < end; row++) PetscCall(AddRow(*A, shape, row));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each solver has a prefix of its own, since the solvers that a PC creates read the global options. */
static PetscErrorCode SetOptions(const char prefix[], const char options[])
{
  static const char *const inherited[] = {"-ksp_hipgather_solvers_per_node", "-ksp_hipgather_grouping"};
  char value[LENGTH(inherited)][32] = {""};
  PetscFunctionBeginUser;
  for (int i = 0; i < LENGTH(inherited); i++)
    PetscCall(PetscOptionsGetString(NULL, NULL, inherited[i], value[i], sizeof value[i], NULL));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  for (int i = 0; i < LENGTH(inherited); i++)
    if (*value[i]) PetscCall(PetscOptionsSetValue(NULL, inherited[i], value[i]));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateSolver(MPI_Comm comm, const char options[], KSP *ksp)
{
  static int solvers;
  char prefix[32];
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(prefix, sizeof prefix, "s%d_", solvers++));
  PetscCall(SetOptions(prefix, options));
  PetscCall(KSPCreate(comm, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetTolerances(*ksp, 1e-9, PETSC_DEFAULT, PETSC_DEFAULT, 500));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An old PETSc holds only 512 options. */
PetscErrorCode DestroySolver(KSP *ksp)
{
  const char *prefix;
  char *all, *rest, own[40];
  PetscFunctionBeginUser;
  PetscCall(KSPGetOptionsPrefix(*ksp, &prefix));
  PetscCall(PetscSNPrintf(own, sizeof own, "-%s", prefix));
  PetscCall(KSPDestroy(ksp));
  PetscCall(PetscOptionsGetAll(NULL, &all));
  for (char *word = strtok_r(all, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    if (!strncmp(word, own, strlen(own))) PetscCall(PetscOptionsClearValue(NULL, word));
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PairCreate(const char method[], const char options[], Mat A, Mat P, Pair *pair)
{
  static const char *const choices[2] = {"-ksp_type", "-ksp_type hipgather -ksp_hipgather_type"};
  PetscFunctionBeginUser;
  for (int side = HOST; side <= GATHERED; side++) {
    char all[512];
    PetscCall(PetscSNPrintf(all, sizeof all, "%s %s %s", choices[side], method, options));
    PetscCall(CreateSolver(PETSC_COMM_WORLD, all, pair->ksp + side));
    PetscCall(KSPSetOperators(pair->ksp[side], A, P));
    PetscCall(MatCreateVecs(A, pair->x + side, NULL));
    PetscCall(FillOnHost(pair->x[side], 5));
  }
  PetscCall(MatCreateVecs(A, NULL, &pair->b));
  PetscCall(FillOnHost(pair->b, 7));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PairDestroy(Pair *pair)
{
  PetscFunctionBeginUser;
  for (int side = HOST; side <= GATHERED; side++) {
    PetscCall(DestroySolver(pair->ksp + side));
    PetscCall(VecDestroy(pair->x + side));
  }
  PetscCall(VecDestroy(&pair->b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PairSolve(Pair *pair, PetscErrorCode (*solve)(KSP, Vec, Vec))
{
  KSPConvergedReason reason[2];
  PetscInt iterations[2];
  PetscReal size;
  PetscFunctionBeginUser;
  for (int side = HOST; side <= GATHERED; side++) {
    PetscCall(solve(pair->ksp[side], pair->b, pair->x[side]));
    PetscCall(KSPGetConvergedReason(pair->ksp[side], reason + side));
    PetscCall(KSPGetIterationNumber(pair->ksp[side], iterations + side));
  }
  Expect(reason[HOST] == reason[GATHERED] && iterations[HOST] == iterations[GATHERED],
         "%s after %" PetscInt_FMT " iterations, where the host has %s after %" PetscInt_FMT,
         KSPConvergedReasons[reason[GATHERED]], iterations[GATHERED], KSPConvergedReasons[reason[HOST]],
         iterations[HOST]);
  if (reason[HOST] == KSP_DIVERGED_PC_FAILED) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecNorm(pair->x[HOST], NORM_INFINITY, &size));
  PetscCall(ExpectSameEntries("solution", pair->x[GATHERED], pair->x[HOST], 1e-7 * size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectSolves(KSP ksp, Vec b, Vec x, PetscInt *iterations)
{
  PetscReal left, size;
  Vec residual;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &left));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCall(VecDestroy(&residual));
  Expect(left < 1e-6 * size, "The relative residual is %g", (double)(left / size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectRefusal(KSP ksp, Vec b, Vec x, const char words[])
{
  const char *text;
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = KSPSolve(ksp, b, x);
  PetscCall(PetscPopErrorHandler());
  Expect(error, "The solve went ahead instead of saying \"%s\"", words);
  PetscCall(PetscErrorMessage(error, NULL, (void *)&text));
  Expect(strstr(text, words), "\"%s\" does not say \"%s\"", text, words);
  return PETSC_SUCCESS;
}
