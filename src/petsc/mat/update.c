/* Changes of value. The simple ones are made on the host and on the device alike, so that nothing is uploaded;
   the others leave the mirror to be refreshed by its next use. */
#include "petsc/mat/mat_impl.h"

static PetscErrorCode AssemblyEnd(Mat A, MatAssemblyType type)
{
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, NULL, NULL));
  PetscCall(HmMatParent(A)->assemblyend(A, type));
  PetscCall(HmMatStateOf(A, &state));
  if (!state->mirror.survives_assembly && !HmMatIsParallel(A)) state->mirror.current = PETSC_FALSE;
  state->mirror.survives_assembly = PETSC_FALSE;
  if (A->ops->view != HmMatView) { /* a DM has put its own viewer in */
    state->view = A->ops->view;
    A->ops->view = HmMatView;
  }
  if (type == MAT_FINAL_ASSEMBLY && HmMatIsParallel(A)) { /* so that users find blocks of our type */
    const PetscBool assembled = A->assembled;
    A->assembled = PETSC_TRUE;
    PetscCall(HmMatNotice(A, NULL, NULL));
    A->assembled = assembled;
  }
  PetscCall(HmMatSettle(A, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The mirror of a sequential matrix if it is there and current, else NULL. */
static PetscErrorCode LiveMirror(Mat A, HmMirror **mirror)
{
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, NULL, NULL));
  *mirror = &((HmMatState *)A->spptr)->mirror;
  (*mirror)->transposed_current = PETSC_FALSE;
  if (!(*mirror)->current || !hm_storage_exists(&(*mirror)->plain) || !A->assembled) *mirror = NULL;
  else PetscCall(HmUseDevice());
  if (!*mirror && !HmMatIsParallel(A)) PetscCall(HmMatInvalidate(A, HM_NEW_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failure on the device must not leave the host half changed, least of all between two blocks. So the change goes
   ahead there, and the mirror's next use uploads it or reports the fault. */
static void Record(const char operation[], HmMirror *mirror, hm_status status)
{
  if (status == HM_OK) HmCount(HM_COUNT_UPDATE);
  else HmFallback(operation, 0, hm_error_text());
  mirror->current = status == HM_OK ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode Conclude(Mat A, PetscErrorCode host_error, int raises)
{
  PetscFunctionBegin;
  PetscCall(host_error ? HmMatInvalidate(A, HM_NEW_VALUES) : HmMatSettle(A, raises));
  PetscFunctionReturn(host_error);
}

static PetscErrorCode ZeroEntries(Mat A)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, NULL, NULL));
  mirror = &((HmMatState *)A->spptr)->mirror;
  mirror->transposed_current = PETSC_FALSE;
  if (hm_storage_exists(&mirror->plain)) {
    PetscCall(HmUseDevice());
    Record("MatZeroEntries", mirror, hm_storage_zero(&mirror->plain));
  } else {
    mirror->current = PETSC_FALSE;
  }
  PetscCall(Conclude(A, HmMatParent(A)->zeroentries(A), 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Scale(Mat A, PetscScalar factor)
{
  HmMirror *mirror;
  PetscFunctionBegin;
  PetscCall(LiveMirror(A, &mirror));
  /* What zero times an Inf gives is up to the host's BLAS, so the host decides. */
  if (mirror && factor == (PetscScalar)0) mirror->current = PETSC_FALSE;
  else if (mirror)
    Record("MatScale", mirror, hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_SCALE, .factor = &factor}));
  PetscCall(Conclude(A, HmMatParent(A)->scale(A, factor), 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HasWholeDiagonal(Mat A, Mat diagonal, int *whole)
{
  hm_pattern a;
  PetscFunctionBegin;
  PetscCall(HmHostPattern(diagonal, &a));
  *whole = A->rmap->rstart == A->cmap->rstart && A->rmap->rend == A->cmap->rend;
  for (hm_index i = 0; *whole && i < a.rows; i++) {
    const hm_index place = hm_find_column(a.column, a.start[i], a.start[i + 1], i);
    *whole = place < a.start[i + 1] && a.column[place] == i;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, whole, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parents insert and assemble, which would cost an upload, so a diagonal that is all there is shifted here. */
static PetscErrorCode Shift(Mat A, PetscScalar shift)
{
  HmMirror *mirror;
  hm_pattern a;
  PetscScalar *values;
  Mat block[2];
  int whole;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, block, NULL));
  PetscCall(HasWholeDiagonal(A, block[HM_DIAGONAL], &whole));
  if (!whole) PetscFunctionReturn(HmMatParent(A)->shift(A, shift));
  PetscCall(LiveMirror(block[HM_DIAGONAL], &mirror));
  if (mirror)
    Record("MatShift", mirror, hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_SHIFT, .factor = &shift}));
  PetscCall(HmHostPattern(block[HM_DIAGONAL], &a));
  PetscCall(MatSeqAIJGetArray(block[HM_DIAGONAL], &values));
  for (hm_index i = 0; i < a.rows; i++) values[hm_find_column(a.column, a.start[i], a.start[i + 1], i)] += shift;
  PetscCall(MatSeqAIJRestoreArray(block[HM_DIAGONAL], &values));
  PetscCall(HmMatSettle(block[HM_DIAGONAL], 0));
  PetscCall(HmMatSettle(A, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The host needs the factors too, so they are taken from there. */
static PetscErrorCode CloneFactors(Vec v, PetscScalar **device, hm_status *status)
{
  const PetscScalar *host;
  PetscFunctionBegin;
  if (!v || *status != HM_OK) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetArrayRead(v, &host));
  *status = HM_CLONE(host, v->map->n, device);
  PetscCall(VecRestoreArrayRead(v, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DiagonalScale(Mat A, Vec left, Vec right)
{
  HmMirror *mirror;
  Mat block[2];
  PetscFunctionBegin;
  PetscCall(LiveMirror(A, &mirror));
  if (mirror && (!left || left->map->n == A->rmap->n) && (!right || right->map->n == A->cmap->n)) {
    PetscScalar *l = NULL, *r = NULL;
    hm_status status = HM_OK;
    PetscCall(CloneFactors(left, &l, &status));
    PetscCall(CloneFactors(right, &r, &status));
    if (status == HM_OK)
      status = hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_SCALE_SIDES, .in = l, .right = r});
    Record("MatDiagonalScale", mirror, status);
    HmCall(hm_free(&l));
    HmCall(hm_free(&r));
  }
  PetscCall(Conclude(A, HmMatParent(A)->diagonalscale(A, left, right), 1));
  if (!HmMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);
  /* MPIAIJ calls its blocks' ops directly, so their state is not raised after all. */
  PetscCall(MatMPIAIJGetSeqAIJ(A, block, block + 1, NULL));
  for (int b = 0; b < 2; b++) PetscCall(HmMatSettle(block[b], 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddOnDevice(HmMirror *mirror, PetscScalar factor, Mat X, HmScratch *scratch)
{
  PetscScalar *values;
  hm_pattern x;
  PetscFunctionBegin;
  mirror->current = PETSC_FALSE;
  PetscCall(HmHostPattern(X, &x));
  if (hm_entries(&x) != mirror->plain.csr.entries) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = HmValues(X, HM_READ, scratch, &values);
  PetscCall(PetscPopErrorHandler());
  Record(
      "MatAXPY", mirror,
      error ? HM_ERROR_DEVICE
            : hm_storage_visit(&mirror->plain, &(hm_entry_op){.kind = HM_ADD_SCALED, .factor = &factor, .in = values}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AXPY(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  HmScratch scratch = {.count = 0};
  HmMirror *mirror;
  PetscFunctionBegin;
  if (structure != SAME_NONZERO_PATTERN) {
    PetscBool added = PETSC_FALSE;
    if (structure == SUBSET_NONZERO_PATTERN) PetscCall(HmMatAddSubset(Y, factor, X, &added));
    if (!added) PetscCall(HmMatParent(Y)->axpy(Y, factor, X, structure));
    PetscFunctionReturn(HmMatInvalidate(Y, HM_NEW_VALUES));
  }
  PetscCall(HmMatNotice(X, NULL, NULL));
  PetscCall(LiveMirror(Y, &mirror));
  if (mirror) PetscCall(HmScratchFree(&scratch, AddOnDevice(mirror, factor, X, &scratch)));
  PetscCall(Conclude(Y, HmMatParent(Y)->axpy(Y, factor, X, structure), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MPIAIJ passes this on to its diagonal block. A layout is not built just for the diagonal. */
static PetscErrorCode GetDiagonal(Mat A, Vec v)
{
  HmOperands operands = {.operation = "MatGetDiagonal"};
  hm_storage *storage;
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(A, NULL, NULL));
  if (HmMatIsParallel(A) || A->factortype || !HmVecOnDevice(v) || v->map->n != A->rmap->n)
    PetscFunctionReturn(HmMatParent(A)->getdiagonal(A, v));
  if (!hm_storage_exists(&((HmMatState *)A->spptr)->mirror.plain)) {
    PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &out));
    PetscFunctionReturn(HmVecRelease(&operands, HmUploadDiagonal(A, out)));
  }
  PetscCall(HmMirrorGet(A, HM_MULTIPLY, &storage));
  PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &out));
  hm_status status = hm_set_bytes(out, 0, (size_t)v->map->n * sizeof *out);
  if (status == HM_OK) status = hm_storage_visit(storage, &(hm_entry_op){.kind = HM_READ_DIAGONAL, .out = out});
  PetscCall(HmVecReleaseAfterKernel(&operands, status, 0));
  HmCount(HM_COUNT_UPDATE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For the changes after which some version of PETSc does not raise the state. */
static PetscErrorCode Unannounced(Mat A, HmChange change, PetscErrorCode error)
{
  PetscFunctionBegin;
  PetscCall(HmMatInvalidate(A, change));
  PetscFunctionReturn(error);
}

PetscErrorCode HmMatRetrieveValues(Mat A)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParentFunctions(A)->retrieve_values(A));
}
static PetscErrorCode Conjugate(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->conjugate(A)); }
static PetscErrorCode RealPart(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->realpart(A)); }
static PetscErrorCode ImaginaryPart(Mat A) { return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->imaginarypart(A)); }

HM_IF_ELIMINATE_ZEROS(static PetscErrorCode EliminateZeros(HM_ELIMINATE_ZEROS_PARAMETERS) {
  return Unannounced(A, HM_NEW_LAYOUT, HmMatParent(A)->eliminatezeros(HM_ELIMINATE_ZEROS_ARGUMENTS));
})

/* These assemble, and then go on to write into the arrays. */
static PetscErrorCode ZeroRows(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal, Vec x, Vec b)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->zerorows(A, count, rows, diagonal, x, b));
}

static PetscErrorCode ZeroRowsColumns(Mat A, PetscInt count, const PetscInt rows[], PetscScalar diagonal, Vec x, Vec b)
{
  return Unannounced(A, HM_NEW_VALUES, HmMatParent(A)->zerorowscolumns(A, count, rows, diagonal, x, b));
}

void HmMatSetUpdateOps(Mat A)
{
  A->ops->assemblyend = AssemblyEnd;
  A->ops->zeroentries = ZeroEntries;
  A->ops->scale = Scale;
  A->ops->shift = Shift;
  A->ops->diagonalscale = DiagonalScale;
  A->ops->axpy = AXPY;
  A->ops->getdiagonal = GetDiagonal;
  A->ops->conjugate = Conjugate;
  A->ops->realpart = RealPart;
  A->ops->imaginarypart = ImaginaryPart;
  A->ops->zerorows = ZeroRows;
  A->ops->zerorowscolumns = ZeroRowsColumns;
  HM_IF_ELIMINATE_ZEROS(A->ops->eliminatezeros = EliminateZeros;)
}
