#include "petsc/mat/block_multiply.h"

#include "petsc/comm/halo.h"
#include "petsc/mat/device_matrix.h"
#include "petsc/mat/mirror.h"

#define BORDER "HipmatBorder"

/* The rows that other ranks need. A halo moves units, so these are packed with their columns side by side, and its
   roots are numbered among them alone. */
typedef struct {
  PetscObjectId block_id[2];
  PetscObjectState nonzerostate;
  PetscInt count, ghosts;
  int32_t *rows; /* on the device */
  PetscSF sf;
  HmHalo *halo;
} Border;

static PetscErrorCode DestroyBorder(void *data)
{
  Border *border = data;
  PetscFunctionBegin;
  PetscCall(HmHaloDestroy(&border->halo));
  PetscCall(PetscSFDestroy(&border->sf));
  HmCall(hm_release(&border->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Lists the roots of `whole` that have leaves, and gives the border the same graph on those. */
static PetscErrorCode ConnectBorder(PetscSF whole, PetscInt rows[], Border *border)
{
  const PetscSFNode *owners;
  const PetscInt *degree;
  PetscInt roots, *place, *remote_place;
  PetscSFNode *remote;
  PetscFunctionBegin;
  PetscCall(PetscSFGetGraph(whole, &roots, NULL, NULL, &owners));
  PetscCall(PetscSFComputeDegreeBegin(whole, &degree));
  PetscCall(PetscSFComputeDegreeEnd(whole, &degree));
  PetscCall(PetscMalloc2(roots, &place, border->ghosts, &remote_place));
  for (PetscInt i = 0; i < roots; i++) {
    place[i] = border->count;
    if (degree[i]) rows[border->count++] = i;
  }

  PetscCall(PetscSFBcastBegin(whole, MPIU_INT, place, remote_place, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(whole, MPIU_INT, place, remote_place, MPI_REPLACE));
  PetscCall(PetscMalloc1(border->ghosts, &remote));
  for (PetscInt i = 0; i < border->ghosts; i++) remote[i] = (PetscSFNode){owners[i].rank, remote_place[i]};
  PetscCall(PetscFree2(place, remote_place));

  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)whole), &border->sf));
  PetscCall(
      PetscSFSetGraph(border->sf, border->count, border->ghosts, NULL, PETSC_OWN_POINTER, remote, PETSC_OWN_POINTER));
  PetscCall(HmHaloSetUpSF(border->sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareExchange(const PetscInt rows[], Border *border)
{
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  HmCall(hm_clone_indices(rows, (size_t)border->count, &border->rows));
  PetscCall(HmHaloCreate(border->sf, &border->halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective, so it goes only by what changes on all ranks together. */
static PetscErrorCode GetBorder(Mat A, const HmBlocks *blocks, Border **border)
{
  Mat off_diagonal = blocks->block[HM_OFF_DIAGONAL];
  const PetscObjectId id[2] = {((PetscObject)blocks->block[HM_DIAGONAL])->id, ((PetscObject)off_diagonal)->id};
  PetscInt *rows;
  PetscSF whole;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)A, BORDER, border));
  if (*border && !memcmp(id, (*border)->block_id, sizeof id) && (*border)->nonzerostate == A->nonzerostate)
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(border));
  **border = (Border){.block_id = {id[0], id[1]}, .nonzerostate = A->nonzerostate, .ghosts = off_diagonal->cmap->n};
  PetscCall(HmAttach((PetscObject)A, BORDER, *border, DestroyBorder));

  PetscCall(PetscMalloc1(A->cmap->n, &rows));
  PetscCall(PetscSFCreate(A->cmap->comm, &whole));
  PetscCall(PetscSFSetGraphLayout(whole, A->cmap, (*border)->ghosts, NULL, PETSC_COPY_VALUES, blocks->ghost_columns));
  PetscCall(ConnectBorder(whole, rows, *border));
  PetscCall(PetscSFDestroy(&whole));

  const PetscErrorCode error = HmShareError(A->cmap->comm, PrepareExchange(rows, *border));
  PetscCall(PetscFree(rows));
  if (error) PetscCall(PetscObjectCompose((PetscObject)A, BORDER, NULL));
  PetscFunctionReturn(error);
}

static PetscErrorCode MultiplyBlock(Mat block, PetscBool transposed, hm_panel x, bool adds, hm_panel y)
{
  const hm_block_multiply m = {
      .count = x.columns, .x = x.data, .y = y.data, .x_stride = x.stride, .y_stride = y.stride, .adds = adds};
  hm_matrix *mirror;
  PetscFunctionBegin;
  PetscCall(HmMatGetMirror(block, &mirror));
  PetscCall(HmMatrixMultiplyColumns(mirror, transposed, &m));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const Border *border;
  const Mat *block;
  hm_panel ghosts, packed_ghosts, packed_border;
} Exchange;

static hm_status AllocateExchange(hm_arena *arena, int32_t columns, Exchange *e)
{
  HM_TRY(hm_panel_temporary(arena, e->border->ghosts, columns, &e->ghosts));
  HM_TRY(hm_panel_temporary(arena, columns, (int32_t)e->border->ghosts, &e->packed_ghosts));
  return hm_panel_temporary(arena, columns, (int32_t)e->border->count, &e->packed_border);
}

static HmMove MoveOf(HmDirection direction, hm_join join, hm_panel from, hm_panel to, int32_t columns)
{
  return (HmMove){direction, join, from.data, to.data, PETSC_TRUE, PETSC_TRUE, (size_t)columns * sizeof(PetscScalar)};
}

static PetscErrorCode Multiply(const Exchange *e, hm_panel x, hm_panel y, PetscErrorCode error)
{
  const Border *border = e->border;
  const HmMove move = MoveOf(HM_TO_LEAVES, HM_REPLACE, e->packed_border, e->packed_ghosts, x.columns);

  if (!error) error = HmError(hm_panel_pack_rows(x, (int32_t)border->count, border->rows, e->packed_border.data));
  error = HmHaloBegin(border->halo, &move, error);
  if (!error) error = MultiplyBlock(e->block[HM_DIAGONAL], PETSC_FALSE, x, false, y);
  error = HmHaloEnd(border->halo, &move, error);
  if (error || !border->ghosts) return error;

  HmCall(hm_panel_unpack_rows(e->packed_ghosts.data, (int32_t)border->ghosts, NULL, false, e->ghosts));
  return MultiplyBlock(e->block[HM_OFF_DIAGONAL], PETSC_FALSE, e->ghosts, true, y);
}

static PetscErrorCode MultiplyGhostRows(const Exchange *e, hm_panel x)
{
  const PetscScalar zero = 0;
  PetscFunctionBegin;
  if (e->border->ghosts) PetscCall(MultiplyBlock(e->block[HM_OFF_DIAGONAL], PETSC_TRUE, x, false, e->ghosts));
  HmCall(hm_panel_pack_rows(e->ghosts, (int32_t)e->border->ghosts, NULL, e->packed_ghosts.data));
  HmCall(hm_panel_scale(&zero, e->packed_border));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTransposed(const Exchange *e, hm_panel x, hm_panel y, PetscErrorCode error)
{
  const Border *border = e->border;
  const HmMove move = MoveOf(HM_TO_ROOTS, HM_ADD, e->packed_ghosts, e->packed_border, x.columns);

  if (!error) error = MultiplyGhostRows(e, x);
  error = HmHaloBegin(border->halo, &move, error);
  if (!error) error = MultiplyBlock(e->block[HM_DIAGONAL], PETSC_TRUE, x, false, y);
  error = HmHaloEnd(border->halo, &move, error);
  if (error) return error;

  return HmError(hm_panel_unpack_rows(e->packed_border.data, (int32_t)border->count, border->rows, true, y));
}

PetscErrorCode HmMatMultiplyPanel(Mat A, PetscBool transposed, hm_panel x, hm_panel y, PetscErrorCode error)
{
  HmBlocks blocks;
  Border *border;
  HM_ARENA(arena);
  PetscFunctionBegin;
  if (!error) error = HmMatDetectChanges(A, NULL);
  if (!HmMatIsParallel(A)) PetscFunctionReturn(error ? error : MultiplyBlock(A, transposed, x, false, y));

  PetscCall(HmMatGetBlocks(A, &blocks));
  PetscCall(GetBorder(A, &blocks, &border));
  Exchange exchange = {.border = border, .block = blocks.block};
  if (!error) error = HmError(AllocateExchange(&arena, x.columns, &exchange));
  PetscFunctionReturn((transposed ? MultiplyTransposed : Multiply)(&exchange, x, y, error));
}
