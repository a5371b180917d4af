/* What -hipmat_view and -log_view say. */
#include "problem.h"

static PetscErrorCode ViewListsCountersAndRemedies(void)
{
  const char *const keys[] = {"device MatMult calls", "bytes to device", "bytes to host", "host fallbacks"};
  PetscViewer viewer;
  const char *text;
  char line[128];
  Vec x, y;
  Pair A;
  PetscCall(CreateGrid(4, 0, A));
  PetscCall(MatCreateVecs(A[HOST], &x, &y));
  PetscCall(MatMult(A[DEVICE], x, y));
  PetscCall(BeginCapture(&viewer));
  PetscCall(HipmatView(viewer));
  PetscCall(EndCapture(&viewer, &text));
  for (int k = 0; k < LENGTH(keys); k++) {
    PetscInt64 sum;
    PetscCall(HipmatGetCounter(keys[k], &sum));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPIU_INT64, MPI_SUM, WORLD));
    (void)snprintf(line, sizeof line, "%s: %lld\n", keys[k], (long long)sum);
    EXPECT(sum > 0);
    EXPECT_TEXT(text, line);
  }
  EXPECT_TEXT(text, "backend: ");
  EXPECT_TEXT(text, "\ndevice: ");
  EXPECT_TEXT(text, "peak device memory: ");
  EXPECT_TEXT(text, "-vec_type hip");
  PetscInt64 value;
  EXPECT_ERROR(HipmatGetCounter("no such counter", &value), "no such counter", "");
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return DestroyPair(A);
}

static PetscErrorCode LogHasOurEvents(void)
{
  PetscViewer viewer;
  const char *text;
  Pair A;
  PetscCall(PetscLogDefaultBegin());
  PetscCall(CreateGrid(4, 0, A));
  PetscCall(SameMatrix(A));
  PetscCall(BeginCapture(&viewer));
  PetscCall(PetscLogView(viewer));
  PetscCall(EndCapture(&viewer, &text));
  EXPECT_TEXT(text, "HipmatUpload");
  EXPECT_TEXT(text, "HipmatSetUp");
  if (setting.ranks > 1) EXPECT_TEXT(text, PETSC_VECTORS ? "SFBcastBegin" : "HipmatHalo");
  return DestroyPair(A);
}

/* A DM's matrix is shown in the natural order of the grid, unless the native one is asked for. */
static PetscErrorCode EntriesArePrintedAsAijPrintsThem(void)
{
  for (int native = 0; native < 2; native++) {
    char *entries[2];
    BOTH (side) {
      PetscViewer viewer;
      const char *text;
      Mat A, copy;
      DM dm;
      PetscCall(DMDACreate2d(WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 4, 3, PETSC_DECIDE, 1, 1, 1,
                             NULL, NULL, &dm));
      PetscCall(DMSetMatType(dm, TypeOf(side)));
      PetscCall(DMSetUp(dm));
      PetscCall(DMCreateMatrix(dm, &A));
      PetscCall(FillOperator(dm, NULL, A));
      PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
      PetscCall(BeginCapture(&viewer));
      PetscCall(PetscViewerPushFormat(viewer, native ? PETSC_VIEWER_NATIVE : PETSC_VIEWER_DEFAULT));
      PetscCall(MatView(native ? A : copy, viewer));
      PetscCall(PetscViewerPopFormat(viewer));
      PetscCall(EndCapture(&viewer, &text));
      EXPECT_TEXT(text, "row 0:");
      PetscCall(PetscStrallocpy(strstr(text, "row 0:"), &entries[side]));
      PetscCall(MatDestroy(&copy));
      PetscCall(MatDestroy(&A));
      PetscCall(DMDestroy(&dm));
    }
    EXPECT_TEXT(entries[DEVICE], entries[HOST]);
    BOTH (side) PetscCall(PetscFree(entries[side]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode FlopsAreThoseOfAij(void)
{
  Pair A;
  PetscCall(CreateGrid(8, 0.25, A));
  for (int operation = 0; operation < 4; operation++) {
    PetscLogDouble flops[2], before;
    BOTH (side) {
      Vec x, y;
      PetscCall(MatCreateVecs(A[side], &x, &y));
      PetscCall(PetscGetFlops(&before));
      if (operation == 0) PetscCall(MatMult(A[side], x, y));
      if (operation == 1) PetscCall(MatMultAdd(A[side], x, y, y));
      if (operation == 2) PetscCall(MatMultTransposeAdd(A[side], x, y, y));
      if (operation == 3) PetscCall(MatScale(A[side], 2));
      PetscCall(PetscGetFlops(&flops[side]));
      flops[side] -= before;
      PetscCall(VecDestroy(&x));
      PetscCall(VecDestroy(&y));
    }
    CHECK(flops[HOST] == flops[DEVICE], "operation %d logs %g flops, aij %g", operation, flops[DEVICE], flops[HOST]);
  }
  return DestroyPair(A);
}

const Case report_cases[] = {CASE(ViewListsCountersAndRemedies, SELL_ONLY | NO_IDLE_RANK),
                             CASE(LogHasOurEvents, SELL_ONLY | NO_IDLE_RANK),
                             CASE(EntriesArePrintedAsAijPrintsThem, SELL_ONLY | NO_IDLE_RANK),
                             CASE(FlopsAreThoseOfAij, TYPES_ONLY),
                             {0}};
