/* Random sequences of operations, on ours and on aij side by side. Most steps are not followed by a comparison, which
   would refresh the device's copy and so hide what a stale one does to the next step. */
#include "edits.h"
#include "lent.h"

enum { STEPS = 10 };

static PetscErrorCode Replace(Pair A, Pair B)
{
  PetscCall(DestroyPair(A));
  BOTH (side) A[side] = B[side];
  return ExpectOurType(A[DEVICE]);
}

static PetscErrorCode Convert(Pair A, uint64_t seed)
{
  const MatType by[] = {MATAIJ, MATSELLHIP, OUR_AIJ};
  Pair B;
  if (seed % 3 == 0 && seed / 6 % 2) PetscCall(MatSetType(A[DEVICE], MATAIJ));
  else PetscCall(MatConvert(A[DEVICE], by[seed % 3], MAT_INPLACE_MATRIX, &A[DEVICE]));
  /* MatConvert() itself sets some flags from others, unless the type is spelt as the matrix has it. */
  BOTH (side) PetscCall(DeclareProperties(A[side], PETSC_FALSE));
  if (seed / 3 % 2) return MatConvert(A[DEVICE], setting.variant->type, MAT_INPLACE_MATRIX, &A[DEVICE]);
  BOTH (side) PetscCall(MatConvert(A[side], TypeOf(side), MAT_INITIAL_MATRIX, &B[side]));
  BOTH (side) PetscCall(DeclareProperties(B[side], PETSC_FALSE));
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

/* The table starts with the edits that are made on the device too. They need no sorted rows. */
static const Edit *DeviceEdit(uint64_t seed)
{
  int count = 1;
  while (edits[count].effect == ON_DEVICE) count++;
  return &edits[seed % (uint64_t)count];
}

static PetscErrorCode Product(Pair A, uint64_t seed)
{
  const Edit *edit = (setting.visible ? DeviceEdit : ValueEdit)(seed / 16);
  PetscInt n;
  Pair P, C;
  PetscCall(MatGetSize(A[HOST], &n, NULL));
  PetscCall(CreateRandom(n, 1 + (PetscInt)(seed % 11), 2, seed, P));
  for (int again = 0; again < 2; again++) {
    if (again)
      BOTH (side) PetscCall(edit->apply(A[side], seed));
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
  PetscCall(MatNorm(A[HOST], NORM_INFINITY, &norm));
  BOTH (side) PetscCall(MatScale(A[side], 1 / (1 + norm)));
  BOTH (side) PetscCall(MatShift(A[side], 2));
  PetscCall(UseOptions("-pc_type bjacobi -sub_pc_factor_levels %d", (int)(seed % 2)));
  PetscCall(Mark());
  PetscCall(SamePreconditioner(A, (PetscBool)(seed / 2 % 2)));
  EXPECT_COUNT("device MatSolve calls", >, 0);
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

  /* Transposed in place, AIJ keeps its ops for inodes though it may have none left, and an ordering then crashes. */
  if (!strcmp(edit->name, "TransposeInPlace")) {
    BOTH (side) PetscCall(MatSetOption(A[side], MAT_USE_INODES, PETSC_FALSE));
    BOTH (side) PetscCall(Assemble(A[side]));
  }
  BOTH (side) CALL_AND_SAY(edit->apply(A[side], seed / 64), "in %s", edit->name);
  return PETSC_SUCCESS;
}

static PetscErrorCode Declare(Pair A, PETSC_UNUSED uint64_t seed)
{
  BOTH (side) PetscCall(Decorate(A[side], PETSC_FALSE));
  return PETSC_SUCCESS;
}

/* Steps between which the program writes to the values through `values`, and tells nobody. */
static PetscErrorCode UseWhileWriting(Pair A, PetscScalar *values[2], uint64_t seed)
{
  setting.visible = PETSC_TRUE;
  for (uint64_t step = 0; step < 4; step++) {
    const uint64_t pick = Hash(seed, step, 2);
    if (pick % 2) PetscCall(Overwrite(A, values, pick));
    if (pick / 2 % 5 == 0) PetscCall(Product(A, pick / 16));
    else if (pick / 2 % 5 == 1) PetscCall(Factor(A, pick / 16));
    else if (pick / 2 % 5 == 2)
      BOTH (side) PetscCall(DeviceEdit(pick / 16)->apply(A[side], pick));
    else PetscCall(Multiply(A, pick / 16));
  }
  setting.visible = PETSC_FALSE;
  return PETSC_SUCCESS;
}

static PetscErrorCode Hold(Pair A, uint64_t seed)
{
  PetscScalar *values[2];
  PetscCall(HoldValues(A[DEVICE], values));
  PetscCall(UseWhileWriting(A, values, seed));
  return RestoreValues(A[DEVICE], values);
}

static PetscErrorCode Lend(Pair A, uint64_t seed)
{
  Lent arrays;
  Pair B;
  PetscCall(MatDuplicate(A[HOST], MAT_COPY_VALUES, &B[HOST]));
  PetscCall(CreateOnLentArrays(B[HOST], seed % 2 ? REVERSED : SORTED, &arrays, &B[DEVICE]));
  PetscCall(UseWhileWriting(B, arrays.value, seed));
  PetscCall(DestroyPair(B));
  return FreeLent(&arrays);
}

/* An assembly forgets the structural symmetry if the nonzero state has moved, which it also does with no new pattern:
   in MatSetType(), and in a parallel duplicate's first assembly that allows new entries. The two may do that at
   different steps. So ours may always forget, and may know more than aij if the step added or dropped no entry. */
static PetscErrorCode ShareKnownStructure(Pair A, const MatInfo *before)
{
  PetscBool known[2], value[2];
  MatInfo after;
  PetscCall(MatGetInfo(A[HOST], MAT_GLOBAL_SUM, &after));
  BOTH (side) PetscCall(MatIsStructurallySymmetricKnown(A[side], known + side, value + side));
  if (!known[HOST] && after.nz_used != before->nz_used) return PETSC_SUCCESS;

  BOTH (side)
    if (!known[side] && known[!side]) PetscCall(MatSetOption(A[side], MAT_STRUCTURALLY_SYMMETRIC, value[!side]));
  return PETSC_SUCCESS;
}

static PetscErrorCode Sequence(uint64_t seed)
{
  static PetscErrorCode (*const steps[])(Pair, uint64_t) = {Change,   Change,   Change,   Change,  Change,    Change,
                                                            Multiply, Multiply, Multiply, Convert, Duplicate, Product,
                                                            Factor,   Declare,  Declare,  Hold,    Lend};
  const PetscInt n = 1 + (PetscInt)(Hash(seed, 0, 0) % (seed % 4 ? 24 : 90));
  Pair A;
  setting.idle_rank = setting.ranks > 1 && seed % 2 ? (int)(Hash(seed, 0, 1) % (uint64_t)setting.ranks) : -1;
  PetscCall(CreateRandom(n, n, 1 + (PetscInt)(Hash(seed, 0, 2) % 6), seed, A));
  for (uint64_t step = 1; step <= STEPS; step++) {
    const uint64_t kind = Hash(seed, step, 0) % LENGTH(steps);
    MatInfo before;
    PetscCall(MatGetInfo(A[HOST], MAT_GLOBAL_SUM, &before));
    PetscCall(PetscInfo(NULL, "model: step of kind %d\n", (int)kind));
    PetscCall(steps[kind](A, Hash(seed, step, 1)));
    PetscCall(ShareKnownStructure(A, &before));
    CALL_AND_SAY(SameFlags(A), "after a step of kind %d", (int)kind);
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
