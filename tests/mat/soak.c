/* Creating, solving and destroying leaves host and device memory as they were. */
#include "pairs.h"

#include "backend.h"

#include <malloc.h>

static PetscErrorCode Cycle(PetscInt cycle)
{
  const PCType types[] = {PCJACOBI, PCBJACOBI, PCASM};
  Mat square;
  Vec b, x;
  Pair A;
  KSP ksp;
  PC pc;
  PetscCall(CreateGrid(3 + cycle % 4, 0.25, A));
  PetscCall(MatMatMult(A[DEVICE], A[DEVICE], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &square));
  PetscCall(MatCreateVecs(square, &x, &b));
  PetscCall(FillVec(b, 1));
  PetscCall(KSPCreate(WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, square, square));
  PetscCall(KSPSetType(ksp, KSPBICG));
  PetscCall(KSPSetTolerances(ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, 2));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, types[cycle % 3]));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&square));
  return DestroyPair(A);
}

static PetscErrorCode Measure(long long *heap, long long *device_free)
{
  const struct mallinfo2 info = mallinfo2();
  size_t free_bytes, total;
  EXPECT(hipMemGetInfo(&free_bytes, &total) == hipSuccess);
  *heap = (long long)info.uordblks + (long long)info.hblkhd;
  *device_free = (long long)free_bytes;
  return PETSC_SUCCESS;
}

/* The allowances are for the pools of MPI and of the driver. They do not grow, so a long run finds the least leak. */
static PetscErrorCode MemoryStaysFlat(void)
{
  enum { WARM_UP = 12, HEAP_ALLOWANCE = 1 << 18, DEVICE_ALLOWANCE = 1 << 23 };
  long long heap[2] = {0, 0}, device_free[2] = {0, 0};
  PetscInt cycles = 48;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-cycles", &cycles, NULL));
  for (PetscInt cycle = 0; cycle < WARM_UP; cycle++) PetscCall(Cycle(cycle));
  PetscCall(Mark());
  PetscCall(Measure(&heap[0], &device_free[0]));
  for (PetscInt cycle = 0; cycle < cycles / 2; cycle++) PetscCall(Cycle(cycle));
  PetscCall(Measure(&heap[1], &device_free[1]));
  PetscCall(
      PetscPrintf(WORLD, "heap %+lld bytes, device %+lld bytes, ", heap[1] - heap[0], device_free[0] - device_free[1]));
  EXPECT_COUNT("device MatMult calls", >=, cycles / 2);
  EXPECT_COUNT("device memory in use", ==, 0);
  EXPECT(heap[1] - heap[0] < HEAP_ALLOWANCE);
  EXPECT(device_free[0] - device_free[1] < DEVICE_ALLOWANCE);
  return PETSC_SUCCESS;
}

/* Each type runs half of the cycles. */
const Case soak_cases[] = {CASE(MemoryStaysFlat, TYPES_ONLY | NO_IDLE_RANK), {0}};
