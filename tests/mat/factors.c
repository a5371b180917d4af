/* The solver type hipsparse, beside PETSc's own factors. */
#include "pairs.h"

typedef struct {
  PCType type;
  PetscInt levels;
  MatOrderingType ordering;
} Method;

static PetscErrorCode CreatePCs(Pair A, Method method, PC pc[2])
{
  BOTH (side) {
    PetscCall(PCCreate(WORLD, &pc[side]));
    PetscCall(PCSetOperators(pc[side], A[side], A[side]));
    PetscCall(PCSetType(pc[side], method.type));
    PetscCall(PCFactorSetLevels(pc[side], method.levels));
    PetscCall(PCFactorSetMatOrderingType(pc[side], method.ordering));
    PetscCall(PCSetFromOptions(pc[side]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Destroy(Pair A, PC pc[2])
{
  BOTH (side) PetscCall(PCDestroy(&pc[side]));
  return DestroyPair(A);
}

static PetscErrorCode SameSolve(Pair A, PC pc[2], PetscBool transposed, int device_solves)
{
  Vec b, x[2];
  BOTH (side) {
    PetscCall(MatCreateVecs(A[side], &x[side], &b));
    PetscCall(FillVec(b, 1));
    PetscCall(VecSet(x[side], NAN));
    if (side == DEVICE) PetscCall(MoveToDevice(b));
    PetscCall(Mark());
    PetscCall((transposed ? PCApplyTranspose : PCApply)(pc[side], b, x[side]));
    PetscCall(VecDestroy(&b));
  }
  EXPECT_COUNT("device MatSolve calls", ==, device_solves);
  if (device_solves && !transposed) EXPECT_COUNT("bytes to host", ==, 0);
  if (device_solves) PetscCall(ExpectOnDeviceAlone(x[DEVICE]));
  PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&x[side]));
  return PETSC_SUCCESS;
}

static PetscBool Symmetric(Method m) { return (PetscBool)(!strcmp(m.type, PCICC) || !strcmp(m.type, PCCHOLESKY)); }

static PetscErrorCode FactorAndRefactor(Method method)
{
  const PetscBool no_fill = (PetscBool)(method.type[0] == 'i' && !method.levels);
  MatSolverType solver;
  Pair A;
  PC pc[2];
  PetscCall(Symmetric(method) ? CreateGrid(7, 0, A) : CreateRandom(45, 45, 3, 1, A));
  PetscCall(CreatePCs(A, method, pc));
  for (uint64_t round = 0; round < 2; round++) {
    PetscCall(Mark());
    BOTH (side) PetscCall(PCSetUp(pc[side]));
    EXPECT_COUNT("device factorisations", ==, no_fill);
    if (round) EXPECT_COUNT("factor analyses", ==, 0);
    for (int k = 0; k < 3; k++) PetscCall(SameSolve(A, pc, (PetscBool)(k == 1), 1));
    PetscCall(Revalue(A, round));
  }
  PetscCall(PCFactorGetMatSolverType(pc[DEVICE], &solver));
  EXPECT_TEXT(solver, "hipsparse");
  BOTH (side) {
    PetscCall(MatSetValue(A[side], 2, 40, -0.125, ADD_VALUES));
    PetscCall(MatSetValue(A[side], 40, 2, -0.125, ADD_VALUES));
    PetscCall(Assemble(A[side]));
    PetscCall(PCSetUp(pc[side]));
  }
  PetscCall(SameSolve(A, pc, PETSC_FALSE, 1));
  return Destroy(A, pc);
}

static PetscErrorCode EveryFactorAndOrdering(void)
{
  const Method kinds[] = {{PCILU, 0, NULL}, {PCICC, 0, NULL}, {PCILU, 2, NULL},
                          {PCICC, 1, NULL}, {PCLU, 0, NULL},  {PCCHOLESKY, 0, NULL}};
  const MatOrderingType orderings[] = {MATORDERINGNATURAL, MATORDERINGRCM, MATORDERINGND};
  for (int k = 0; k < LENGTH(kinds); k++)
    for (int o = 0; o < LENGTH(orderings); o++)
      CALL_AND_SAY(FactorAndRefactor((Method){kinds[k].type, kinds[k].levels, orderings[o]}), "in %s(%d) with %s",
                   kinds[k].type, (int)kinds[k].levels, orderings[o]);
  return PETSC_SUCCESS;
}

/* Row 9 has only its diagonal, which is zero or negative. */
static PetscErrorCode BadPivot(PCType type, const char shift[], PetscReal pivot)
{
  const PetscInt row = 9;
  PCFailedReason reason[2];
  MatFactorError error[2];
  Pair A, F;
  PC pc[2];
  PetscCall(UseOptions("-pc_factor_shift_type %s", shift));
  PetscCall(CreateGrid(5, 0, A));
  PetscCall(CreatePCs(A, (Method){type, 0, MATORDERINGNATURAL}, pc));
  BOTH (side) {
    PetscCall(MatZeroRowsColumns(A[side], 1, &row, pivot, NULL, NULL));
    PetscCall(PCSetUp(pc[side]));
    PetscCall(PCGetFailedReason(pc[side], &reason[side]));
    PetscCall(PCFactorGetMatrix(pc[side], &F[side]));
    PetscCall(MatFactorGetError(F[side], &error[side]));
  }
  EXPECT(reason[HOST] == reason[DEVICE] && error[HOST] == error[DEVICE]);
  if (pivot == 0 && !strcmp(shift, "none")) {
    PetscReal value[2];
    PetscInt where[2];
    EXPECT(reason[DEVICE] == PC_FACTOR_NUMERIC_ZEROPIVOT);
    BOTH (side) PetscCall(MatFactorGetErrorZeroPivot(F[side], &value[side], &where[side]));
    EXPECT(where[HOST] == where[DEVICE] && value[HOST] == value[DEVICE]);
  } else if (!reason[HOST]) PetscCall(SameSolve(A, pc, PETSC_FALSE, 1));
  BOTH (side) {
    PetscCall(MatShift(A[side], 3));
    PetscCall(MatFactorClearError(F[side]));
    PetscCall(PCSetFailedReason(pc[side], PC_NOERROR));
    PetscCall(PCSetUp(pc[side]));
  }
  PetscCall(SameSolve(A, pc, PETSC_FALSE, 1));
  return Destroy(A, pc);
}

static PetscErrorCode BadPivotsAsPetscTreatsThem(void)
{
  const PCType types[] = {PCILU, PCICC, PCLU, PCCHOLESKY};
  const char *const shifts[] = {"none", "nonzero", "positive_definite", "inblocks"};
  for (int t = 0; t < LENGTH(types); t++)
    for (int s = 0; s < LENGTH(shifts); s++)
      for (int pivot = -1; pivot <= 0; pivot++)
        CALL_AND_SAY(BadPivot(types[t], shifts[s], (PetscReal)pivot), "in %s, shift %s, pivot %d", types[t], shifts[s],
                     pivot);
  return PETSC_SUCCESS;
}

static PetscErrorCode ZeroPivotRaisesOnRequest(void)
{
  Pair A;
  PC pc[2];
  PetscCall(CreateGrid(3, 0, A));
  PetscCall(MatZeroEntries(A[DEVICE]));
  PetscCall(CreatePCs(A, (Method){PCILU, 0, MATORDERINGNATURAL}, pc));
  PetscCall(PCSetErrorIfFailure(pc[DEVICE], PETSC_TRUE));
  EXPECT_ERROR(PCSetUp(pc[DEVICE]), "Zero pivot", "row 0");
  return Destroy(A, pc);
}

static PetscErrorCode SolveOnTheHostOnRequest(void)
{
  for (int by_option = 0; by_option < 2; by_option++) {
    Pair A;
    PC pc[2];
    PetscCall(CreateGrid(5, 0.25, A));
    if (by_option) PetscCall(UseOptions("-mat_hipsparse_use_cpu_solve"));
    PetscCall(by_option ? MatSetFromOptions(A[DEVICE]) : MatHIPSPARSESetUseCPUSolve(A[DEVICE], PETSC_TRUE));
    PetscCall(CreatePCs(A, (Method){PCILU, 0, MATORDERINGNATURAL}, pc));
    BOTH (side) PetscCall(PCSetUp(pc[side]));
    PetscCall(SameSolve(A, pc, PETSC_FALSE, 0));
    PetscCall(SameSolve(A, pc, PETSC_TRUE, 0));
    PetscCall(Destroy(A, pc));
  }
  return PETSC_SUCCESS;
}

/* After a factorisation on the device, the operations that only PETSc's own factors have must work too. */
static PetscErrorCode OtherSolvesOfAFactor(void)
{
  for (int symmetric = 0; symmetric < 2; symmetric++) {
    Pair A, X;
    Vec b, x[2], y[2];
    Mat F, B;
    PC pc[2];
    PetscCall(CreateGrid(4, symmetric ? 0 : 0.25, A));
    PetscCall(CreatePCs(A, (Method){symmetric ? PCICC : PCILU, 0, MATORDERINGNATURAL}, pc));
    PetscCall(MatConvert(A[HOST], MATDENSE, MAT_INITIAL_MATRIX, &B));
    BOTH (side) {
      PetscCall(PCSetUp(pc[side]));
      PetscCall(PCFactorGetMatrix(pc[side], &F));
      PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X[side]));
      PetscCall(MatMatSolve(F, B, X[side]));
      PetscCall(MatCreateVecs(A[side], &x[side], &b));
      PetscCall(VecDuplicate(b, &y[side]));
      PetscCall(FillVec(b, 1));
      PetscCall(FillVec(x[side], 2));
      PetscCall(MatSolveAdd(F, b, x[side], x[side]));
      PetscCall(symmetric ? MatForwardSolve(F, b, y[side]) : MatSolveTransposeAdd(F, b, x[side], y[side]));
      PetscCall(VecDestroy(&b));
    }
    PetscCall(SameEntries(X));
    PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));
    PetscCall(SameVec(y[HOST], y[DEVICE], TOLERANCE));
    PetscCall(SameSolve(A, pc, PETSC_FALSE, 1));
    BOTH (side) PetscCall(VecDestroy(&x[side]));
    BOTH (side) PetscCall(VecDestroy(&y[side]));
    PetscCall(MatDestroy(&B));
    PetscCall(DestroyPair(X));
    PetscCall(Destroy(A, pc));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode TinyAndFullMatrices(void)
{
  /* The rows of a full matrix form inodes, for which PETSc has factorisations of their own. */
  const PetscInt sizes[] = {0, 1, 70, 0, 1, 70};
  for (int s = 0; s < LENGTH(sizes); s++) {
    Pair A;
    PC pc[2];
    PetscCall(CreateRandom(sizes[s], sizes[s], sizes[s], 1, A));
    PetscCall(CreatePCs(A, (Method){s < 3 ? PCILU : PCLU, 0, MATORDERINGNATURAL}, pc));
    BOTH (side) PetscCall(PCSetUp(pc[side]));
    PetscCall(SameSolve(A, pc, PETSC_FALSE, sizes[s] > 0));
    PetscCall(Destroy(A, pc));
  }
  return PETSC_SUCCESS;
}

/* These leave PETSc's own factor in the matrix, which must then be of use as a matrix again. */
static PetscErrorCode FactorsInPlace(void)
{
  Pair A;
  PC pc[2];
  PetscCall(UseOptions("-pc_factor_in_place"));
  for (int complete = 0; complete < 2; complete++) {
    PetscCall(CreateGrid(4, 0.25, A));
    PetscCall(SameMatrix(A));
    PetscCall(CreatePCs(A, (Method){complete ? PCLU : PCILU, 0, MATORDERINGNATURAL}, pc));
    BOTH (side) PetscCall(PCSetUp(pc[side]));
    PetscCall(SameSolve(A, pc, PETSC_FALSE, 0));
    BOTH (side) PetscCall(MatSetUnfactored(A[side]));
    if (!complete) PetscCall(SameMatrix(A));
    PetscCall(Destroy(A, pc));
  }
  return PETSC_SUCCESS;
}

enum { SERIAL = TYPES_ONLY | ONE_RANK };
const Case factor_cases[] = {CASE(EveryFactorAndOrdering, SERIAL),   CASE(BadPivotsAsPetscTreatsThem, SERIAL),
                             CASE(ZeroPivotRaisesOnRequest, SERIAL), CASE(SolveOnTheHostOnRequest, SERIAL),
                             CASE(OtherSolvesOfAFactor, ONE_RANK),   CASE(FactorsInPlace, SERIAL),
                             CASE(TinyAndFullMatrices, SERIAL),      {0}};
