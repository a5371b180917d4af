/* A replaced operation leaves the same flags and attached objects as AIJ's, and works in the same corners. */
#include "edits.h"

#include "backend.h"

static const char *const properties[] = {"symmetry", "Hermitian symmetry", "structural symmetry", "definiteness"};

PetscErrorCode SameFlags(Pair A)
{
  PetscErrorCode (*const is_known[])(Mat, PetscBool *, PetscBool *) = {MatIsSymmetricKnown, MatIsHermitianKnown,
                                                                       MatIsStructurallySymmetricKnown, MatIsSPDKnown};
  PetscErrorCode (*const get_space[])(Mat, MatNullSpace *) = {MatGetNullSpace, MatGetTransposeNullSpace,
                                                              MatGetNearNullSpace};
  PetscObject attached[2];
  PetscInt sizes[2][2], fewest_rows;

  /* Where a rank has no rows, AIJ's MatShift() takes the unchanged pattern for a new one. */
  PetscCall(MatGetLocalSize(A[HOST], &fewest_rows, NULL));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fewest_rows, 1, MPIU_INT, MPI_MIN, WORLD));

  for (int p = 0; p < LENGTH(is_known); p++) {
    if (!fewest_rows && is_known[p] == MatIsStructurallySymmetricKnown) continue;
    PetscBool known[2], value[2] = {PETSC_FALSE, PETSC_FALSE};
    BOTH (side) PetscCall(is_known[p](A[side], known + side, value + side));
    CHECK(known[HOST] == known[DEVICE] && value[HOST] == value[DEVICE], "the %s is known %d as %d, for aij %d as %d",
          properties[p], known[DEVICE], value[DEVICE], known[HOST], value[HOST]);
  }
  for (int s = 0; s < LENGTH(get_space); s++) {
    MatNullSpace space[2];
    BOTH (side) PetscCall(get_space[s](A[side], space + side));
    CHECK(!space[HOST] == !space[DEVICE], "only %s has null space %d", space[HOST] ? "aij" : "ours", s);
  }

  BOTH (side) PetscCall(PetscObjectQuery((PetscObject)A[side], "attached", attached + side));
  EXPECT(!attached[HOST] == !attached[DEVICE]);
  BOTH (side) PetscCall(MatGetBlockSizes(A[side], sizes[side], sizes[side] + 1));
  EXPECT(!memcmp(sizes[HOST], sizes[DEVICE], sizeof sizes[HOST]));
  return PETSC_SUCCESS;
}

PetscErrorCode DeclareProperties(Mat A, PetscBool truth)
{
  const MatOption options[] = {MAT_SPD, MAT_SYMMETRIC, MAT_HERMITIAN, MAT_STRUCTURALLY_SYMMETRIC};
  for (int o = 0; o < LENGTH(options); o++) PetscCall(MatSetOption(A, options[o], truth));
  return PETSC_SUCCESS;
}

static MatNullSpace decoration;

PetscErrorCode Decorate(Mat A, PetscBool truth)
{
  if (!decoration) PetscCall(MatNullSpaceCreate(WORLD, PETSC_TRUE, 0, NULL, &decoration));
  PetscCall(DeclareProperties(A, truth));
  PetscCall(MatSetNullSpace(A, decoration));
  PetscCall(MatSetTransposeNullSpace(A, decoration));
  PetscCall(MatSetNearNullSpace(A, decoration));
  return PetscObjectCompose((PetscObject)A, "attached", (PetscObject)decoration);
}

/* PETSc loses references to the null spaces of an AIJ matrix that it rebuilds. */
PetscErrorCode DestroyDecoration(void)
{
  PetscInt references = 0;
  if (decoration) PetscCall(PetscObjectGetReference((PetscObject)decoration, &references));
  while (references-- > 1) PetscCall(PetscObjectDereference((PetscObject)decoration));
  return MatNullSpaceDestroy(&decoration);
}

static PetscErrorCode AfterEveryEdit(void)
{
  for (const Edit *edit = edits; edit < edits + edit_count; edit++) {
    Pair A;
    PetscCall(CreateGrid(4, 0, A));
    PetscCall(SameMultiply(A, MULT, NO_ADDEND));
    BOTH (side) PetscCall(Decorate(A[side], PETSC_TRUE));
    BOTH (side) PetscCall(edit->apply(A[side], 1));
    CALL_AND_SAY(SameFlags(A), "after %s", edit->name);
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateProduct(Pair A, Pair B, MatProductType type, Pair C)
{
  BOTH (side) {
    PetscCall(MatProductCreate(A[side], B[side], type == MATPRODUCT_ABC ? B[side] : NULL, &C[side]));
    PetscCall(MatProductSetType(C[side], type));
    PetscCall(MatProductSetFromOptions(C[side]));
    PetscCall(MatProductSymbolic(C[side]));
    PetscCall(MatProductNumeric(C[side]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode AfterAReusedProduct(void)
{
  PetscBool known, symmetric;
  Pair A, C;
  PetscCall(CreateGrid(4, 0, A));
  PetscCall(CreateProduct(A, A, MATPRODUCT_AB, C));
  PetscCall(SameFlags(C));
  BOTH (side) PetscCall(Decorate(C[side], PETSC_TRUE));
  BOTH (side) PetscCall(MatProductNumeric(C[side]));
  PetscCall(SameFlags(C));
  PetscCall(MatIsSymmetricKnown(C[DEVICE], &known, &symmetric));
  EXPECT(!known);
  PetscCall(DestroyPair(C));
  return DestroyPair(A);
}

/* The rows lose their entries, first in an operand and then in the result. The reference is formed anew. */
static PetscErrorCode ReuseAfterZeroRows(MatProductType type)
{
  const PetscInt rows[] = {1, 7};
  MatNullSpace space;
  Pair A, B, C, fresh;
  PetscCall(CreateRandom(14, 14, 3, 1, A));
  PetscCall(CreateRandom(14, 14, 3, 2, B));
  PetscCall(CreateProduct(A, B, type, C));
  PetscCall(Decorate(C[DEVICE], PETSC_FALSE));

  for (int round = 0; round < 4; round++) {
    if (round < 2)
      BOTH (side) PetscCall(MatZeroRows((round ? B : A)[side], 2, rows, 1, NULL, NULL));
    if (round == 2) PetscCall(Revalue(A, 3));
    if (round == 3) PetscCall(MatZeroRows(C[DEVICE], 2, rows, 0, NULL, NULL));
    PetscCall(Mark());
    PetscCall(MatProductNumeric(C[DEVICE]));
    EXPECT_COUNT("device products", >=, setting.ranks);
    if (round == 2) EXPECT_COUNT("device symbolic products", ==, 0);

    PetscCall(CreateProduct(A, B, type, fresh));
    PetscCall(SameMultiply((Pair){fresh[HOST], C[DEVICE]}, MULT, NO_ADDEND));
    PetscCall(DestroyPair(fresh));
  }
  PetscCall(MatGetNullSpace(C[DEVICE], &space));
  EXPECT(space);
  PetscCall(DestroyPair(C));
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

static PetscErrorCode ProductsAfterZeroRows(void)
{
  for (MatProductType type = MATPRODUCT_AB; type <= MATPRODUCT_ABC; type++)
    CALL_AND_SAY(ReuseAfterZeroRows(type), "in %s", MatProductTypes[type]);
  return PETSC_SUCCESS;
}

static PetscErrorCode FactorAfterZeroRows(void)
{
  const PetscInt rows[] = {3, 8};
  MatFactorInfo info;
  IS order[2];
  Vec b, x[2];
  Pair A, F;
  PetscCall(CreateGrid(4, 0.25, A));
  PetscCall(MatFactorInfoInitialize(&info));
  info.fill = 1;
  BOTH (side) {
    PetscCall(MatGetOrdering(A[side], MATORDERINGRCM, order, order + 1));
    PetscCall(MatGetFactor(A[side], side == HOST ? MATSOLVERPETSC : "hipsparse", MAT_FACTOR_ILU, &F[side]));
    PetscCall(MatILUFactorSymbolic(F[side], A[side], order[0], order[1], &info));
    PetscCall(MatZeroRows(A[side], 2, rows, 2, NULL, NULL));
    PetscCall(Mark());
    PetscCall(MatLUFactorNumeric(F[side], A[side], &info));

    PetscCall(MatCreateVecs(A[side], x + side, &b));
    PetscCall(FillVec(b, 1));
    PetscCall(MatSolve(F[side], b, x[side]));
    PetscCall(VecDestroy(&b));
    for (int i = 0; i < 2; i++) PetscCall(ISDestroy(order + i));
  }
  EXPECT_COUNT("device factorisations", ==, 1);
  PetscCall(ExpectOnDeviceAlone(x[DEVICE]));
  PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));

  PetscCall(MatSetValue(A[DEVICE], 0, 15, 1, INSERT_VALUES));
  PetscCall(Assemble(A[DEVICE]));
  EXPECT_ERROR(MatLUFactorNumeric(F[DEVICE], A[DEVICE], &info), "since the symbolic", "new entries");
  BOTH (side) PetscCall(VecDestroy(x + side));
  PetscCall(DestroyPair(F));
  return DestroyPair(A);
}

/* The zero pivot is in a row with other entries, where shifting the block and the whole matrix differ. */
static PetscErrorCode IluKeepsItsShiftType(void)
{
  const char *const solvers[] = {"", "-sub_pc_factor_mat_solver_type petsc"};
  PetscInt first;
  Pair A;
  PetscCall(CreateGrid(6, 0.25, A));
  PetscCall(MatGetOwnershipRange(A[HOST], &first, NULL));
  BOTH (side) PetscCall(MatSetValue(A[side], first, first, 0, INSERT_VALUES));
  BOTH (side) PetscCall(Assemble(A[side]));
  for (int s = 0; s < LENGTH(solvers); s++) {
    PetscCall(UseOptions("-pc_type bjacobi -sub_pc_factor_shift_type nonzero -sub_pc_factor_shift_amount 0.5 %s",
                         solvers[s]));
    PetscCall(Mark());
    PetscCall(SamePreconditioner(A, PETSC_FALSE));
    EXPECT_COUNT("device MatSolve calls", ==, s ? 0 : setting.ranks);
  }
  return DestroyPair(A);
}

static PetscErrorCode ToDevice(const PetscInt host[], size_t bytes, PetscInt **device)
{
  void *stream;
  PetscCall(HipmatGetStream(&stream));
  EXPECT(hipMalloc((void **)device, bytes) == hipSuccess);
  EXPECT(hipMemcpy(*device, host, bytes, hipMemcpyHostToDevice) == hipSuccess);
  return PETSC_SUCCESS;
}

/* With a symmetry that was declared beforehand, and by global and by local numbers. */
static PetscErrorCode CooIndicesOnTheDevice(void)
{
  const PetscScalar values[] = {1, 2, 3, 4, 5};
  const PetscInt backwards[] = {5, 4, 3, 2, 1, 0};
  for (int local = 0; local < 2; local++) {
    PetscInt rows[] = {0, 5, -1, 5, 2}, columns[] = {setting.rank, 1, 2, 1, 4}, *device[2];
    ISLocalToGlobalMapping mapping;
    Pair A;
    PetscCall(CreateEmpty(6, 6, A));
    PetscCall(ToDevice(rows, sizeof rows, device));
    PetscCall(ToDevice(columns, sizeof columns, device + 1));
    PetscCall(ISLocalToGlobalMappingCreate(WORLD, 1, 6, backwards, PETSC_COPY_VALUES, &mapping));
    BOTH (side) {
      PetscCall(MatSetLocalToGlobalMapping(A[side], mapping, mapping));
      PetscCall(MatSetOption(A[side], MAT_SPD, PETSC_FALSE));
      PetscCall((local ? MatSetPreallocationCOOLocal : MatSetPreallocationCOO)(
          A[side], LENGTH(rows), side == HOST ? rows : device[0], side == HOST ? columns : device[1]));
      PetscCall(MatSetValuesCOO(A[side], values, INSERT_VALUES));
    }
    PetscCall(SameMatrix(A));
    PetscCall(SameFlags(A));
    for (int i = 0; i < 2; i++) EXPECT(hipFree(device[i]) == hipSuccess);
    PetscCall(ISLocalToGlobalMappingDestroy(&mapping));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

const Case flag_cases[] = {CASE(AfterEveryEdit, SELL_ONLY | NO_IDLE_RANK),
                           CASE(AfterAReusedProduct, SELL_ONLY | NO_IDLE_RANK),
                           CASE(ProductsAfterZeroRows, SELL_ONLY | NO_IDLE_RANK),
                           CASE(FactorAfterZeroRows, TYPES_ONLY | ONE_RANK),
                           CASE(IluKeepsItsShiftType, TYPES_ONLY | NO_IDLE_RANK),
                           CASE(CooIndicesOnTheDevice, TYPES_ONLY | NO_IDLE_RANK),
                           {0}};
