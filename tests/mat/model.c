/* Random sequences of operations, on ours and on aij side by side. Most steps are not followed by a comparison, which
   would refresh the device's copy and so hide what a stale one does to the next step. */
#include "edits.h"

enum { STEPS = 10 };

static PetscErrorCode Replace(Pair A, Pair B)
{
  PetscCall(DestroyPair(A));
  BOTH (side) A[side] = B[side];
  return ExpectOurType(A[DEVICE]);
}

static PetscErrorCode Convert(Pair A, uint64_t seed)
{
  const MatType by[] = {MATAIJ, MATSELLHIP, "aijhipsparse"};
  Pair B;
  PetscCall(MatConvert(A[DEVICE], by[seed % 3], MAT_INPLACE_MATRIX, &A[DEVICE]));
  if (seed / 3 % 2) return MatConvert(A[DEVICE], setting.variant->type, MAT_INPLACE_MATRIX, &A[DEVICE]);
  BOTH (side) PetscCall(MatConvert(A[side], TypeOf(side), MAT_INITIAL_MATRIX, &B[side]));
  return Replace(A, B);
}

static PetscErrorCode Duplicate(Pair A, PETSC_UNUSED uint64_t seed)
{
  Pair B;
  BOTH (side) PetscCall(MatDuplicate(A[side], MAT_COPY_VALUES, &B[side]));
  return Replace(A, B);
}

/* The table starts with the edits that keep the pattern. */
static const Edit *ValueEdit(uint64_t seed)
{
  int count = 1;
  while (edits[count].effect != NEW_PATTERN) count++;
  return &edits[seed % (uint64_t)count];
}

static PetscErrorCode Product(Pair A, uint64_t seed)
{
  PetscInt n;
  Pair P, C;
  PetscCall(MatGetSize(A[HOST], &n, NULL));
  PetscCall(CreateRandom(n, 1 + (PetscInt)(seed % 11), 2, seed, P));
  for (int again = 0; again < 2; again++) {
    if (again)
      BOTH (side) PetscCall(ValueEdit(seed / 16)->apply(A[side], seed));
    if (again) PetscCall(MatDestroy(&C[HOST]));
    BOTH (side)
      PetscCall((seed % 2 ? MatPtAP : MatMatMult)(
          A[side], P[side], again && side == DEVICE ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C[side]));
  }
  PetscCall(SameMultiply(C, MULT, ADD_OTHER));
  PetscCall(DestroyPair(C));
  return DestroyPair(P);
}

static PetscErrorCode Factor(Pair A, uint64_t seed)
{
  PetscReal norm;
  Vec b, x[2];
  PetscCall(MatNorm(A[HOST], NORM_INFINITY, &norm));
  PetscCall(UseOptions("-pc_type bjacobi -sub_pc_factor_levels %d", (int)(seed % 2)));
  PetscCall(Mark());
  BOTH (side) {
    PC pc;
    PetscCall(MatScale(A[side], 1 / (1 + norm)));
    PetscCall(MatShift(A[side], 2));
    PetscCall(MatCreateVecs(A[side], &x[side], &b));
    PetscCall(FillVec(b, seed));
    PetscCall(PCCreate(WORLD, &pc));
    PetscCall(PCSetOperators(pc, A[side], A[side]));
    PetscCall(PCSetFromOptions(pc));
    PetscCall((seed / 2 % 2 ? PCApplyTranspose : PCApply)(pc, b, x[side]));
    PetscCall(PCDestroy(&pc));
    PetscCall(VecDestroy(&b));
  }
  EXPECT_COUNT("device MatSolve calls", >, 0);
  PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&x[side]));
  return PETSC_SUCCESS;
}

static PetscErrorCode Multiply(Pair A, uint64_t seed)
{
  return SameMultiply(A, (Form)(seed % 3), (Addend)(seed / 3 % 3));
}

static PetscErrorCode Change(Pair A, uint64_t seed)
{
  const Edit *edit = &edits[seed % (uint64_t)(edit_count - 1)];
  PetscCall(PetscInfo(NULL, "model: %s\n", edit->name));
  BOTH (side) CALL_AND_SAY(edit->apply(A[side], seed / 64), "in %s", edit->name);
  return PETSC_SUCCESS;
}

static PetscErrorCode Sequence(uint64_t seed)
{
  static PetscErrorCode (*const steps[])(Pair, uint64_t) = {Change,    Change,   Change,   Change,   Change,
                                                            Change,    Multiply, Multiply, Multiply, Convert,
                                                            Duplicate, Product,  Factor};
  const PetscInt n = 1 + (PetscInt)(Hash(seed, 0, 0) % (seed % 4 ? 24 : 90));
  Pair A;
  setting.idle_rank = setting.ranks > 1 && seed % 2 ? (int)(Hash(seed, 0, 1) % (uint64_t)setting.ranks) : -1;
  PetscCall(CreateRandom(n, n, 1 + (PetscInt)(Hash(seed, 0, 2) % 6), seed, A));
  for (uint64_t step = 1; step <= STEPS; step++) {
    const uint64_t kind = Hash(seed, step, 0) % LENGTH(steps);
    PetscCall(PetscInfo(NULL, "model: step of kind %d\n", (int)kind));
    PetscCall(steps[kind](A, Hash(seed, step, 1)));
  }
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

/* The variants share the sequences between them. */
static PetscErrorCode RandomSequences(void)
{
  PetscInt count = 80, first = 0;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-sequences", &count, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seed", &first, NULL));
  const uint64_t share = setting.sell ? 0 : 1 + (uint64_t)setting.variant->format;
  for (PetscInt seed = first; seed < first + count; seed++)
    if (Hash((uint64_t)seed, 1, 2) % 6 % 4 == share)
      CALL_AND_SAY(Sequence((uint64_t)seed), "repeat with -seed %d -sequences 1", (int)seed);
  return PETSC_SUCCESS;
}

const Case model_cases[] = {CASE(RandomSequences, NO_IDLE_RANK), {0}};
