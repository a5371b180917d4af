#include "petsc/mat/maij.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/host_csr.h"

#define EXPANSION "HipmatExpansion"

typedef struct {
  Mat expanded;
  PetscObjectState nonzerostate, state, block_state[2]; /* of the AIJ matrix inside */
} Expansion;

static PetscErrorCode DestroyExpansion(void *data) { return MatDestroy(&((Expansion *)data)->expanded); }

static PetscErrorCode Expand(Mat A, Mat model, Expansion **expansion)
{
  Mat expanded;
  PetscFunctionBegin;
  PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &expanded));
  PetscCall(HmMatAdoptLike(expanded, model));

  PetscCall(PetscNew(expansion));
  **expansion = (Expansion){.expanded = expanded, .state = -1};
  PetscCall(HmAttach((PetscObject)A, EXPANSION, *expansion, DestroyExpansion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Entry (i, j) goes to (i c + k, j c + k) for each of c components. The expansion's rows and ghosts are sorted. */
static PetscErrorCode CopyValues(const HmBlocks *inner, const HmBlocks *outer, int b)
{
  const hm_pattern from = HmHostPattern(inner->block[b]), to = HmHostPattern(outer->block[b]);
  const PetscScalar *values;
  PetscScalar *expanded;
  PetscFunctionBegin;
  if (!hm_entries(&from)) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscInt components = to.rows / from.rows;
  PetscCall(HmHostValues(inner->block[b], &values));
  PetscCall(MatSeqAIJGetArray(outer->block[b], &expanded));
  PetscCall(PetscArrayzero(expanded, hm_entries(&to)));
  for (hm_index i = 0; i < from.rows; i++) {
    const hm_index *start = to.start + (int64_t)i * components;
    for (hm_index p = from.start[i]; p < from.start[i + 1]; p++) {
      hm_index column = from.column[p] * components;
      if (b == HM_OFF_DIAGONAL)
        column = hm_find_column((const hm_index *)outer->ghost_columns, 0, to.columns,
                                inner->ghost_columns[from.column[p]] * components);

      const hm_index offset = hm_find_column(to.column, start[0], start[1], column) - start[0];
      for (PetscInt k = 0; k < components && offset < start[1] - start[0]; k++)
        expanded[start[k] + offset] += values[p];
    }
  }
  PetscCall(MatSeqAIJRestoreArray(outer->block[b], &expanded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Not collective, since one rank alone may have changed a block. */
static PetscErrorCode Refresh(Mat inner, Expansion *expansion)
{
  HmBlocks from, to;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(inner, &from));
  PetscCall(HmMatGetBlocks(expansion->expanded, &to));

  for (int b = 0; b < from.count; b++) {
    Mat block = from.block[b];
    if (expansion->state != ((PetscObject)inner)->state || expansion->block_state[b] != ((PetscObject)block)->state ||
        HmHostValuesAreHeld(block) || HmHostValuesAreLent(block))
      PetscCall(CopyValues(&from, &to, b));
    expansion->block_state[b] = ((PetscObject)block)->state;
  }
  expansion->state = ((PetscObject)inner)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMaijGetExpansion(Mat A, Mat model, Mat *expanded)
{
  Expansion *expansion;
  PetscBool maij;
  Mat inner;
  PetscFunctionBegin;
  *expanded = A;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &maij, MATSEQMAIJ, MATMPIMAIJ, ""));
  if (!maij) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatMAIJGetAIJ(A, &inner));
  PetscCall(HmAttached((PetscObject)A, EXPANSION, &expansion));
  if (!expansion || expansion->nonzerostate != inner->nonzerostate)
    PetscCall(Expand(A, expansion ? expansion->expanded : model, &expansion));
  expansion->nonzerostate = inner->nonzerostate;

  PetscCall(Refresh(inner, expansion));
  *expanded = expansion->expanded;
  PetscFunctionReturn(PETSC_SUCCESS);
}
