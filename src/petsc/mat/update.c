#include "petsc/mat/update.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/deferred.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/vectors.h"
#include "petsc/mat/view.h"
#include "petsc/runtime/counters.h"

static PetscErrorCode AssemblyEnd(Mat A, MatAssemblyType type)
{
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, NULL));
  PetscCall(HmMatParent(A)->ops.assemblyend(A, type));

  PetscCall(HmMatGetState(A, &state));
  if (!state->survives_assembly && !HmMatIsParallel(A)) PetscCall(HmMatInvalidate(A, HM_MAYBE_NEW_VALUES));
  state->survives_assembly = state->has_multiplied[0] = state->has_multiplied[1] = PETSC_FALSE;

  if (A->ops->view != HmMatView) { /* a DM has put its own viewer in */
    state->view = A->ops->view;
    A->ops->view = HmMatView;
  }
  PetscCall(HmMatHideVecType(A));
  if (type == MAT_FINAL_ASSEMBLY) PetscCall(HmMatAdoptBlocks(A)); /* so that users find blocks of our type */
  PetscCall(HmMatMarkCurrent(A, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The mirror of a sequential matrix if a change can be made there as well as on the host, else NULL. Under
   -hipmat_check it cannot, since the two sides may round differently. */
static PetscErrorCode GetMirrorToChange(Mat A, PetscBool overwrites, hm_matrix **mirror)
{
  HmMatState *state;
  PetscFunctionBegin;
  *mirror = NULL;
  PetscCall(HmMatDetectChanges(A, NULL));
  PetscCall(HmMatGetState(A, &state));
  if (!HmMatIsParallel(A)) PetscCall(HmCompleteCopy(A)); /* later, it would bring values that are changed already */
  if (!state->mirror || !A->assembled || hm_buffer_is_checking()) PetscFunctionReturn(PETSC_SUCCESS);
  if (HmHostValuesAreHeld(A) || HmHostValuesAreLent(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatGetMirror(A, mirror));
  if (!overwrites && !hm_matrix_is_on_device(*mirror)) *mirror = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failure on the device must not leave the host half changed, least of all between two blocks. So the change goes
   ahead there, and the mirror's next use uploads it or reports the fault. */
static PetscErrorCode ChangeMirror(Mat A, hm_matrix *mirror, const char operation[], const hm_entry_op *op,
                                   hm_status prepared)
{
  PetscFunctionBegin;
  if (HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS); /* MPIAIJ passes the change on to its blocks */
  if (!mirror) PetscFunctionReturn(HmMatInvalidate(A, HM_NEW_VALUES));

  if (prepared == HM_OK && hm_matrix_change(mirror, op) == HM_OK) {
    HmCount(HM_COUNT_UPDATE);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  HmFallback(operation, 0, hm_error_text());
  PetscCall(HmMatInvalidate(A, HM_NEW_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ends a change, after which PETSc raises the state up to `raises` times. */
static PetscErrorCode Conclude(Mat A, PetscErrorCode host_error, int raises)
{
  PetscFunctionBegin;
  PetscCall(host_error ? HmMatInvalidate(A, HM_NEW_VALUES) : HmMatMarkCurrent(A, raises));
  PetscFunctionReturn(host_error);
}

/* While the copy is deferred, the device has the only values to change. */
static PetscErrorCode ChangeIfDeferred(Mat A, const hm_entry_op *op, int raises, PetscBool *done)
{
  hm_matrix *mirror;
  PetscFunctionBegin;
  *done = PETSC_FALSE;
  if (HmMatIsParallel(A) || !A->assembled || !HmCopyIsDeferred(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmMatGetMirror(A, &mirror));
  if (!HmCopyIsDeferred(A)) PetscFunctionReturn(PETSC_SUCCESS); /* a new mirror starts from the host's values */

  HmCall(hm_matrix_change(mirror, op));
  HmCount(HM_COUNT_UPDATE);
  PetscCall(HmMatMarkCurrent(A, raises));
  *done = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ZeroEntries(Mat A)
{
  hm_matrix *mirror;
  PetscBool done;
  PetscFunctionBegin;
  PetscCall(ChangeIfDeferred(A, &(hm_entry_op){.kind = HM_ZERO}, 1, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetMirrorToChange(A, PETSC_TRUE, &mirror));
  PetscCall(ChangeMirror(A, mirror, "MatZeroEntries", &(hm_entry_op){.kind = HM_ZERO}, HM_OK));
  PetscCall(Conclude(A, HmMatParent(A)->ops.zeroentries(A), 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Scale(Mat A, PetscScalar factor)
{
  const hm_entry_op op = {.kind = HM_SCALE, .factor = &factor};
  PetscBool done = PETSC_FALSE;
  hm_matrix *mirror;
  PetscFunctionBegin;
  if (factor != (PetscScalar)0) PetscCall(ChangeIfDeferred(A, &op, 1, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetMirrorToChange(A, PETSC_FALSE, &mirror));
  /* What zero times an Inf gives is up to the host's BLAS, so the host decides. */
  if (factor == (PetscScalar)0) mirror = NULL;

  PetscCall(ChangeMirror(A, mirror, "MatScale", &op, HM_OK));
  PetscCall(Conclude(A, HmMatParent(A)->ops.scale(A, factor), 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The kernels take every entry on the diagonal, and AIJ only the first, so they need rows without repeats. */
static PetscErrorCode ShiftBlock(Mat block, PetscBool sorted, PetscScalar shift)
{
  const hm_entry_op op = {.kind = HM_SHIFT, .factor = &shift};
  PetscBool done = PETSC_FALSE;
  hm_matrix *mirror = NULL;
  PetscFunctionBegin;
  if (sorted && HmMatIsOurs(block)) PetscCall(ChangeIfDeferred(block, &op, 0, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);

  if (sorted && HmMatIsOurs(block)) PetscCall(GetMirrorToChange(block, PETSC_FALSE, &mirror));
  PetscCall(ChangeMirror(block, mirror, "MatShift", &op, HM_OK));
  PetscCall(Conclude(block, HmHostShift(block, shift), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parents insert and assemble, which would cost an upload, so a diagonal that is all there is shifted here. */
static PetscErrorCode Shift(Mat A, PetscScalar shift)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  HmPatternSummary summary = {0};
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  PetscCall(HmShareError(comm, HmMatGetPatternSummary(blocks.block[HM_DIAGONAL], &summary)));

  int whole = summary.whole_diagonal && A->rmap->rstart == A->cmap->rstart && A->rmap->rend == A->cmap->rend;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &whole, 1, MPI_INT, MPI_MIN, comm));
  if (!whole) {
    PetscCall(HmMatInvalidate(A, HM_NEW_PATTERN));
    PetscFunctionReturn(HmMatParent(A)->ops.shift(A, shift));
  }

  PetscCall(HmShareError(comm, ShiftBlock(blocks.block[HM_DIAGONAL], summary.sorted, shift)));
  if (HmMatParent(A)->shift_assembles) PetscCall(HmMatAssembleUnchanged(A));
  PetscCall(HmMatMarkCurrent(A, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The host needs the factors too, so they are taken from there. */
static PetscErrorCode UploadFactors(Vec v, hm_arena *arena, const PetscScalar **device, hm_status *status)
{
  const PetscScalar *host;
  PetscScalar *copy;
  PetscFunctionBegin;
  if (v && *status == HM_OK) *status = HM_TEMPORARY(arena, v->map->n, &copy);
  if (!v || *status != HM_OK) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecGetArrayRead(v, &host));
  *status = hm_upload(copy, host, (size_t)v->map->n * sizeof *copy);
  PetscCall(VecRestoreArrayRead(v, &host));
  *device = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DiagonalScale(Mat A, Vec left, Vec right)
{
  hm_entry_op op = {.kind = HM_SCALE_SIDES};
  hm_status status = HM_OK;
  hm_matrix *mirror;
  HmBlocks blocks;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(GetMirrorToChange(A, PETSC_FALSE, &mirror));
  if ((left && left->map->n != A->rmap->n) || (right && right->map->n != A->cmap->n)) mirror = NULL;

  if (mirror) PetscCall(UploadFactors(left, &arena, &op.in, &status));
  if (mirror) PetscCall(UploadFactors(right, &arena, &op.right, &status));
  PetscCall(ChangeMirror(A, mirror, "MatDiagonalScale", &op, status));
  PetscCall(Conclude(A, HmMatParent(A)->ops.diagonalscale(A, left, right), 1));
  if (!HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);

  /* MPIAIJ calls its blocks' ops directly, so their state is not raised after all. */
  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) PetscCall(HmMatMarkCurrent(blocks.block[b], 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sequential and parallel. Once plain matrices share our op, the parents' tables no longer have their own. */
static PetscErrorCode (*parents_axpy[2])(Mat, PetscScalar, Mat, MatStructure);

static PetscErrorCode ParentAXPY(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  const PetscBool parallel = HmMatIsParallel(Y);
  return (parents_axpy[parallel] ? parents_axpy[parallel] : HmMatParent(Y)->ops.axpy)(Y, factor, X, structure);
}

static PetscErrorCode AddSamePattern(Mat Y, PetscScalar factor, Mat X)
{
  hm_entry_op op = {.kind = HM_ADD_SCALED, .factor = &factor};
  hm_status status = HM_OK;
  hm_matrix *mirror;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(X, NULL));
  PetscCall(GetMirrorToChange(Y, PETSC_FALSE, &mirror));
  if (mirror && HmHostEntries(X) != HmHostEntries(Y)) mirror = NULL;

  if (mirror) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    if (HmMatReadValues(X, &arena, &op.in)) status = HM_ERROR_DEVICE;
    PetscCall(PetscPopErrorHandler());
  }
  PetscCall(ChangeMirror(Y, mirror, "MatAXPY", &op, status));
  PetscCall(Conclude(Y, ParentAXPY(Y, factor, X, SAME_NONZERO_PATTERN), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A multigrid set-up waits for the sum of a subset, which PETSc makes row by row on one thread. */
static PetscErrorCode AXPY(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  PetscBool subset = PETSC_FALSE;
  PetscFunctionBegin;
  if (!HmMatIsOurs(Y)) PetscFunctionReturn(ParentAXPY(Y, factor, X, structure));
  if (structure == SAME_NONZERO_PATTERN) PetscFunctionReturn(AddSamePattern(Y, factor, X));

  if (structure == SUBSET_NONZERO_PATTERN) PetscCall(HmHostIsSubset(X, Y, &subset));
  if (subset) {
    PetscCall(HmHostAddSubset(Y, factor, X));
    PetscCall(MatAssemblyBegin(Y, MAT_FINAL_ASSEMBLY)); /* as PETSc's does, which also forgets a known symmetry */
    PetscCall(MatAssemblyEnd(Y, MAT_FINAL_ASSEMBLY));
  } else {
    PetscCall(ParentAXPY(Y, factor, X, structure));
  }
  PetscCall(HmMatInvalidate(Y, HM_NEW_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmMatShareAXPY(Mat A)
{
  parents_axpy[HmMatIsParallel(A)] = A->ops->axpy;
  A->ops->axpy = AXPY;
}

/* For the changes after which some version of PETSc does not raise the state. */
static PetscErrorCode Unannounced(Mat A, HmChange change, PetscErrorCode error)
{
  PetscFunctionBegin;
  PetscCall(HmMatInvalidate(A, change));
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatRetrieveValues(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->retrieve_values(A)); }
static PetscErrorCode Conjugate(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->ops.conjugate(A)); }
static PetscErrorCode RealPart(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->ops.realpart(A)); }
static PetscErrorCode ImaginaryPart(Mat A)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->ops.imaginarypart(A));
}

HM_IF_ELIMINATE_ZEROS(static PetscErrorCode EliminateZeros(HM_ELIMINATE_ZEROS_PARAMETERS) {
  return Unannounced(A, HM_NEW_PATTERN, HmMatParent(A)->ops.eliminatezeros(HM_ELIMINATE_ZEROS_ARGUMENTS));
})

/* These assemble, and then go on to write into the arrays. */
static PetscErrorCode ZeroRows(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal, Vec x, Vec b)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->ops.zerorows(A, count, rows, diagonal, x, b));
}

static PetscErrorCode ZeroRowsColumns(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal, Vec x, Vec b)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->ops.zerorowscolumns(A, count, rows, diagonal, x, b));
}

void HmMatSetUpdateOps(struct _MatOps *ops)
{
  ops->assemblyend = AssemblyEnd;
  ops->zeroentries = ZeroEntries;
  ops->scale = Scale;
  ops->shift = Shift;
  ops->diagonalscale = DiagonalScale;
  ops->axpy = AXPY;
  ops->conjugate = Conjugate;
  ops->realpart = RealPart;
  ops->imaginarypart = ImaginaryPart;
  ops->zerorows = ZeroRows;
  ops->zerorowscolumns = ZeroRowsColumns;
  HM_IF_ELIMINATE_ZEROS(ops->eliminatezeros = EliminateZeros;)
}
