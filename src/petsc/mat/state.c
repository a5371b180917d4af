#include "petsc/mat/state.h"

#include "petsc/mat/deferred.h"

PetscErrorCode HmMatGetState(Mat A, HmMatState **state)
{
  PetscFunctionBegin;
  if (PetscUnlikely(!A->spptr)) PetscCall(PetscCalloc1(1, state));
  else *state = A->spptr;
  A->spptr = *state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A product may keep the structure, which must then let go of AIJ's arrays. */
static hm_status DropMirror(HmMatState *state)
{
  if (state->mirror) hm_structure_leave_host(hm_matrix_structure(state->mirror));
  state->has_summary = state->has_format = state->held = state->device_array_out = PETSC_FALSE;

  hm_status status = hm_sor_destroy(&state->sor);
  status = hm_first_failure(status, hm_matrix_release(&state->csr_form));
  return hm_first_failure(status, hm_matrix_release(&state->mirror));
}

PetscErrorCode HmMatDropState(Mat A)
{
  HmMatState *state = A->spptr;
  PetscFunctionBegin;
  if (!state) PetscFunctionReturn(PETSC_SUCCESS);

  HmCall(DropMirror(state));
  PetscCall(HmMatGhostsDestroy(&state->ghosts));
  PetscCall(PetscFree(A->spptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status InvalidateBlock(HmMatState *state, HmChange change)
{
  if (change == HM_NEW_PATTERN) return DropMirror(state);
  if (!state->mirror) return HM_OK;

  hm_buffer *buffer = hm_matrix_buffer(state->mirror);
  return hm_buffer_written(buffer, HM_ON_HOST, hm_whole(buffer));
}

PetscErrorCode HmMatInvalidate(Mat A, HmChange change)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    Mat block = blocks.block[b];
    if (!HmMatIsOurs(block) || !block->spptr) continue;
    if (change == HM_MAYBE_NEW_VALUES && HmCopyIsDeferred(block)) continue;

    PetscCall(HmCompleteCopy(block));
    HmCall(InvalidateBlock(block->spptr, change));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatMarkCurrent(Mat A, int raises)
{
  HmMatState *state;
  PetscFunctionBegin;
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetState(A, &state));
  state->seen = ((PetscObject)A)->state;
  state->slack = raises;
  PetscFunctionReturn(PETSC_SUCCESS);
}
