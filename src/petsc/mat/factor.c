/* The solver type hipsparse. ILU(0) and ICC(0) factor on the device. All else is factored by PETSc on the host, and
   so is any matrix with a doubtful pivot, which gives it PETSc's own shifts and reports. Solves run on the device. */
#include "petsc/mat/factor_import.h"
#include "sparse/triangular/factors.h"

typedef struct {
  IS rows, columns;
  MatFactorInfo info;
  PetscBool host_solve;

  hm_factors *incomplete; /* factored on the device */
  int32_t *source;        /* its entries' places in the matrix; NULL for the same place */
  PetscInt matrix_entries;

  Mat host;
  PetscBool host_symbolic, host_current, host_wanted;
  hm_derived_pattern imported_pattern;
  hm_factors *imported;

  hm_factors *active;
  Mat matrix; /* as last factored, in case the host factor is asked for later */
  PetscObjectState matrix_state;
} Factor;

static PetscBool IsSymmetric(Mat F)
{
  return F->factortype == MAT_FACTOR_CHOLESKY || F->factortype == MAT_FACTOR_ICC ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode Reset(Factor *f)
{
  PetscFunctionBegin;
  HmCall(hm_factors_destroy(&f->incomplete));
  HmCall(hm_factors_destroy(&f->imported));
  HmCall(hm_release(&f->source));
  hm_derived_free(&f->imported_pattern);
  PetscCall(ISDestroy(&f->rows));
  PetscCall(ISDestroy(&f->columns));
  PetscCall(MatDestroy(&f->host));
  PetscCall(MatDestroy(&f->matrix));
  memset(f, 0, sizeof *f);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostSymbolic(Mat F, Mat A)
{
  Factor *f = F->data;
  PetscFunctionBegin;
  if (f->host_symbolic) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDestroy(&f->host));
  PetscCall(MatGetFactor(A, MATSOLVERPETSC, F->factortype, &f->host));
  PetscCheck(f->host, PETSC_COMM_SELF, PETSC_ERR_SUP, "PETSc has no %s factorisation for this matrix",
             MatFactorTypes[F->factortype]);
  if (F->factortype == MAT_FACTOR_LU)
    PetscCall(f->host->ops->lufactorsymbolic(f->host, A, f->rows, f->columns, &f->info));
  else if (F->factortype == MAT_FACTOR_ILU)
    PetscCall(f->host->ops->ilufactorsymbolic(f->host, A, f->rows, f->columns, &f->info));
  else if (F->factortype == MAT_FACTOR_ICC) PetscCall(f->host->ops->iccfactorsymbolic(f->host, A, f->rows, &f->info));
  else PetscCall(f->host->ops->choleskyfactorsymbolic(f->host, A, f->rows, &f->info));
  F->info = f->host->info;
  f->host_symbolic = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostNumeric(Mat F, Mat A)
{
  Factor *f = F->data;
  PetscFunctionBegin;
  PetscCall(HostSymbolic(F, A));
  PetscCall(MatFactorClearError(f->host));
  PetscCall(
      (IsSymmetric(F) ? f->host->ops->choleskyfactornumeric : f->host->ops->lufactornumeric)(f->host, A, &f->info));
  F->factorerrortype = f->host->factorerrortype;
  F->factorerror_zeropivot_value = f->host->factorerror_zeropivot_value;
  F->factorerror_zeropivot_row = f->host->factorerror_zeropivot_row;
  f->host_current = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef hm_status (*Analysis)(Mat F, const hm_pattern *a, const hm_index *rows, const hm_index *columns);

/* Calls `analysis` with the orderings as arrays, or NULL for natural ones. */
static PetscErrorCode Analyse(Mat F, const hm_pattern *a, Analysis analysis)
{
  const Factor *f = F->data;
  const PetscInt *rows = NULL, *columns = NULL;
  PetscBool natural_rows, natural_columns;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  PetscCall(ISIdentity(f->rows, &natural_rows));
  PetscCall(ISIdentity(f->columns, &natural_columns));
  if (!natural_rows) PetscCall(ISGetIndices(f->rows, &rows));
  if (!natural_columns) PetscCall(ISGetIndices(f->columns, &columns));
  PetscCall(PetscLogEventBegin(HM_SetUp, 0, 0, 0, 0));
  const hm_status status = analysis(F, a, (const hm_index *)rows, (const hm_index *)columns);
  PetscCall(PetscLogEventEnd(HM_SetUp, 0, 0, 0, 0));
  if (!natural_rows) PetscCall(ISRestoreIndices(f->rows, &rows));
  if (!natural_columns) PetscCall(ISRestoreIndices(f->columns, &columns));
  HmCall(status);
  HmCount(HM_COUNT_ANALYSIS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status AnalyseImported(Mat F, const hm_pattern *a, const hm_index *rows, const hm_index *columns)
{
  return hm_factors_create(a, rows, columns, &((Factor *)F->data)->imported);
}

/* ICC(0) is ILU(0) of the upper triangle and its mirror image, so one kernel serves both. */
static hm_status AnalyseIncomplete(Mat F, const hm_pattern *a, const hm_index *rows, const hm_index *columns)
{
  Factor *f = F->data;
  hm_derived_pattern permuted = {0}, mirrored = {0};
  hm_status status = rows || columns ? hm_permute(a, rows, columns, &permuted) : HM_OK;
  if (permuted.start) a = &permuted.pattern;
  if (status == HM_OK && IsSymmetric(F)) status = hm_mirror_upper(a, &mirrored);
  if (mirrored.start) a = &mirrored.pattern;
  for (hm_index p = 0; mirrored.start && permuted.start && p < hm_entries(a); p++)
    mirrored.source[p] = permuted.source[mirrored.source[p]];
  const int32_t *source = mirrored.start ? mirrored.source : permuted.source;
  if (status == HM_OK && source) status = HM_CLONE(source, hm_entries(a), &f->source);
  if (status == HM_OK) status = hm_factors_create(a, rows, columns, &f->incomplete);
  hm_derived_free(&permuted);
  hm_derived_free(&mirrored);
  return status;
}

static PetscErrorCode Import(Mat F)
{
  Factor *f = F->data;
  PetscScalar *values;
  PetscFunctionBegin;
  if (!f->imported_pattern.start) PetscCall(HmImportFactorPattern(f->host, &f->imported_pattern));
  if (!f->imported) PetscCall(Analyse(F, &f->imported_pattern.pattern, AnalyseImported));
  PetscCheck(f->imported, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: PETSc's factor lacks a diagonal entry");
  PetscCall(PetscMalloc1(hm_factors_entries(f->imported), &values));
  PetscCall(HmImportFactorValues(f->host, &f->imported_pattern, values));
  const hm_status status = hm_factors_upload(f->imported, values);
  PetscCall(PetscFree(values));
  HmCall(status);
  f->active = f->imported;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeviceNumeric(Factor *f, Mat A, HmScratch *scratch, bool *suspect)
{
  const hm_pivot_rule rule = {f->info.zeropivot, f->info.shifttype == (PetscReal)MAT_SHIFT_POSITIVE_DEFINITE};
  PetscScalar *values;
  hm_pattern a;
  PetscFunctionBegin;
  PetscCall(HmHostPattern(A, &a));
  PetscCheck(hm_entries(&a) == f->matrix_entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The pattern has changed since the symbolic factorisation");
  PetscCall(HmValues(A, HM_READ, scratch, &values));
  HmCall(hm_factors_compute(f->incomplete, values, f->source, &rule, suspect));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Numeric(Mat F, Mat A, const MatFactorInfo *info)
{
  Factor *f = F->data;
  HmScratch scratch = {.count = 0};
  bool on_host = true;
  PetscFunctionBegin;
  f->info = *info;
  f->active = NULL;
  f->host_current = PETSC_FALSE;
  F->factorerrortype = MAT_FACTOR_NOERROR;
  PetscCall(PetscObjectReference((PetscObject)A));
  PetscCall(MatDestroy(&f->matrix));
  f->matrix = A;
  f->matrix_state = ((PetscObject)A)->state;
  if (f->incomplete) PetscCall(HmScratchFree(&scratch, DeviceNumeric(f, A, &scratch, &on_host)));
  if (f->incomplete && on_host)
    HmFallback("MatFactorNumeric", 0, "a pivot was small, so PETSc's own factorisation dealt with it");
  if (on_host || f->host_wanted) PetscCall(HostNumeric(F, A));
  if (!on_host) {
    f->active = f->incomplete;
    HmCount(HM_COUNT_FACTOR);
    PetscCall(HmOperationDone((double)hm_factors_entries(f->active)));
  } else if (!f->host_solve && !F->factorerrortype && F->rmap->n) {
    PetscCall(Import(F));
  }
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KeepOrdering(Mat A, IS given, IS *kept)
{
  *kept = given;
  return given ? PetscObjectReference((PetscObject)given) : ISCreateStride(PETSC_COMM_SELF, A->rmap->n, 0, 1, kept);
}

static PetscErrorCode Symbolic(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  Factor *f = F->data;
  HmSettings *settings = NULL;
  hm_pattern a;
  PetscFunctionBegin;
  PetscCall(Reset(f));
  PetscCall(KeepOrdering(A, rows, &f->rows));
  PetscCall(KeepOrdering(A, columns, &f->columns));
  if (HmMatIsOurs(A)) PetscCall(HmSettingsOf(A, &settings));
  f->info = *info;
  f->host_solve = (settings && settings->host_solve) || HmIsBoundToCPU(A) ? PETSC_TRUE : PETSC_FALSE;
  const bool no_fill = (F->factortype == MAT_FACTOR_ILU || F->factortype == MAT_FACTOR_ICC) && info->levels == 0;
  if (no_fill && !f->host_solve && A->rmap->n && A->rmap->n == A->cmap->n) {
    PetscCall(HmHostPattern(A, &a));
    f->matrix_entries = hm_entries(&a);
    PetscCall(Analyse(F, &a, AnalyseIncomplete));
    F->info.fill_ratio_given = info->fill;
    F->info.fill_ratio_needed = 1;
  }
  if (!f->incomplete) PetscCall(HostSymbolic(F, A));
  F->ops->lufactornumeric = F->ops->choleskyfactornumeric = Numeric;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SymmetricSymbolic(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  return Symbolic(F, A, order, order, info);
}

/* For what only PETSc's factor can do. Once asked for, it is made with every later factorisation. */
static PetscErrorCode HostFactor(Mat F, Mat *host)
{
  Factor *f = F->data;
  PetscFunctionBegin;
  PetscCheck(f->matrix && (f->host_current || ((PetscObject)f->matrix)->state == f->matrix_state), PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE,
             "This needs a factor on the host, but the matrix has changed since it was factored on the device; use "
             "-pc_factor_mat_solver_type petsc");
  if (!f->host_current) PetscCall(HostNumeric(F, f->matrix));
  f->host_wanted = PETSC_TRUE;
  *host = f->host;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveEither(Mat F, PetscBool transposed, Vec b, Vec x)
{
  Factor *f = F->data;
  HmOperands operands = {.operation = "MatSolve"};
  PetscScalar *in, *out;
  PetscFunctionBegin;
  if (!F->rmap->n) PetscFunctionReturn(PETSC_SUCCESS);
  if (f->host_solve)
    PetscFunctionReturn(
        (transposed && !IsSymmetric(F) ? f->host->ops->solvetranspose : f->host->ops->solve)(f->host, b, x));
  PetscCheck(f->active, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The numeric factorisation is missing or has failed; repeat it before solving");
  PetscCall(HmVecAcquire(&operands, b, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, x, HM_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_factors_solve(f->active, transposed && !IsSymmetric(F), in, out),
                                    2.0 * (double)hm_factors_entries(f->active) - F->rmap->n));
  HmCount(HM_COUNT_SOLVE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat F, Vec b, Vec x) { return SolveEither(F, PETSC_FALSE, b, x); }
static PetscErrorCode SolveTranspose(Mat F, Vec b, Vec x) { return SolveEither(F, PETSC_TRUE, b, x); }

static PetscErrorCode ForwardSolve(Mat F, Vec b, Vec x)
{
  Mat host = NULL;
  const PetscErrorCode error = HostFactor(F, &host);
  return error ? error : MatForwardSolve(host, b, x);
}

static PetscErrorCode BackwardSolve(Mat F, Vec b, Vec x)
{
  Mat host = NULL;
  const PetscErrorCode error = HostFactor(F, &host);
  return error ? error : MatBackwardSolve(host, b, x);
}

static PetscErrorCode GetDiagonal(Mat F, Vec v)
{
  Mat host = NULL;
  const PetscErrorCode error = HostFactor(F, &host);
  return error ? error : MatGetDiagonal(host, v);
}

static PetscErrorCode GetInertia(Mat F, PetscInt *negative, PetscInt *zero, PetscInt *positive)
{
  Mat host = NULL;
  const PetscErrorCode error = HostFactor(F, &host);
  return error ? error : MatGetInertia(host, negative, zero, positive);
}

static PetscErrorCode GetInfo(Mat F, MatInfoType type, MatInfo *info)
{
  const Factor *f = F->data;
  if (f->host_symbolic) return MatGetInfo(f->host, type, info);
  const PetscLogDouble entries = f->incomplete ? (PetscLogDouble)hm_factors_entries(f->incomplete) : 0;
  *info = F->info;
  info->block_size = 1;
  info->nz_used = info->nz_allocated = IsSymmetric(F) ? (entries + F->rmap->n) / 2 : entries;
  return PETSC_SUCCESS;
}

static PetscErrorCode View(Mat F, PetscViewer viewer)
{
  const Factor *f = F->data;
  PetscViewerFormat format;
  Mat host = NULL;
  PetscFunctionBegin;
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (format == PETSC_VIEWER_ASCII_INFO || format == PETSC_VIEWER_ASCII_INFO_DETAIL ||
      format == PETSC_VIEWER_ASCII_FACTOR_INFO)
    PetscFunctionReturn(PetscViewerASCIIPrintf(viewer, "factored on the %s, solved on the %s\n",
                                               f->active && f->active == f->incomplete ? "device" : "host",
                                               f->host_solve ? "host" : "device"));
  PetscCall(HostFactor(F, &host));
  PetscUseTypeMethod(host, view, viewer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetSolverType(PETSC_UNUSED Mat F, MatSolverType *type)
{
  *type = MATSOLVERHIPSPARSE;
  return PETSC_SUCCESS;
}

static PetscErrorCode Destroy(Mat F)
{
  PetscFunctionBegin;
  PetscCall(Reset(F->data));
  PetscCall(PetscFree(F->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetFactor(Mat A, MatFactorType type, Mat *factor)
{
  Factor *f;
  Mat host, F;
  PetscFunctionBegin;
  *factor = NULL;
  PetscCall(
      MatGetFactor(A, MATSOLVERPETSC, type, &host)); /* it knows which matrices can be factored, and in what order */
  if (!host) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), factor));
  F = *factor;
  PetscCall(MatSetLayouts(F, A->rmap, A->rmap));
  PetscCall(PetscObjectChangeTypeName((PetscObject)F, MATSOLVERHIPSPARSE));
  PetscCall(PetscStrallocpy(host->preferredordering[type], (char **)&F->preferredordering[type]));
  PetscCall(MatDestroy(&host));
  PetscCall(PetscFree(F->solvertype));
  PetscCall(PetscStrallocpy(MATSOLVERHIPSPARSE, &F->solvertype));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", GetSolverType));
  PetscCall(PetscNew(&f));
  F->data = f;
  F->factortype = type;
  F->canuseordering = F->preallocated = PETSC_TRUE;
  F->ops->lufactorsymbolic = F->ops->ilufactorsymbolic = Symbolic;
  F->ops->choleskyfactorsymbolic = F->ops->iccfactorsymbolic = SymmetricSymbolic;
  F->ops->solve = Solve;
  F->ops->solvetranspose = SolveTranspose;
  F->ops->getdiagonal = GetDiagonal;
  F->ops->getinfo = GetInfo;
  F->ops->getvecs = HmMatCreateVecs;
  F->ops->view = View;
  F->ops->destroy = Destroy;
  if (!IsSymmetric(F)) PetscFunctionReturn(PETSC_SUCCESS);
  F->ops->forwardsolve = ForwardSolve;
  F->ops->backwardsolve = BackwardSolve;
  F->ops->getinertia = GetInertia;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes a solver registered under a matrix's exact name before its own, so this is the default for our types. */
PetscErrorCode HmFactorRegister(void)
{
  static const MatFactorType types[] = {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY, MAT_FACTOR_ILU, MAT_FACTOR_ICC};
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
    PetscCall(MatSolverTypeRegister(MATSOLVERHIPSPARSE, HM_SEQ_SELL, types[i], GetFactor));
    if (!HM_NATIVE_HIP) PetscCall(MatSolverTypeRegister(MATSOLVERHIPSPARSE, MATSEQAIJHIPSPARSE, types[i], GetFactor));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
