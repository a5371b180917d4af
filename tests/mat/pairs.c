#include "pairs.h"

uint64_t Hash(uint64_t a, uint64_t b, uint64_t c)
{
  uint64_t h = (a + 1) * 0x9e3779b97f4a7c15U + b * 0xc2b2ae3d27d4eb4fU + c * 0x165667b19e3779f9U;
  for (int round = 0; round < 3; round++) h = (h ^ h >> 31) * 0xd6e8feb86659fd93U;
  return h >> 16;
}

PetscScalar Value(uint64_t seed, PetscInt i, PetscInt j)
{
  const uint64_t h = Hash(seed, (uint64_t)i, (uint64_t)j);
  const PetscReal real = (PetscReal)(h % 9973 + 997) / 10970 * (h >> 20 & 1 ? 1 : -1);
#if defined(PETSC_USE_COMPLEX)
  return PetscCMPLX(real, (PetscReal)((h >> 24) % 997) / 997);
#else
  return real;
#endif
}

PetscInt LocalSize(PetscInt global)
{
  const int idle = setting.idle_rank, owners = setting.ranks - (idle >= 0);
  const int place = setting.rank - (idle >= 0 && setting.rank > idle);
  return setting.rank == idle ? 0 : global / owners + (place < global % owners);
}

MatType TypeOf(int side) { return side == HOST ? MATAIJ : setting.variant->type; }

PetscErrorCode CreateEmpty(PetscInt M, PetscInt N, Pair A)
{
  BOTH (side) {
    PetscCall(MatCreate(WORLD, &A[side]));
    PetscCall(MatSetSizes(A[side], LocalSize(M), LocalSize(N), M, N));
    PetscCall(MatSetType(A[side], TypeOf(side)));
  }
  if (!setting.sell) PetscCall(MatHIPSPARSESetFormat(A[DEVICE], MAT_HIPSPARSE_ALL, setting.variant->format));
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateWithRoom(PetscInt M, PetscInt N, PetscInt room, Pair A)
{
  PetscCall(CreateEmpty(M, N, A));
  BOTH (side) {
    const PetscInt own = LocalSize(N);
    PetscCall(MatSeqAIJSetPreallocation(A[side], PetscMin(room, N), NULL));
    PetscCall(MatMPIAIJSetPreallocation(A[side], PetscMin(room, own), NULL, PetscMin(room, N - own), NULL));
    PetscCall(MatSetOption(A[side], MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode Assemble(Mat A)
{
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode InsertEntries(Mat from, Mat to)
{
  PetscInt first, end, count;
  const PetscInt *columns;
  const PetscScalar *values;
  PetscCall(MatGetOwnershipRange(from, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(from, i, &count, &columns, &values));
    PetscCall(MatSetValues(to, 1, &i, count, columns, values, INSERT_VALUES));
    PetscCall(MatRestoreRow(from, i, &count, &columns, &values));
  }
  return Assemble(to);
}

PetscErrorCode CreateRandom(PetscInt M, PetscInt N, PetscInt per_row, uint64_t seed, Pair A)
{
  PetscInt first, end;
  PetscCall(CreateWithRoom(M, N, 2 * per_row + 2, A));
  BOTH (side) {
    PetscCall(MatGetOwnershipRange(A[side], &first, &end));
    for (PetscInt i = first; i < end; i++) {
      PetscReal sum = 1;
      for (PetscInt j = 0; j < N; j++) {
        if ((PetscInt)(Hash(~seed, (uint64_t)i, (uint64_t)j) % (uint64_t)N) >= per_row) continue;
        PetscCall(MatSetValue(A[side], i, j, Value(seed, i, j), INSERT_VALUES));
        sum += 3;
      }
      if (M == N && per_row) PetscCall(MatSetValue(A[side], i, i, sum + Value(seed, i, i) / 2, INSERT_VALUES));
    }
    PetscCall(Assemble(A[side]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode CreateGrid(PetscInt n, PetscScalar drift, Pair A)
{
  PetscInt first, end;
  PetscCall(CreateWithRoom(n * n, n * n, 5, A));
  BOTH (side) {
    PetscCall(MatGetOwnershipRange(A[side], &first, &end));
    for (PetscInt i = first; i < end; i++) {
      const PetscInt columns[] = {i - n, i % n ? i - 1 : -1, i, (i + 1) % n ? i + 1 : -1, i + n < n * n ? i + n : -1};
      const PetscScalar values[] = {-1, -1 - drift, 4 + (PetscReal)(i % 7) / 32, -1 + drift, -1};
      PetscCall(MatSetValues(A[side], 1, &i, 5, columns, values, INSERT_VALUES));
    }
    PetscCall(Assemble(A[side]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode Revalue(Pair A, uint64_t seed)
{
  PetscInt first, end, count;
  const PetscInt *columns;
  const PetscScalar *values;
  Mat old;
  PetscCall(MatDuplicate(A[HOST], MAT_COPY_VALUES, &old));
  PetscCall(MatGetOwnershipRange(old, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(old, i, &count, &columns, &values));
    for (PetscInt k = 0; k < count; k++) {
      const PetscReal change = PetscAbsReal(PetscRealPart(Value(seed, i + columns[k], i * columns[k]))) / 8;
      const PetscScalar value = values[k] * (i == columns[k] ? 1 + change : 1 - change);
      BOTH (side) PetscCall(MatSetValue(A[side], i, columns[k], value, INSERT_VALUES));
    }
    PetscCall(MatRestoreRow(old, i, &count, &columns, &values));
  }
  BOTH (side) PetscCall(Assemble(A[side]));
  return MatDestroy(&old);
}

PetscErrorCode DestroyPair(Pair A)
{
  BOTH (side) PetscCall(MatDestroy(&A[side]));
  return PETSC_SUCCESS;
}

PetscErrorCode FillVec(Vec v, uint64_t seed)
{
  PetscInt first, end;
  PetscScalar *array;
  PetscCall(VecGetOwnershipRange(v, &first, &end));
  PetscCall(VecGetArrayWrite(v, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = Value(seed, i, -1);
  return VecRestoreArrayWrite(v, &array);
}

PetscErrorCode MoveToDevice(Vec v)
{
  PetscScalar *array;
  PetscCall(VecHIPGetArray(v, &array));
  return VecHIPRestoreArray(v, &array);
}

/* What is not finite must be so in the same way. C leaves open which parts of a complex product are NaN. */
static PetscBool Near(PetscScalar expected, PetscScalar actual, PetscReal error)
{
  const PetscReal e = PetscRealPart(expected), a = PetscRealPart(actual);
  if (!PetscIsInfOrNanScalar(expected)) return (PetscBool)(PetscAbsScalar(expected - actual) <= error);
  if (PetscDefined(USE_COMPLEX)) return PetscIsInfOrNanScalar(actual);
  return (PetscBool)(e == a || (isnan(e) && isnan(a)));
}

static PetscErrorCode SameValues(PetscInt n, const PetscScalar *expected, const PetscScalar *actual, PetscReal scale,
                                 PetscReal tolerance)
{
  for (PetscInt i = 0; i < n; i++)
    if (!PetscIsInfOrNanScalar(expected[i])) scale = PetscMax(scale, PetscAbsScalar(expected[i]));
  for (PetscInt i = 0; i < n; i++)
    CHECK(Near(expected[i], actual[i], tolerance * scale), "local entry %d is %.16g%+gi, aij gives %.16g%+gi", (int)i,
          (double)PetscRealPart(actual[i]), (double)PetscImaginaryPart(actual[i]), (double)PetscRealPart(expected[i]),
          (double)PetscImaginaryPart(expected[i]));
  return PETSC_SUCCESS;
}

PetscErrorCode SameVec(Vec expected, Vec actual, PetscReal tolerance)
{
  const PetscScalar *e, *a;
  PetscInt n, actual_n;
  PetscReal scale;
  PetscCall(VecGetLocalSize(expected, &n));
  PetscCall(VecGetLocalSize(actual, &actual_n));
  EXPECT(n == actual_n);
  PetscCall(VecGetArrayRead(expected, &e));
  PetscCall(VecGetArrayRead(actual, &a));
  scale = 0;
  for (PetscInt i = 0; i < n; i++)
    if (!PetscIsInfOrNanScalar(e[i])) scale = PetscMax(scale, PetscAbsScalar(e[i]));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &scale, 1, MPIU_REAL, MPI_MAX, PetscObjectComm((PetscObject)expected)));
  PetscCall(SameValues(n, e, a, scale, tolerance));
  PetscCall(VecRestoreArrayRead(expected, &e));
  return VecRestoreArrayRead(actual, &a);
}

PetscErrorCode ExpectOurType(Mat A)
{
  MatType type;
  PetscCall(MatGetType(A, &type));
  CHECK(strstr(type, setting.variant->type), "the type is %s, expected %s", type, setting.variant->type);
  return PETSC_SUCCESS;
}

PetscErrorCode SameEntries(Pair A)
{
  PetscInt first[2], end[2], count[2];
  const PetscInt *columns[2];
  const PetscScalar *values[2];
  BOTH (side) PetscCall(MatGetOwnershipRange(A[side], &first[side], &end[side]));
  EXPECT(first[HOST] == first[DEVICE] && end[HOST] == end[DEVICE]);
  for (PetscInt i = first[HOST]; i < end[HOST]; i++) {
    BOTH (side) PetscCall(MatGetRow(A[side], i, &count[side], &columns[side], &values[side]));
    CHECK(count[HOST] == count[DEVICE], "row %d has %d entries, aij has %d", (int)i, (int)count[DEVICE],
          (int)count[HOST]);
    for (PetscInt k = 0; k < count[HOST]; k++) EXPECT(columns[HOST][k] == columns[DEVICE][k]);
    PetscCall(SameValues(count[HOST], values[HOST], values[DEVICE], 1, TOLERANCE));
    BOTH (side) PetscCall(MatRestoreRow(A[side], i, &count[side], &columns[side], &values[side]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ExpectOnDeviceAlone(Vec v)
{
  const PetscScalar *array;
  PetscInt64 before, after;
  PetscInt n;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(HipmatGetCounter("bytes to host", &before));
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscCall(HipmatGetCounter("bytes to host", &after));
  CHECK(!IsCounted("bytes") || after - before == n * (PetscInt64)sizeof *array,
        "reading %d entries moved %lld bytes, so the host had them", (int)n, (long long)(after - before));
  return PETSC_SUCCESS;
}

PetscErrorCode GetBlocks(Mat A, Mat block[2], const PetscInt **ghost_columns)
{
  block[0] = A;
  block[1] = NULL;
  return setting.ranks > 1 ? MatMPIAIJGetSeqAIJ(A, &block[0], &block[1], ghost_columns) : PETSC_SUCCESS;
}

PetscErrorCode SamePreconditioner(Pair A, PetscBool transposed)
{
  Vec b, x[2];
  BOTH (side) {
    PC pc;
    PetscCall(MatCreateVecs(A[side], &x[side], &b));
    PetscCall(FillVec(b, 1));
    PetscCall(PCCreate(WORLD, &pc));
    PetscCall(PCSetOperators(pc, A[side], A[side]));
    PetscCall(PCSetFromOptions(pc));
    PetscCall((transposed ? PCApplyTranspose : PCApply)(pc, b, x[side]));
    PetscCall(PCDestroy(&pc));
    PetscCall(VecDestroy(&b));
  }
  PetscCall(SameVec(x[HOST], x[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&x[side]));
  return PETSC_SUCCESS;
}

PetscErrorCode SameMultiply(Pair A, Form form, Addend addend)
{
  static PetscErrorCode (*const plain[])(Mat, Vec, Vec) = {MatMult, MatMultTranspose, MatMultHermitianTranspose};
  static PetscErrorCode (*const adding[])(Mat, Vec, Vec, Vec) = {MatMultAdd, MatMultTransposeAdd,
                                                                 MatMultHermitianTransposeAdd};
  Vec x, y, z[2];
  BOTH (side) {
    PetscCall(form == MULT ? MatCreateVecs(A[side], &x, &y) : MatCreateVecs(A[side], &y, &x));
    PetscCall(VecDuplicate(y, &z[side]));
    PetscCall(FillVec(x, 1));
    PetscCall(FillVec(y, 2));
    PetscCall(addend == ADD_IN_PLACE ? FillVec(z[side], 2) : VecSet(z[side], NAN));
    if (side == DEVICE) {
      PetscCall(MoveToDevice(x));
      PetscCall(MoveToDevice(y));
      PetscCall(MoveToDevice(z[side]));
    }
    PetscCall(Mark());
    if (addend == NO_ADDEND) PetscCall(plain[form](A[side], x, z[side]));
    else PetscCall(adding[form](A[side], x, addend == ADD_OTHER ? y : z[side], z[side]));
    if (side == HOST) PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
  }
  EXPECT_COUNT(form == MULT ? "device MatMult calls" : "device MatMultTranspose calls", >, 0);
  if (!setting.visible) EXPECT_COUNT("host fallbacks", ==, 0);
  PetscCall(Freeze());
  PetscCall(ExpectOnDeviceAlone(x));
  PetscCall(ExpectOnDeviceAlone(z[DEVICE]));
  PetscCall(VecDestroy(&x));
  PetscCall(SameVec(z[HOST], z[DEVICE], TOLERANCE));
  BOTH (side) PetscCall(VecDestroy(&z[side]));
  return PETSC_SUCCESS;
}

PetscErrorCode SameMatrix(Pair A)
{
  PetscCall(SameEntries(A));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  return SameMultiply(A, MULT_TRANSPOSE, NO_ADDEND);
}

PetscErrorCode CountEntries(Mat A, PetscInt64 *entries, PetscInt64 *halo)
{
  MatInfo info;
  PetscInt ghosts = 0;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  if (entries) *entries = (PetscInt64)info.nz_used;
  if (setting.ranks > 1) PetscCall(MatGetGhosts(A, &ghosts, NULL));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &ghosts, 1, MPIU_INT, MPI_SUM, WORLD));
  if (halo) *halo = ghosts;
  return PETSC_SUCCESS;
}
