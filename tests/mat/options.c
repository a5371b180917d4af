/* Options, and the functions that create and tune the types. */
#include "pairs.h"

static PetscErrorCode Describe(Mat A, const char **text)
{
  PetscViewer viewer;
  PetscCall(BeginCapture(&viewer));
  PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO));
  PetscCall(MatView(A, viewer));
  PetscCall(PetscViewerPopFormat(viewer));
  return EndCapture(&viewer, text);
}

/* The option comes when the matrix is already on the device, and under a prefix. */
static PetscErrorCode TakesEffect(const char options[], const char shown[])
{
  const char *text;
  Pair A;
  PetscCall(CreateRandom(75, 75, 9, 1, A));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  PetscCall(MatSetOptionsPrefix(A[DEVICE], "p_"));
  PetscCall(UseOptions("%s", options));
  PetscCall(MatSetFromOptions(A[DEVICE]));
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  PetscCall(SameMultiply(A, MULT, ADD_IN_PLACE));
  PetscCall(Describe(A[DEVICE], &text));
  EXPECT_TEXT(text, shown);
  return DestroyPair(A);
}

static PetscErrorCode SellOptionsTakeEffect(void)
{
  char option[128], shown[64];
  for (int kernel = 1; kernel <= 9; kernel++) {
    (void)snprintf(option, sizeof option, "-p_mat_sell_spmv_hip_kernel %d", kernel);
    (void)snprintf(shown, sizeof shown, "kernel %d", kernel);
    PetscCall(TakesEffect(option, shown));
  }
  for (int height = 1; height <= 64; height *= 2) {
    (void)snprintf(option, sizeof option, "-p_mat_sell_slice_height %d", height);
    (void)snprintf(shown, sizeof shown, "slice height %d,", height);
    PetscCall(TakesEffect(option, shown));
  }
  PetscCall(TakesEffect("-p_mat_sell_spmv_hip_kernel 7 -p_mat_sell_spmv_hip_blocky 32", "threads per block: 1024"));
  PetscCall(TakesEffect("-p_mat_sell_spmv_hip_kernel 8 -p_mat_sell_chunk_size 128", "chunk size: 128;"));
  PetscCall(
      TakesEffect("-p_mat_sell_spmv_hip_kernel 8 -p_mat_sell_spmv_hip_chunksperblock 16", "chunks per block: 16"));
  PetscCall(TakesEffect("-p_mat_sell_column_panels 3", "column panels: 3"));
  PetscCall(TakesEffect("-p_mat_sell_long_row 2 -p_mat_sell_sort_window 64", "(over 2 entries)"));
  return TakesEffect("", "padding");
}

static PetscErrorCode StoresValues(Pair A, const char how[])
{
  const char *text;
  PetscCall(SameMatrix(A));
  PetscCall(Describe(A[DEVICE], &text));
  EXPECT_TEXT(text, how);
  return PETSC_SUCCESS;
}

static PetscErrorCode FormFollowsValues(void)
{
  Pair A;
  Vec left;
  PetscCall(CreateGrid(48, 0, A));
  PetscCall(StoresValues(A, "values: one-byte codes into a dictionary of 9, as a stencil of 5 points"));
  PetscCall(Revalue(A, 1));
  PetscCall(StoresValues(A, "values: symmetric, one triangle"));

  PetscCall(UseOptions("%s", "-mat_sell_compress_values 0"));
  PetscCall(MatSetFromOptions(A[DEVICE]));
  PetscCall(StoresValues(A, "values: in full"));
  PetscCall(UseOptions("%s", "-mat_sell_compress_values 1"));
  PetscCall(MatSetFromOptions(A[DEVICE]));
  PetscCall(StoresValues(A, "values: symmetric, one triangle"));

  BOTH (side) {
    PetscCall(MatCreateVecs(A[side], NULL, &left));
    PetscCall(FillVec(left, 2));
    PetscCall(MatDiagonalScale(A[side], left, NULL));
    PetscCall(VecDestroy(&left));
  }
  PetscCall(MatSetOption(A[DEVICE], MAT_SYMMETRIC, PETSC_TRUE)); /* which is no longer so */
  PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  PetscCall(MatSetOption(A[DEVICE], MAT_SYMMETRIC, PETSC_FALSE));
  PetscCall(StoresValues(A, "values: in full"));
  return DestroyPair(A);
}

static PetscErrorCode FormatOptionsTakeEffect(void)
{
  PetscCall(TakesEffect("", "CSR, hipSPARSE algorithm csr_alg2"));
  PetscCall(TakesEffect("-p_mat_hipsparse_storage_format ell", "long rows: 0 in 0 segments (over 4194303 entries)"));
  PetscCall(TakesEffect("-p_mat_hipsparse_spmv_alg spmv_csr_alg1 -p_mat_hipsparse_spmm_alg csr_alg2", "csr_alg1"));
  PetscCall(TakesEffect("-p_mat_hipsparse_max_imbalance 1.01", ": SELL"));
  PetscCall(TakesEffect("-p_mat_hipsparse_max_imbalance 8", "CSR, hipSPARSE algorithm csr_alg2"));
  if (setting.ranks == 1) return TakesEffect("-p_mat_hipsparse_mult_storage_format hyb", "layout: SELL");
  PetscCall(TakesEffect("-p_mat_hipsparse_mult_diag_storage_format hyb", "off-diagonal block on rank 0: CSR"));
  PetscCall(TakesEffect("-p_mat_hipsparse_mult_diag_storage_format hyb", " diagonal block on rank 0: SELL"));
  PetscCall(TakesEffect("-p_mat_hipsparse_mult_offdiag_storage_format hyb", " diagonal block on rank 0: CSR"));
  return TakesEffect("-p_mat_hipsparse_mult_offdiag_storage_format hyb", "off-diagonal block on rank 0: SELL");
}

static PetscErrorCode IllegalValuesAreNamed(void)
{
  static const char *const cases[][3] = {
      {"mat_sell_slice_height", "3", "64"},         {"mat_sell_slice_height", "128", "64"},
      {"mat_sell_slice_height", "-4", "64"},        {"mat_sell_spmv_hip_kernel", "10", "9"},
      {"mat_sell_spmv_hip_kernel", "-1", "9"},      {"mat_sell_spmv_hip_blocky", "3", "32"},
      {"mat_sell_chunk_size", "100", "1024"},       {"mat_sell_spmv_hip_chunksperblock", "-2", "legal"},
      {"mat_sell_column_panels", "65", "64"},       {"mat_sell_long_row", "-1", "legal"},
      {"mat_sell_sort_window", "-1", "legal"},      {"mat_hipsparse_storage_format", "coo", "hyb"},
      {"mat_hipsparse_spmv_alg", "fastest", "alg2"}};
  Pair A;
  PetscCall(CreateRandom(9, 9, 3, 1, A));
  for (int c = 0; c < LENGTH(cases); c++) {
    if (setting.sell != (strstr(cases[c][0], "sell") != NULL)) continue;
    PetscCall(UseOptions("-%s %s", cases[c][0], cases[c][1]));
    EXPECT_ERROR(MatSetFromOptions(A[DEVICE]), cases[c][0], cases[c][2]);
    PetscCall(UseOptions("%s", ""));
    PetscCall(SameMultiply(A, MULT, NO_ADDEND));
  }
  return DestroyPair(A);
}

static PetscErrorCode TypeFromOptions(void)
{
  const char *text;
  Pair A;
  PetscCall(CreateRandom(20, 20, 3, 1, A));
  PetscCall(MatDestroy(&A[DEVICE]));
  PetscCall(UseOptions("-q_mat_type %s -q_%s", setting.variant->type,
                       setting.sell ? "mat_sell_slice_height 4" : "mat_hipsparse_storage_format hyb"));
  PetscCall(MatCreate(WORLD, &A[DEVICE]));
  PetscCall(MatSetOptionsPrefix(A[DEVICE], "q_"));
  PetscCall(MatSetSizes(A[DEVICE], LocalSize(20), LocalSize(20), 20, 20));
  PetscCall(MatSetFromOptions(A[DEVICE]));
  PetscCall(MatSetUp(A[DEVICE]));
  PetscCall(InsertEntries(A[HOST], A[DEVICE]));
  PetscCall(ExpectOurType(A[DEVICE]));
  for (int duplicate = 0; duplicate < 2; duplicate++) {
    Mat original = A[DEVICE];
    PetscCall(SameMatrix(A));
    PetscCall(Describe(original, &text));
    EXPECT_TEXT(text, setting.sell ? "slice height 4," : "SELL");
    PetscCall(MatDuplicate(original, MAT_COPY_VALUES, &A[DEVICE]));
    PetscCall(MatDestroy(&original));
  }
  return DestroyPair(A);
}

static PetscErrorCode CreateBy(int way, PetscInt m, Mat *A)
{
  const PetscInt N = 12;
  const PetscBool serial = (PetscBool)(setting.ranks == 1);
  if (way == 0)
    return (setting.sell ? MatCreateSELLHIP : MatCreateAIJHIPSPARSE)(WORLD, m, m, N, N, m, NULL, N - m, NULL, A);
  if (way == 1 && serial)
    return (setting.sell ? MatCreateSeqSELLHIP : MatCreateSeqAIJHIPSPARSE)(WORLD, N, N, N, NULL, A);
  PetscCall(MatCreate(WORLD, A));
  PetscCall(MatSetSizes(*A, m, m, N, N));
  PetscCall(MatSetType(*A, setting.variant->type));
  if (setting.sell)
    return serial ? MatSeqSELLSetPreallocation(*A, N, NULL) : MatMPISELLSetPreallocation(*A, m, NULL, N - m, NULL);
  return serial ? MatSeqAIJSetPreallocation(*A, N, NULL) : MatMPIAIJSetPreallocation(*A, m, NULL, N - m, NULL);
}

static PetscErrorCode CreationFunctionsPreallocate(void)
{
  for (int way = 0; way < 3; way++) {
    MatInfo info;
    Pair A;
    PetscCall(CreateRandom(12, 12, 12, 1, A));
    PetscCall(MatDestroy(&A[DEVICE]));
    PetscCall(CreateBy(way, LocalSize(12), &A[DEVICE]));
    PetscCall(InsertEntries(A[HOST], A[DEVICE]));
    PetscCall(MatGetInfo(A[DEVICE], MAT_LOCAL, &info));
    EXPECT(info.mallocs == 0);
    PetscCall(ExpectOurType(A[DEVICE]));
    PetscCall(SameMatrix(A));
    PetscCall(DestroyPair(A));
  }
  return PETSC_SUCCESS;
}

/* Two slices of four rows, of widths 1 and 5, with 4 + 18 entries. */
static PetscErrorCode SliceGetters(void)
{
  PetscReal ratio, mean, variance;
  PetscInt width;
  Pair A;
  PetscCall(CreateRandom(8, 9, 0, 1, A));
  BOTH (side) {
    for (PetscInt i = 0; i < 8; i++)
      for (PetscInt j = 0; j < (i < 4 ? 1 : i < 6 ? 5 : 4); j++)
        PetscCall(MatSetValue(A[side], i, j, Value(1, i, j), INSERT_VALUES));
    PetscCall(Assemble(A[side]));
  }
  PetscCall(SameMatrix(A));
  PetscCall(MatSeqSELLSetSliceHeight(A[DEVICE], 4));
  PetscCall(MatSeqSELLGetMaxSliceWidth(A[DEVICE], &width));
  PetscCall(MatSeqSELLGetAvgSliceWidth(A[DEVICE], &mean));
  PetscCall(MatSeqSELLGetVarSliceSize(A[DEVICE], &variance));
  PetscCall(MatSeqSELLGetFillRatio(A[DEVICE], &ratio));
  EXPECT(width == 5);
  EXPECT(mean == 3);
  EXPECT(variance > 0);
  EXPECT(PetscAbsReal(ratio - (PetscReal)2 / 24) < TOLERANCE);
  EXPECT_ERROR(MatSeqSELLSetSliceHeight(A[DEVICE], 5), "height", "64");
  PetscCall(SameMatrix(A));
  return DestroyPair(A);
}

const Case option_cases[] = {CASE(SellOptionsTakeEffect, SELL_ONLY | NO_IDLE_RANK),
                             CASE(FormFollowsValues, SELL_ONLY | ONE_RANK),
                             CASE(FormatOptionsTakeEffect, CSR_ONLY | NO_IDLE_RANK),
                             CASE(IllegalValuesAreNamed, TYPES_ONLY | NO_IDLE_RANK),
                             CASE(TypeFromOptions, TYPES_ONLY | NO_IDLE_RANK),
                             CASE(CreationFunctionsPreallocate, TYPES_ONLY),
                             CASE(SliceGetters, SELL_ONLY | ONE_RANK),
                             {0}};
