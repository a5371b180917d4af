#include "petsc/mat/sorted.h"

#include "petsc/mat/mirror.h"

static PetscErrorCode CreateWithRoom(Mat A, const HmBlocks *blocks, Mat *copy)
{
  PetscInt *lengths[2];
  PetscFunctionBegin;
  PetscCall(PetscCalloc2(A->rmap->n, lengths, A->rmap->n, lengths + 1));
  for (int b = 0; b < blocks->count; b++) {
    const hm_pattern a = HmHostPattern(blocks->block[b]);
    for (PetscInt i = 0; i < a.rows; i++) lengths[b][i] = PetscMin(a.start[i + 1] - a.start[i], a.columns);
  }

  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), copy));
  PetscCall(MatSetLayouts(*copy, A->rmap, A->cmap));
  PetscCall(MatSetType(*copy, HmMatParentType(HmMatIsParallel(A))));
  PetscCall(MatSeqAIJSetPreallocation(*copy, 0, lengths[HM_DIAGONAL]));
  PetscCall(MatMPIAIJSetPreallocation(*copy, 0, lengths[HM_DIAGONAL], 0, lengths[HM_OFF_DIAGONAL]));
  PetscCall(PetscFree2(lengths[0], lengths[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddBlock(Mat A, const HmBlocks *blocks, int b, Mat copy)
{
  const hm_pattern a = HmHostPattern(blocks->block[b]);
  const PetscScalar *values;
  PetscFunctionBegin;
  PetscCall(HmHostValues(blocks->block[b], &values));
  for (PetscInt i = 0; i < a.rows; i++) {
    for (hm_index p = a.start[i]; p < a.start[i + 1]; p++) {
      const PetscInt column = b == HM_DIAGONAL ? A->cmap->rstart + a.column[p] : blocks->ghost_columns[a.column[p]];
      PetscCall(MatSetValue(copy, A->rmap->rstart + i, column, values[p], ADD_VALUES));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopySorted(Mat A, const HmBlocks *blocks, Mat *copy)
{
  PetscFunctionBegin;
  PetscCall(CreateWithRoom(A, blocks, copy));
  for (int b = 0; b < blocks->count; b++) PetscCall(AddBlock(A, blocks, b, *copy));
  PetscCall(MatAssemblyBegin(*copy, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*copy, MAT_FINAL_ASSEMBLY));

  PetscCall(MatPropagateSymmetryOptions(A, *copy));
  PetscCall(MatSetErrorIfFailure(*copy, A->erroriffailure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetSorted(Mat A, Mat *sorted)
{
  HmPatternSummary summary;
  HmBlocks blocks;
  int in_order = 1;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(HmMatGetPatternSummary(blocks.block[b], &summary));
    in_order &= (int)summary.sorted;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &in_order, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  if (!in_order) PetscFunctionReturn(CopySorted(A, &blocks, sorted));

  PetscCall(PetscObjectReference((PetscObject)A));
  *sorted = A;
  PetscFunctionReturn(PETSC_SUCCESS);
}
