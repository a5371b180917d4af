#include "petsc/mat/view.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/settings.h"

static PetscErrorCode GetBlockLayout(Mat block, const hm_sell_info **info)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  PetscCall(HmMatGetMirror(block, &mirror));
  PetscCall(HmMatrixBuildForm(mirror, PETSC_FALSE));
  *info = hm_matrix_sell_info(mirror);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double Padding(const hm_sell_info *info)
{
  const double stored = (double)info->totals.stored_values;
  return stored > 0 ? (stored - (double)info->rows.entries) / stored : 0;
}

static PetscErrorCode DescribeValues(const hm_values_info *values, const hm_stencil *stencil, PetscViewer viewer)
{
  char text[128] = "in full", where[64] = "";
  PetscFunctionBegin;
  if (values->storage == HM_SINGLES) PetscCall(PetscStrncpy(text, "in single precision", sizeof text));
  if (values->storage == HM_STENCIL_HALF) PetscCall(PetscStrncpy(text, "symmetric, one triangle", sizeof text));
  if (values->storage == HM_CODES || values->storage == HM_STENCIL_CODES)
    PetscCall(PetscSNPrintf(text, sizeof text, "one-byte codes into a dictionary of %d", values->distinct));
  if (values->storage == HM_STENCIL_HALF || values->storage == HM_STENCIL_CODES)
    PetscCall(PetscSNPrintf(where, sizeof where, ", as a stencil of %d points with %d x %d blocks", stencil->points,
                            stencil->node_rows, stencil->node_rows));

  PetscCall(PetscViewerASCIIPrintf(viewer, "  values: %s%s\n", text, where));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeSELL(const hm_sell_info *info, const hm_values_info *values, const char *label,
                                   PetscViewer viewer)
{
  const hm_sell_choice *c = &info->choice;
  const hm_sell_totals *t = &info->totals;
  const hm_row_statistics *r = &info->rows;
  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "%sSELL, kernel %d (%s), slice height %d, padding %.1f%%, bytes per nonzero: %.2f\n",
                                   label, c->kernel, hm_kernel_name(c->kernel), c->height, 100 * Padding(info),
                                   (double)values->streamed_bytes / (double)PetscMax(r->entries, 1)));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  rows: mean length %.1f, deviation %.1f, longest %lld, %lld empty; %.0f%% of "
                                   "entries scattered, %.0f%% in repeated patterns\n",
                                   r->mean_row, r->row_deviation, (long long)r->longest_row, (long long)r->empty_rows,
                                   100 * r->scattered, 100 * r->repeated));
  if (t->tiles)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  tiles: %lld of %d entries\n", (long long)t->tiles, HM_TILE_ENTRIES));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  slices: %lld (%lld shared diagonals, %lld 16-bit offsets, %lld full; %lld with "
                                   "shared patterns, %lld sorted); column panels: %d\n",
                                   (long long)t->slices, (long long)t->slices_by_encoding[HM_DIAGONALS],
                                   (long long)t->slices_by_encoding[HM_OFFSETS],
                                   (long long)t->slices_by_encoding[HM_FULL], (long long)t->shared_slices,
                                   (long long)t->sorted_slices, c->panels));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  long rows: %lld in %lld segments (over %d entries); threads per row: %d; threads per block: %d\n",
      (long long)t->long_rows, (long long)t->segments, c->long_row, c->threads_per_row, c->block_threads));
  if (c->kernel == HM_KERNEL_EQUAL_CHUNKS)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  chunk size: %d; chunks per block: %d\n", c->chunk_columns * c->height,
                                     c->chunks_per_block));
  PetscCall(DescribeValues(values, &info->stencil, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeBlock(Mat block, const char *label, PetscViewer viewer)
{
  static const char *const algorithms[] = {"default", "csr_alg1", "csr_alg2"};
  const hm_sell_info *info = NULL;
  hm_values_info values;
  hm_matrix *mirror;
  hm_format format;
  PetscFunctionBegin;
  PetscCall(HmSettingsGetFormat(block, HM_DIAGONAL, &format));
  if (!format.sell)
    PetscFunctionReturn(
        PetscViewerASCIIPrintf(viewer, "%sCSR, hipSPARSE algorithm %s\n", label, algorithms[format.spmv]));

  PetscCall(GetBlockLayout(block, &info));
  PetscCall(HmMatGetMirror(block, &mirror));
  PetscCall(HmMatrixDescribeValues(mirror, &values));
  PetscCall(DescribeSELL(info, &values, label, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the first rank prints, so a parallel matrix shows that rank's blocks. */
static PetscErrorCode Describe(Mat A, PetscViewer viewer)
{
  static const char *const labels[] = {"diagonal block on rank 0: ", "off-diagonal block on rank 0: "};
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(HmMatDetectChanges(A, &blocks));

  PetscCall(PetscViewerASCIIPrintf(viewer, "hipmat device: %s, %s back end\n", hm_device()->name, hm_backend_name()));
  if (blocks.count == 1) PetscFunctionReturn(DescribeBlock(A, "layout: ", viewer));
  for (int b = 0; b < 2; b++) PetscCall(DescribeBlock(blocks.block[b], labels[b], viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatView(Mat A, PetscViewer viewer)
{
  const HmMatState *state = A->spptr;
  PetscViewerFormat format;
  PetscBool summary;
  PetscFunctionBegin;
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (state && state->view && format != PETSC_VIEWER_NATIVE) PetscCall(state->view(A, viewer));
  else PetscCall(HmMatParent(A)->ops.view(A, viewer));

  PetscCall(HmViewerWantsSummary(viewer, &summary));
  if (summary && HmMatIsOurs(A) && !HmMatIsPosing(A) && A->assembled && !A->factortype)
    PetscCall(HmShareError(PetscObjectComm((PetscObject)A), Describe(A, viewer)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a parallel matrix, of the diagonal block. */
static PetscErrorCode LayoutOf(Mat A, const hm_sell_info **info)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCheck(A->assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The slices exist once the matrix is assembled");
  PetscCall(HmMatDetectChanges(A, &blocks));
  PetscCall(GetBlockLayout(blocks.block[HM_DIAGONAL], info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double MeanWidth(const hm_sell_totals *t) { return (double)t->slice_columns / (double)PetscMax(t->slices, 1); }

static PetscErrorCode GetFillRatio(Mat A, PetscReal *ratio)
{
  const hm_sell_info *info = NULL;
  PetscFunctionBegin;
  PetscCall(LayoutOf(A, &info));
  *ratio = (PetscReal)Padding(info);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetMaxSliceWidth(Mat A, PetscInt *width)
{
  const hm_sell_info *info = NULL;
  PetscFunctionBegin;
  PetscCall(LayoutOf(A, &info));
  *width = (PetscInt)info->totals.widest_slice;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetAvgSliceWidth(Mat A, PetscReal *width)
{
  const hm_sell_info *info = NULL;
  PetscFunctionBegin;
  PetscCall(LayoutOf(A, &info));
  *width = (PetscReal)MeanWidth(&info->totals);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetVarSliceSize(Mat A, PetscReal *variance)
{
  const hm_sell_info *info = NULL;
  PetscFunctionBegin;
  PetscCall(LayoutOf(A, &info));
  const double mean = MeanWidth(&info->totals),
               mean_square = info->totals.squared_slice_columns / (double)PetscMax(info->totals.slices, 1);
  *variance = (PetscReal)(PetscMax(mean_square - mean * mean, 0) * info->choice.height * info->choice.height);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatComposeSliceFunctions(Mat A, PetscBool compose)
{
  PetscObject object = (PetscObject)A;
  PetscFunctionBegin;
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLGetFillRatio_C", (compose ? GetFillRatio : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLGetMaxSliceWidth_C", (compose ? GetMaxSliceWidth : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLGetAvgSliceWidth_C", (compose ? GetAvgSliceWidth : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLGetVarSliceSize_C", (compose ? GetVarSliceSize : NULL)));
  PetscCall(PetscObjectComposeFunction(object, "MatSeqSELLSetSliceHeight_C", (compose ? HmMatSetSliceHeight : NULL)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
