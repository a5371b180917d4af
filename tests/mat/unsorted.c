/* Rows in any order, and with repeated columns, as SciPy leaves them. The host's matrix is the sorted one. */
#include "lent.h"

static PetscErrorCode CreateUnsorted(PetscInt M, PetscInt N, PetscInt per_row, Order order, Pair A)
{
  PetscCall(CreateRandom(M, N, per_row, (uint64_t)N, A));
  PetscCall(MatDestroy(&A[DEVICE]));
  return CreateInOrder(A[HOST], order, &A[DEVICE]);
}

static PetscErrorCode SameAction(Pair A)
{
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  return SameMultiply(A, MULT_TRANSPOSE, ADD_OTHER);
}

static PetscErrorCode MultipliesAndChanges(void)
{
  for (Order order = REVERSED; order <= REPEATED; order++) {
    Pair A;
    PetscCall(CreateUnsorted(70, 70, 6, order, A));
    PetscCall(SameAction(A));
    BOTH (side) PetscCall(MatShift(A[side], 3));
    PetscCall(SameAction(A));
    BOTH (side) PetscCall(MatScale(A[side], 0.5));
    PetscCall(SameAction(A));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode SumsOfSubsets(void)
{
  Pair X, Y;
  PetscCall(CreateUnsorted(30, 30, 5, REVERSED, Y));
  PetscCall(CreateRandom(30, 30, 5, 30, X));
  BOTH (side) PetscCall(MatAXPY(Y[side], 2, X[side], SUBSET_NONZERO_PATTERN));
  PetscCall(SameAction(Y));
  BOTH (side) PetscCall(MatAXPY(X[side], 2, Y[side], SUBSET_NONZERO_PATTERN));
  PetscCall(SameMatrix(X));
  PetscCall(DestroyPair(X));
  return DestroyPair(Y);
}

static PetscErrorCode Product(MatProductType type, Order order)
{
  Pair A, B, C;
  PetscCall(CreateUnsorted(23, 23, 4, order, A));
  PetscCall(CreateUnsorted(23, 23, 7, order, B));
  PetscCall(Mark());
  BOTH (side) {
    PetscCall(MatProductCreate(A[side], B[side], type == MATPRODUCT_ABC ? A[side] : NULL, &C[side]));
    PetscCall(MatProductSetType(C[side], type));
    PetscCall(MatProductSetFromOptions(C[side]));
    PetscCall(MatProductSymbolic(C[side]));
    PetscCall(MatProductNumeric(C[side]));
  }
  EXPECT_COUNT("device products", >=, setting.ranks);
  PetscCall(SameAction(C));
  PetscCall(DestroyPair(C));
  PetscCall(DestroyPair(B));
  return DestroyPair(A);
}

static PetscErrorCode EveryProduct(void)
{
  for (Order order = REVERSED; order <= REPEATED; order++)
    for (MatProductType type = MATPRODUCT_AB; type <= MATPRODUCT_ABC; type++)
      CALL_AND_SAY(Product(type, order), "in %s, order %d", MatProductTypes[type], (int)order);
  return PETSC_SUCCESS;
}

static PetscErrorCode EveryFactor(void)
{
  const char *const methods[] = {"ilu", "icc", "ilu -sub_pc_factor_levels 1", "lu"};
  for (Order order = REVERSED; order <= REPEATED; order++) {
    Pair A;
    PetscCall(CreateGrid(6, 0, A));
    PetscCall(MatDestroy(&A[DEVICE]));
    PetscCall(CreateInOrder(A[HOST], order, &A[DEVICE]));
    for (int m = 0; m < LENGTH(methods); m++) {
      PetscCall(UseOptions("-pc_type bjacobi -sub_pc_type %s", methods[m]));
      PetscCall(Mark());
      CALL_AND_SAY(SamePreconditioner(A, PETSC_FALSE), "in %s, order %d", methods[m], (int)order);
      EXPECT_COUNT("device MatSolve calls", ==, setting.ranks);
    }
    PetscCall(UseOptions("-pc_type jacobi"));
    if (order == REVERSED) PetscCall(SameAction(A));
    if (order == REVERSED) PetscCall(SamePreconditioner(A, PETSC_FALSE));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CooAfterUnsortedRows(void)
{
  const PetscScalar values[] = {1, 2, 3, 4};
  Pair A;
  PetscCall(CreateUnsorted(9, 9, 3, REVERSED, A));
  PetscCall(SameAction(A));
  BOTH (side) {
    PetscInt rows[] = {8, 0, 0, 8}, columns[] = {7, 8, setting.rank, 1};
    PetscCall(MatSetPreallocationCOO(A[side], LENGTH(rows), rows, columns));
    PetscCall(MatSetValuesCOO(A[side], values, INSERT_VALUES));
  }
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

const Case unsorted_cases[] = {CASE(MultipliesAndChanges, NO_IDLE_RANK),
                               CASE(SumsOfSubsets, SELL_ONLY | NO_IDLE_RANK),
                               CASE(EveryProduct, SELL_ONLY | NO_IDLE_RANK),
                               CASE(EveryFactor, SELL_ONLY | NO_IDLE_RANK),
                               CASE(CooAfterUnsortedRows, SELL_ONLY | NO_IDLE_RANK),
                               {0}};
