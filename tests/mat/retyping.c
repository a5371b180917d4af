/* A change of type keeps what a matrix has. */
#include "pairs.h"

static PetscErrorCode Reconvert(MatType from, MatType to, PetscBool grown)
{
  Mat source, target;
  Pair A, decorated;
  PetscCall(CreateRandom(12, 12, 3, 1, A));
  PetscCall(MatConvert(A[HOST], to, MAT_INITIAL_MATRIX, &target));
  PetscCall(Decorate(target, PETSC_FALSE));
  if (grown) PetscCall(MatSetValue(A[HOST], 0, 11, 7, INSERT_VALUES));
  PetscCall(Assemble(A[HOST]));
  PetscCall(MatScale(A[HOST], 2));
  PetscCall(MatConvert(A[HOST], from, MAT_INITIAL_MATRIX, &source));
  PetscCall(Decorate(A[HOST], PETSC_FALSE));

  PetscCall(MatConvert(source, to, MAT_REUSE_MATRIX, &target));
  decorated[HOST] = A[HOST];
  decorated[DEVICE] = target;
  PetscCall(DeclareProperties(target, PETSC_FALSE)); /* which of them a conversion carries is up to PETSc */
  PetscCall(SameFlags(decorated));
  PetscCall(strcmp(to, MATAIJ) ? SameMultiply(decorated, MULT, NO_ADDEND) : SameEntries(decorated));
  PetscCall(MatDestroy(&source));
  PetscCall(MatDestroy(&target));
  return DestroyPair(A);
}

static PetscErrorCode AReusedTargetKeepsItsNullSpaces(void)
{
  const MatType ours = TypeOf(DEVICE), other = setting.sell ? OUR_AIJ : MATSELLHIP;
  const MatType sources[] = {MATAIJ, MATBAIJ, other};
  for (int grown = 0; grown < 2; grown++) {
    for (int s = 0; s < LENGTH(sources); s++)
      CALL_AND_SAY(Reconvert(sources[s], ours, (PetscBool)grown), "from %s", sources[s]);
    PetscCall(Reconvert(ours, MATAIJ, (PetscBool)grown));
  }
  return Reconvert(ours, ours, PETSC_FALSE);
}

static PetscErrorCode SettingAijKeepsAnAssembledMatrix(void)
{
  PetscBool plain, equal;
  Pair A;
  PetscCall(CreateRandom(13, 13, 3, 1, A));
  PetscCall(SameMatrix(A));
  BOTH (side) PetscCall(Decorate(A[side], PETSC_FALSE));
  BOTH (side) PetscCall(MatSetType(A[side], MATAIJ));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A[DEVICE], &plain, MATSEQAIJ, MATMPIAIJ, ""));
  PetscCall(Mark());
  PetscCall(MatMultEqual(A[HOST], A[DEVICE], 2, &equal));
  EXPECT(plain && equal && BytesMoved() == 0);
  PetscCall(SameFlags(A));

  PetscCall(MatSetType(A[DEVICE], MATSELLHIP));
  PetscCall(MatSetType(A[DEVICE], OUR_AIJ));
  PetscCall(SameMatrix(A));
  PetscCall(SameFlags(A));
  PetscCall(MatSetType(A[DEVICE], MATSELLHIP));
  PetscCall(SameMatrix(A));
  PetscCall(SameFlags(A));

  /* The program's own conversion to PETSc's SELL is not taken for a detour of MatSetType(). */
  if (setting.ranks == 1) PetscCall(MatConvert(A[DEVICE], MATSELL, MAT_INPLACE_MATRIX, &A[DEVICE]));
  PetscCall(PetscObjectTypeCompare((PetscObject)A[DEVICE], MATSEQSELL, &plain));
  EXPECT(plain == (setting.ranks == 1));
  return DestroyPair(A);
}

/* With no preallocation, newer versions collect the entries in a hash table. */
static PetscErrorCode EntriesBeforeTheTypeOption(void)
{
  const PetscInt n = 11;
  for (int back = 0; back < 2; back++) {
    Pair A;
    BOTH (side) {
      PetscCall(UseOptions("-mat_type %s", TypeOf(side)));
      PetscCall(MatCreate(WORLD, &A[side]));
      PetscCall(MatSetSizes(A[side], LocalSize(n), LocalSize(n), n, n));
      PetscCall(MatSetType(A[side], MATAIJ));
      PetscCall(MatSetUp(A[side]));
      PetscCall(MatSetValue(A[side], n - 1, setting.rank, 5, ADD_VALUES));
      PetscCall(MatSetFromOptions(A[side]));
      PetscCall(MatSetValue(A[side], 1, 2, 3, ADD_VALUES));
      if (back) PetscCall(MatSetType(A[side], MATAIJ));
      if (back) PetscCall(MatSetFromOptions(A[side]));
      PetscCall(MatSetValue(A[side], n - 1, 0, 1, ADD_VALUES));
      PetscCall(Assemble(A[side]));
    }
    PetscCall(ExpectOurType(A[DEVICE]));
    PetscCall(SameMatrix(A));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode UnderASubclass(const char subclass[])
{
  PetscBool equal;
  Mat block[2];
  Pair A, under, C;
  PetscCall(UseOptions("%s", ""));
  PetscCall(CreateGrid(5, 0.25, A));
  PetscCall(UseOptions("-mat_seqaij_type %s -pc_type asm -sub_pc_factor_levels 1", subclass));
  PetscCall(CreateGrid(5, 0.25, under));
  PetscCall(MatDestroy(&A[DEVICE]));
  A[DEVICE] = under[DEVICE];
  PetscCall(SameMatrix(A));
  PetscCall(SamePreconditioner(A, PETSC_FALSE));
  BOTH (side) PetscCall(MatMatMult(A[side], A[side], MAT_INITIAL_MATRIX, 2, &C[side]));
  PetscCall(SameEntries(C));
  PetscCall(DestroyPair(C));

  PetscCall(MatDestroy(&A[DEVICE]));
  A[DEVICE] = under[HOST];
  PetscCall(MatConvert(A[DEVICE], TypeOf(DEVICE), MAT_INPLACE_MATRIX, &A[DEVICE]));
  PetscCall(SameMatrix(A));

  PetscCall(UseOptions("%s", ""));
  PetscCall(GetBlocks(A[DEVICE], block, NULL));
  PetscCall(MatSeqAIJSetType(block[0], subclass));
  BOTH (side) PetscCall(MatShift(A[side], 1));
  BOTH (side) PetscCall(Assemble(A[side]));
  PetscCall(MatMultEqual(A[HOST], A[DEVICE], 1, &equal));
  EXPECT(equal);
  return DestroyPair(A);
}

static PetscErrorCode OtherSubclassesOfAij(void)
{
  const char *const subclasses[] = {MATSEQAIJPERM, MATSEQAIJSELL, MATSEQAIJCRL};
  for (int s = 0; s < LENGTH(subclasses); s++) CALL_AND_SAY(UnderASubclass(subclasses[s]), "with %s", subclasses[s]);
  return PETSC_SUCCESS;
}

static PetscErrorCode Square(PETSC_UNUSED void *context, Vec x, Vec y) { return VecPointwiseMult(y, x, x); }

static PetscErrorCode MatrixFreeStaysAShell(void)
{
  const PetscInt n = 7;
  Vec base, x, y[2];
  BOTH (side) {
    PetscBool shell;
    Mat J;
    if (side == DEVICE) PetscCall(UseOptions("-mat_type %s", TypeOf(side)));
    PetscCall(MatCreateMFFD(WORLD, LocalSize(n), LocalSize(n), n, n, &J));
    PetscCall(MatIsShell(J, &shell));
    EXPECT(shell);
    PetscCall(MatCreateVecs(J, &base, y + side));
    PetscCall(VecDuplicate(base, &x));
    PetscCall(FillVec(base, 1));
    PetscCall(FillVec(x, 2));
    PetscCall(MatMFFDSetFunction(J, Square, NULL));
    PetscCall(MatMFFDSetBase(J, base, NULL));
    PetscCall(MatDiagonalScale(J, x, NULL));
    PetscCall(MatShift(J, 2));

    for (int again = 0; again < 2; again++) PetscCall(MatSetFromOptions(J));
    PetscCall(MatIsShell(J, &shell));
    EXPECT(shell);
    PetscCall(MatMult(J, x, y[side]));
    PetscCall(MatDestroy(&J));
    PetscCall(VecDestroy(&base));
    PetscCall(VecDestroy(&x));
  }
  PetscCall(SameVec(y[HOST], y[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(y + side));
  return PETSC_SUCCESS;
}

/* TAO's lcl gives such a matrix to MatSetFromOptions(), with no prefix. */
static PetscErrorCode QuasiNewtonKeepsItsType(void)
{
  const PetscInt n = 7;
  Vec x, gradient, step[2];
  BOTH (side) {
    Mat B;
    if (side == DEVICE) PetscCall(UseOptions("-mat_type %s", TypeOf(side)));
    PetscCall(MatCreate(WORLD, &B));
    PetscCall(MatSetType(B, MATLMVMBFGS));
    PetscCall(MatSetFromOptions(B));
    PetscCall(MatSetSizes(B, LocalSize(n), LocalSize(n), n, n));
    PetscCall(VecCreateMPI(WORLD, LocalSize(n), n, &x));
    PetscCall(VecDuplicate(x, &gradient));
    PetscCall(VecDuplicate(x, step + side));
    PetscCall(MatLMVMAllocate(B, x, x));
    for (uint64_t k = 0; k < 3; k++) {
      PetscCall(FillVec(x, k));
      PetscCall(VecAXPBY(gradient, 3, 0, x));
      PetscCall(MatLMVMUpdate(B, x, gradient));
    }
    PetscCall(MatSolve(B, gradient, step[side]));
    PetscCall(MatDestroy(&B));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&gradient));
  }
  PetscCall(SameVec(step[HOST], step[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(step + side));
  return PETSC_SUCCESS;
}

const Case retyping_cases[] = {CASE(AReusedTargetKeepsItsNullSpaces, TYPES_ONLY | NO_IDLE_RANK),
                               CASE(SettingAijKeepsAnAssembledMatrix, TYPES_ONLY | NO_IDLE_RANK),
                               CASE(EntriesBeforeTheTypeOption, TYPES_ONLY),
                               CASE(OtherSubclassesOfAij, TYPES_ONLY | NO_IDLE_RANK),
                               CASE(MatrixFreeStaysAShell, TYPES_ONLY | NO_IDLE_RANK),
                               CASE(QuasiNewtonKeepsItsType, TYPES_ONLY | NO_IDLE_RANK),
                               {0}};
