#include "petsc/mat/factor.h"

#include "petsc/mat/attempt.h"
#include "petsc/mat/factor_import.h"
#include "petsc/mat/incomplete.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/sorted.h"
#include "petsc/mat/vectors.h"
#include "petsc/vec/vec.h"

typedef struct {
  HmOrdering ordering;
  MatFactorInfo info;
  PetscBool host_solve;
  Mat matrix; /* as last analysed or factored, with sorted rows; the host factor may be asked for later */
  PetscObjectState matrix_state;

  HmIncomplete incomplete; /* factored on the device */
  bool suspect_pivot;

  Mat host;
  PetscBool host_symbolic, host_current, host_wanted;
  HmImported imported;

  hm_factors *active; /* of either */
} Factor;

static PetscBool IsSymmetric(Mat F)
{
  return F->factortype == MAT_FACTOR_CHOLESKY || F->factortype == MAT_FACTOR_ICC ? PETSC_TRUE : PETSC_FALSE;
}

static hm_status LeaveDevice(Factor *f)
{
  const hm_status status = HmIncompleteDestroy(&f->incomplete);
  f->active = NULL;
  return hm_first_failure(status, HmImportedDestroy(&f->imported));
}

static PetscErrorCode Reset(Factor *f)
{
  PetscFunctionBegin;
  HmCall(LeaveDevice(f));
  PetscCall(ISDestroy(&f->ordering.rows));
  PetscCall(ISDestroy(&f->ordering.columns));
  PetscCall(MatDestroy(&f->host));
  PetscCall(MatDestroy(&f->matrix));
  memset(f, 0, sizeof *f);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostSymbolic(Mat F)
{
  Factor *f = F->data;
  IS rows = f->ordering.rows, columns = f->ordering.columns;
  PetscFunctionBegin;
  if (f->host_symbolic) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatDestroy(&f->host));
  PetscCall(MatGetFactor(f->matrix, MATSOLVERPETSC, F->factortype, &f->host));
  PetscCheck(f->host, PETSC_COMM_SELF, PETSC_ERR_SUP, "PETSc has no %s factorisation for this matrix",
             MatFactorTypes[F->factortype]);

  const struct _MatOps *ops = f->host->ops;
  switch (F->factortype) {
  case MAT_FACTOR_LU: PetscCall(ops->lufactorsymbolic(f->host, f->matrix, rows, columns, &f->info)); break;
  case MAT_FACTOR_ILU: PetscCall(ops->ilufactorsymbolic(f->host, f->matrix, rows, columns, &f->info)); break;
  case MAT_FACTOR_ICC: PetscCall(ops->iccfactorsymbolic(f->host, f->matrix, rows, &f->info)); break;
  default: PetscCall(ops->choleskyfactorsymbolic(f->host, f->matrix, rows, &f->info));
  }
  F->info = f->host->info;
  f->host_symbolic = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostNumeric(Mat F)
{
  Factor *f = F->data;
  PetscFunctionBegin;
  PetscCall(HostSymbolic(F));
  PetscCall(MatFactorClearError(f->host));
  if (IsSymmetric(F)) PetscCall(f->host->ops->choleskyfactornumeric(f->host, f->matrix, &f->info));
  else PetscCall(f->host->ops->lufactornumeric(f->host, f->matrix, &f->info));

  F->factorerrortype = f->host->factorerrortype;
  F->factorerror_zeropivot_value = f->host->factorerror_zeropivot_value;
  F->factorerror_zeropivot_row = f->host->factorerror_zeropivot_row;
  f->host_current = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AnalyseOnDevice(Mat F, void *context)
{
  Factor *f = context;
  return HmIncompleteAnalyse(f->matrix, &f->ordering, IsSymmetric(F), &f->incomplete);
}

static PetscErrorCode FactorOnDevice(PETSC_UNUSED Mat F, void *context)
{
  Factor *f = context;
  return HmIncompleteFactor(f->matrix, &f->ordering, &f->info, &f->incomplete, &f->suspect_pivot);
}

static PetscErrorCode Import(PETSC_UNUSED Mat F, void *context)
{
  Factor *f = context;
  return HmImportFactor(f->host, &f->ordering, &f->imported);
}

/* A factor is often one rank's block of a preconditioner, where an error would leave the other ranks waiting. */
static PetscErrorCode AttemptOrUseHost(Mat F, PetscErrorCode (*step)(Mat, void *))
{
  Factor *f = F->data;
  PetscBool fits;
  PetscFunctionBegin;
  PetscCall(HmAttemptOnDevice(F, step, f, &fits));
  if (fits) PetscFunctionReturn(PETSC_SUCCESS);

  HmFallback("MatFactor", 0, "it does not fit on the device; use more GPUs");
  f->host_solve = PETSC_TRUE;
  HmCall(LeaveDevice(f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KeepMatrix(Factor *f, Mat A, const MatFactorInfo *info)
{
  PetscFunctionBegin;
  f->info = *info;
  PetscCall(MatDestroy(&f->matrix));
  PetscCall(HmMatGetSorted(A, &f->matrix));
  f->matrix_state = ((PetscObject)f->matrix)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Numeric(Mat F, Mat A, const MatFactorInfo *info)
{
  Factor *f = F->data;
  PetscFunctionBegin;
  f->active = NULL;
  f->host_current = PETSC_FALSE;
  F->factorerrortype = MAT_FACTOR_NOERROR;
  PetscCall(KeepMatrix(f, A, info));

  if (f->incomplete.factors) PetscCall(AttemptOrUseHost(F, FactorOnDevice));
  const bool on_device = f->incomplete.factors && !f->suspect_pivot;
  if (f->incomplete.factors && f->suspect_pivot)
    HmFallback("MatFactorNumeric", 0, "a pivot was small, so PETSc's own factorisation dealt with it");
  if (!on_device || f->host_wanted) PetscCall(HostNumeric(F));

  if (on_device) {
    f->active = f->incomplete.factors;
    HmCount(HM_COUNT_FACTOR);
    PetscCall(HmOperationDone((double)hm_factors_entries(f->active)));
  } else if (!f->host_solve && !F->factorerrortype && F->rmap->n) {
    PetscCall(AttemptOrUseHost(F, Import));
    f->active = f->imported.factors;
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
  PetscFunctionBegin;
  PetscCall(Reset(f));
  PetscCall(KeepOrdering(A, rows, &f->ordering.rows));
  PetscCall(KeepOrdering(A, columns, &f->ordering.columns));
  PetscCall(KeepMatrix(f, A, info));
  PetscCall(HmSettingsGetHostSolve(A, &f->host_solve));
  if (HmIsBoundToCPU(A)) f->host_solve = PETSC_TRUE;

  const bool no_fill = (F->factortype == MAT_FACTOR_ILU || F->factortype == MAT_FACTOR_ICC) && info->levels == 0;
  if (no_fill && !f->host_solve && A->rmap->n && A->rmap->n == A->cmap->n) {
    PetscCall(AttemptOrUseHost(F, AnalyseOnDevice));
    F->info.fill_ratio_given = info->fill;
    F->info.fill_ratio_needed = 1;
  }
  if (!f->incomplete.factors) PetscCall(HostSymbolic(F));

  PetscCall(MatDestroy(&f->matrix));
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

  if (!f->host_current) PetscCall(HostNumeric(F));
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
  PetscCheck(f->active || (f->host_solve && f->host_current), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The numeric factorisation is missing or has failed; repeat it before solving");

  if (IsSymmetric(F)) transposed = PETSC_FALSE;
  if (f->host_solve)
    PetscFunctionReturn((transposed ? f->host->ops->solvetranspose : f->host->ops->solve)(f->host, b, x));

  PetscCall(HmVecAcquire(&operands, b, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, x, HM_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_factors_solve(f->active, transposed, in, out),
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
  const PetscLogDouble entries = f->incomplete.factors ? (PetscLogDouble)hm_factors_entries(f->incomplete.factors) : 0;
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
                                               f->active && f->active == f->incomplete.factors ? "device" : "host",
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
  /* PETSc's own knows which matrices can be factored, and in what order. */
  PetscCall(MatGetFactor(A, MATSOLVERPETSC, type, &host));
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

PetscErrorCode HmFactorRegister(MatType matrix_type)
{
  static const MatFactorType types[] = {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY, MAT_FACTOR_ILU, MAT_FACTOR_ICC};
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++)
    PetscCall(MatSolverTypeRegister(MATSOLVERHIPSPARSE, matrix_type, types[i], GetFactor));
  PetscFunctionReturn(PETSC_SUCCESS);
}
