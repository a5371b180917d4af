#include "petsc/pc/level.h"

#include "petsc/mat/mirror.h"

#define ATTACHMENT "HipmatLevel"

PetscBool HmMatIsLevel(Mat A)
{
  const char *name = ((PetscObject)A)->type_name;
  return name && !strcmp(name, HM_LEVEL) ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmMatGetLevel(Mat A, HmLevel **level) { return HmAttached((PetscObject)A, ATTACHMENT, level); }

PetscErrorCode HmLevelFreeHostRows(HmLevel *level) { return PetscFree3(level->start, level->column, level->value); }

static PetscErrorCode Destroy(void *data)
{
  HmLevel *level = data;
  PetscFunctionBegin;
  hm_amg_destroy(&level->coarsening);
  HmCall(hm_sor_destroy(&level->sor));
  PetscCall(MatDestroy(&level->diagonal_block));
  PetscCall(HmLevelFreeHostRows(level));
  PetscCall(PetscFree(level->ghost_columns));
  PetscCall(HmMatGhostsDestroy(&level->ghosts));
  HmCall(hm_parallel_matrix_release(&level->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FetchGhostColumns(HmLevel *level, PetscInt count)
{
  int64_t *ids;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &level->ghost_columns));
  PetscCall(PetscMalloc1(count, &ids));
  const hm_status status = hm_download(ids, level->matrix.ghost_columns, (size_t)count * sizeof *ids);
  for (PetscInt g = 0; g < count && status == HM_OK; g++) level->ghost_columns[g] = (PetscInt)ids[g];
  PetscCall(PetscFree(ids));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatAttachLevel(Mat A, hm_parallel_matrix *matrix, Mat model)
{
  HmLevel *level, *finer;
  PetscFunctionBegin;
  PetscCall(PetscNew(&level));
  level->matrix = *matrix;
  *matrix = (hm_parallel_matrix){0};
  PetscCall(HmAttach((PetscObject)A, ATTACHMENT, level, Destroy));

  PetscCall(HmMatGetLevel(model, &finer));
  level->family = HmMatIsLevel(model) ? finer->family : HmMatFamily(model);
  level->parallel = HmMatIsLevel(model) ? finer->parallel : HmMatIsParallel(model);
  if (!level->matrix.block[HM_OFF_DIAGONAL]) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscInt ghosts = hm_structure_size(hm_matrix_structure(level->matrix.block[HM_OFF_DIAGONAL])).columns;
  PetscCall(HmShareError(PetscObjectComm((PetscObject)A), FetchGhostColumns(level, ghosts)));
  PetscCall(HmMatGhostsCreate(A->cmap, ghosts, level->ghost_columns, &level->ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadGhostColumns(const HmBlocks *blocks, hm_arena *arena, int64_t **device)
{
  const PetscInt count = blocks->block[HM_OFF_DIAGONAL]->cmap->n;
  int64_t *ids;
  PetscFunctionBegin;
  HmCall(HM_TEMPORARY(arena, count, device));
  PetscCall(PetscMalloc1(count, &ids));
  for (PetscInt g = 0; g < count; g++) ids[g] = blocks->ghost_columns[g];

  const hm_status status = hm_upload(*device, ids, (size_t)count * sizeof *ids);
  PetscCall(PetscFree(ids));
  HmCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatGetParallelMatrix(Mat A, hm_arena *arena, hm_parallel_matrix *matrix)
{
  HmBlocks blocks;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  if (HmMatIsLevel(A)) {
    PetscCall(HmMatGetLevel(A, &level));
    *matrix = level->matrix;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCheck(HmMatIsOurs(A), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A matrix of GAMG's hierarchy has been turned into a %s; call PCReset() and set the hierarchy up anew",
             ((PetscObject)A)->type_name);
  *matrix = (hm_parallel_matrix){.first_column = A->cmap->rstart,
                                 .row_block = (int)PetscAbs(A->rmap->bs),
                                 .column_block = (int)PetscAbs(A->rmap->N == A->cmap->N ? A->rmap->bs : A->cmap->bs)};
  PetscCall(HmMatDetectChanges(A, &blocks));
  PetscCall(HmMatGetMirror(blocks.block[HM_DIAGONAL], matrix->block + HM_DIAGONAL));
  if (A->rmap->size == 1) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetMirror(blocks.block[HM_OFF_DIAGONAL], matrix->block + HM_OFF_DIAGONAL));
  PetscCall(UploadGhostColumns(&blocks, arena, &matrix->ghost_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}
