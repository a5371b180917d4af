/* COO assembly, and the device arrays that users' kernels see. */
#include "pairs.h"

#include "backend.h"

#define DEVICE_CALL(call) EXPECT((call) == hipSuccess)

enum { ROWS = 23, COLUMNS = 19, TRIPLETS = 90 };

/* Any rank names any row, so there are remote and repeated entries; one index in eight is negative. */
static PetscErrorCode SetPattern(Pair A, PetscInt count, uint64_t seed)
{
  PetscInt i[TRIPLETS], j[TRIPLETS];
  BOTH (side) {
    for (PetscInt k = 0; k < count; k++) {
      const uint64_t h = Hash(seed, (uint64_t)setting.rank, (uint64_t)k % 70);
      i[k] = h % 16 == 0 ? -1 : (PetscInt)(h / 16 % ROWS);
      j[k] = h % 16 == 1 ? -1 : (PetscInt)(h / 1024 % COLUMNS);
    }
    PetscCall(MatSetPreallocationCOO(A[side], count, i, j));
  }
  return ExpectOurType(A[DEVICE]);
}

static PetscErrorCode SetTriplets(Pair A, PetscInt count, uint64_t seed, InsertMode mode, PetscBool from_device)
{
  const PetscScalar *host, *device;
  Vec values;
  PetscCall(VecCreateSeqHIP(PETSC_COMM_SELF, count, &values));
  PetscCall(FillVec(values, seed + (uint64_t)setting.rank));
  PetscCall(VecHIPGetArrayRead(values, &device));
  PetscCall(VecGetArrayRead(values, &host));
  PetscCall(Mark());
  BOTH (side) PetscCall(MatSetValuesCOO(A[side], side == DEVICE && from_device ? device : host, mode));
  if (from_device) EXPECT_COUNT("device COO assemblies", >, 0);
  PetscCall(VecRestoreArrayRead(values, &host));
  PetscCall(VecHIPRestoreArrayRead(values, &device));
  return VecDestroy(&values);
}

static PetscErrorCode CooAsTheFirstOperation(void)
{
  for (int from_device = 0; from_device < 2; from_device++) {
    Pair A, B;
    PetscCall(CreateEmpty(ROWS, COLUMNS, A));
    PetscCall(SetPattern(A, TRIPLETS, 1));
    PetscCall(SetTriplets(A, TRIPLETS, 2, from_device ? ADD_VALUES : INSERT_VALUES, (PetscBool)from_device));
    BOTH (side) PetscCall(MatDuplicate(A[side], MAT_COPY_VALUES, &B[side]));
    PetscCall(SameMatrix(B));
    PetscCall(SetTriplets((Pair){A[HOST], B[DEVICE]}, TRIPLETS, 3, ADD_VALUES, PETSC_TRUE));
    PetscCall(SameMatrix((Pair){A[HOST], B[DEVICE]}));
    PetscCall(SetTriplets((Pair){A[HOST], B[DEVICE]}, TRIPLETS, 2, INSERT_VALUES, PETSC_TRUE));
    PetscCall(SameMatrix(A));
    PetscCall(DestroyPair(A));
    PetscCall(DestroyPair(B));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CooRefillsWithoutARebuild(void)
{
  Pair A;
  PetscCall(CreateEmpty(ROWS, COLUMNS, A));
  for (uint64_t pattern = 1; pattern <= 2; pattern++) {
    /* In the second pattern the last of several ranks contributes nothing. */
    const PetscInt count = pattern == 2 && setting.rank && setting.rank == setting.ranks - 1 ? 0 : TRIPLETS;
    PetscCall(SetPattern(A, count, pattern));
    BOTH (side) PetscCall(Assemble(A[side]));
    PetscCall(SameMatrix(A));
    for (int step = 0; step < 6; step++) {
      if (step == 3) PetscCall(Revalue(A, 5));
      PetscCall(SetTriplets(A, count, (uint64_t)step, step % 2 ? ADD_VALUES : INSERT_VALUES, (PetscBool)(step >= 2)));
      PetscCall(SameMultiply(A, MULT, NO_ADDEND));
      EXPECT_COUNT("layout builds", ==, 0);
      if (step >= 2) EXPECT_COUNT("matrix value uploads", ==, 0);
      PetscCall(SameMatrix(A));
    }
  }
  return DestroyPair(A);
}

static PetscErrorCode CooNeedsItsPreallocation(void)
{
  const PetscScalar value = 1;
  Pair A;
  PetscCall(CreateRandom(4, 4, 1, 1, A));
  EXPECT_ERROR(MatSetValuesCOO(A[DEVICE], &value, INSERT_VALUES), "MatSetPreallocationCOO", "");
  return DestroyPair(A);
}

static PetscErrorCode CheckIndices(Mat B, PetscBool compressed)
{
  int start[ROWS + 1], column[ROWS * COLUMNS];
  const int *device_start, *device_column;
  const PetscInt *i, *j;
  PetscInt rows, listed = 0;
  PetscBool done;
  PetscCall(MatGetRowIJ(B, 0, PETSC_FALSE, PETSC_FALSE, &rows, &i, &j, &done));
  PetscCall(MatSeqAIJHIPSPARSEGetIJ(B, compressed, &device_start, &device_column));
  if (rows && i[rows]) {
    for (PetscInt r = 0; r < rows; r++) listed += !compressed || i[r + 1] > i[r];
    DEVICE_CALL(hipMemcpy(start, device_start, (size_t)(listed + 1) * sizeof(int), hipMemcpyDeviceToHost));
    DEVICE_CALL(hipMemcpy(column, device_column, (size_t)i[rows] * sizeof(int), hipMemcpyDeviceToHost));
    for (PetscInt r = 0, k = 0; r <= rows; r++)
      if (!compressed || r == rows || i[r + 1] > i[r]) EXPECT(start[k++] == i[r]);
    for (PetscInt k = 0; k < i[rows]; k++) EXPECT(column[k] == j[k]);
  }
  PetscCall(MatSeqAIJHIPSPARSERestoreIJ(B, compressed, &device_start, &device_column));
  return MatRestoreRowIJ(B, 0, PETSC_FALSE, PETSC_FALSE, &rows, &i, &j, &done);
}

static PetscErrorCode EditOnTheDevice(Pair B, PetscBool write_only)
{
  PetscScalar copy[ROWS * COLUMNS] = {0}, *host, *device;
  const PetscScalar *view;
  MatInfo info;
  PetscCall(MatGetInfo(B[HOST], MAT_LOCAL, &info));
  const size_t entries = (size_t)info.nz_used, bytes = entries * sizeof(PetscScalar);
  PetscCall(MatSeqAIJGetArray(B[HOST], &host));
  if (!write_only) {
    PetscCall(MatSeqAIJHIPSPARSEGetArrayRead(B[DEVICE], &view));
    if (bytes) DEVICE_CALL(hipMemcpy(copy, view, bytes, hipMemcpyDeviceToHost));
    for (size_t k = 0; k < entries; k++) EXPECT(copy[k] == host[k]);
    PetscCall(MatSeqAIJHIPSPARSERestoreArrayRead(B[DEVICE], &view));
  }
  PetscCall((write_only ? MatSeqAIJHIPSPARSEGetArrayWrite : MatSeqAIJHIPSPARSEGetArray)(B[DEVICE], &device));
  const size_t written = write_only ? entries : entries / 2;
  for (size_t k = 0; k < written; k++) host[k] = Value(7 + write_only, (PetscInt)k, 0);
  if (written) DEVICE_CALL(hipMemcpy(device, host, written * sizeof(PetscScalar), hipMemcpyHostToDevice));
  PetscCall((write_only ? MatSeqAIJHIPSPARSERestoreArrayWrite : MatSeqAIJHIPSPARSERestoreArray)(B[DEVICE], &device));
  return MatSeqAIJRestoreArray(B[HOST], &host);
}

static PetscErrorCode KernelsReachEachBlock(void)
{
  Pair A, blocks[2] = {{NULL}};
  PetscCall(CreateRandom(ROWS, COLUMNS, 2, 1, A));
  BOTH (side) blocks[0][side] = A[side];
  if (setting.ranks > 1)
    BOTH (side) PetscCall(MatMPIAIJGetSeqAIJ(A[side], &blocks[0][side], &blocks[1][side], NULL));
  for (int round = 0; round < 3; round++) {
    for (int b = 0; b < (setting.ranks > 1 ? 2 : 1); b++) {
      PetscCall(CheckIndices(blocks[b][DEVICE], PETSC_FALSE));
      PetscCall(EditOnTheDevice(blocks[b], (PetscBool)(round == 1)));
    }
    PetscCall(SameMultiply(A, MULT, NO_ADDEND));
    EXPECT_COUNT("matrix value uploads", ==, 0);
    PetscCall(SameMatrix(A));
    PetscCall(Revalue(A, 3));
  }
  return DestroyPair(A);
}

static PetscErrorCode DeviceArraysNeedOurType(void)
{
  PetscScalar *values;
  Pair A;
  PetscCall(CreateRandom(4, 4, 1, 1, A));
  EXPECT_ERROR(MatSeqAIJHIPSPARSEGetArray(A[setting.ranks > 1 ? DEVICE : HOST], &values), "aij", "");
  return DestroyPair(A);
}

static PetscErrorCode VectorTakesOverADeviceArray(void)
{
  Vec v[2];
  Pair A;
  PetscCall(CreateGrid(5, 0, A));
  BOTH (side) PetscCall(MatCreateVecs(A[side], &v[side], NULL));
  PetscCall(FillVec(v[DEVICE], 9));
  for (uint64_t seed = 1; seed <= 2; seed++) {
    const PetscScalar *host, *seen;
    void *device;
    PetscInt n;
    PetscCall(FillVec(v[HOST], seed));
    PetscCall(VecGetLocalSize(v[HOST], &n));
    PetscCall(VecGetArrayRead(v[HOST], &host));
    DEVICE_CALL(hipMalloc(&device, (size_t)n * sizeof *host));
    DEVICE_CALL(hipMemcpy(device, host, (size_t)n * sizeof *host, hipMemcpyHostToDevice));
    if (seed == 1 && IsCounted("Vec")) EXPECT_ERROR(VecHIPReplaceArray(v[DEVICE], host), "device memory", "");
    PetscCall(VecRestoreArrayRead(v[HOST], &host));
    PetscCall(VecHIPReplaceArray(v[DEVICE], device));
    BOTH (side) PetscCall(VecScale(v[side], 2));
    PetscCall(VecHIPGetArrayRead(v[DEVICE], &seen));
    EXPECT(seen == device);
    PetscCall(VecHIPRestoreArrayRead(v[DEVICE], &seen));
    PetscCall(SameVec(v[HOST], v[DEVICE], 0));
  }
  BOTH (side) PetscCall(VecDestroy(&v[side]));
  return DestroyPair(A);
}

const Case assembly_cases[] = {CASE(CooAsTheFirstOperation, 0),
                               CASE(CooRefillsWithoutARebuild, 0),
                               CASE(CooNeedsItsPreallocation, SELL_ONLY | ONE_RANK),
                               CASE(KernelsReachEachBlock, 0),
                               CASE(VectorTakesOverADeviceArray, SELL_ONLY | NO_IDLE_RANK),
                               CASE(DeviceArraysNeedOurType, CSR_ONLY | NO_IDLE_RANK),
                               {0}};
