#include "petsc/mat/split_multiply.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/names.h"
#include "sparse/finish.h"

PetscErrorCode HmMatGhostsDestroy(HmMatGhosts *ghosts)
{
  PetscFunctionBegin;
  PetscCall(HmHaloDestroy(&ghosts->halo));
  PetscCall(PetscSFDestroy(&ghosts->sf));
  HmCall(hm_release(&ghosts->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareExchange(HmMatGhosts *ghosts)
{
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(HmHaloCreate(ghosts->sf, &ghosts->halo));
  HmCall(HM_NEW(ghosts->count, &ghosts->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGhostsCreate(PetscLayout columns, PetscInt count, const PetscInt ghost_columns[],
                                 HmMatGhosts *ghosts)
{
  PetscFunctionBegin;
  *ghosts = (HmMatGhosts){.count = count};
  PetscCall(PetscSFCreate(columns->comm, &ghosts->sf));
  PetscCall(PetscSFSetGraphLayout(ghosts->sf, columns, count, NULL, PETSC_COPY_VALUES, ghost_columns));
  PetscCall(HmHaloSetUpSF(ghosts->sf));

  const PetscErrorCode error = HmShareError(columns->comm, PrepareExchange(ghosts));
  if (error) PetscCall(HmMatGhostsDestroy(ghosts));
  PetscFunctionReturn(error);
}

static PetscErrorCode Multiply(hm_matrix *const block[2], HmMatGhosts *ghosts, const hm_multiply *m,
                               PetscErrorCode error)
{
  const HmMove move = {HM_TO_LEAVES, HM_REPLACE, m->x, ghosts->values, PETSC_TRUE, PETSC_TRUE, 0};
  hm_multiply local = *m, remote = {.x = ghosts->values, .y = m->y, .subtract = m->subtract, .rounded = m->rounded};
  if (ghosts->count) local.dot = NULL;

  /* A smoothing step is linear in the product, so the ghosts' share can be added afterwards. */
  if (m->relax.scale)
    remote.relax =
        (hm_smoothing_step){.scale = m->relax.scale, .older = m->y, .older_weight = 1, .weight = m->relax.weight};
  else remote.addend = m->y;

  error = HmHaloBegin(ghosts->halo, &move, error);
  if (!error && block[HM_DIAGONAL]) error = HmMatrixMultiply(block[HM_DIAGONAL], PETSC_FALSE, &local);
  error = HmHaloEnd(ghosts->halo, &move, error);
  if (!error && ghosts->count) error = HmMatrixMultiply(block[HM_OFF_DIAGONAL], PETSC_FALSE, &remote);
  if (error || !ghosts->count || !m->dot) return error;

  return HmError(hm_finish_dot(m, hm_structure_size(hm_matrix_structure(block[HM_OFF_DIAGONAL])).rows));
}

static PetscErrorCode MultiplyTransposed(hm_matrix *const block[2], HmMatGhosts *ghosts, const hm_multiply *m,
                                         PetscErrorCode error)
{
  const HmMove move = {HM_TO_ROOTS, HM_ADD, ghosts->values, m->y, PETSC_TRUE, PETSC_TRUE, 0};
  const hm_multiply remote = {.x = m->x, .y = ghosts->values, .subtract = m->subtract, .rounded = m->rounded};

  if (!error && ghosts->count) error = HmMatrixMultiply(block[HM_OFF_DIAGONAL], PETSC_TRUE, &remote);
  error = HmHaloBegin(ghosts->halo, &move, error);
  if (!error && block[HM_DIAGONAL]) error = HmMatrixMultiply(block[HM_DIAGONAL], PETSC_TRUE, m);
  return HmHaloEnd(ghosts->halo, &move, error);
}

PetscErrorCode HmSplitMultiply(hm_matrix *const block[2], HmMatGhosts *ghosts, PetscBool transposed,
                               const hm_multiply *m, PetscErrorCode error)
{
  return (transposed ? MultiplyTransposed : Multiply)(block, ghosts, m, error);
}
