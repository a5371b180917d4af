#include "petsc/mat/dense/mult.h"

#include "petsc/mat/dense/state.h"
#include "petsc/vec/vec.h"

typedef enum { PLAIN, TRANSPOSED, HERMITIAN } Form;

/* y = A x, plus the addend if there is one. Only the columns from `first` up to `end` take part, and so only those
   entries of the short vector, which is x for the plain form and y for the others. */
typedef struct {
  Form form;
  Vec x, addend, y;
  PetscInt first, end;
} Request;

static PetscErrorCode ApplyRangeOnHost(Mat A, const Request *r)
{
  const char *name = r->form == PLAIN ? "MatMultColumnRange_C" : "MatMultHermitianTransposeColumnRange_C";
  const char *adding = r->form == PLAIN ? "MatMultAddColumnRange_C" : "MatMultHermitianTransposeAddColumnRange_C";
  PetscFunctionBegin;
  if (r->addend)
    HmDenseCallParent(A, adding, (Mat, Vec, Vec, Vec, PetscInt, PetscInt),
                      (A, r->x, r->addend, r->y, r->first, r->end));
  else HmDenseCallParent(A, name, (Mat, Vec, Vec, PetscInt, PetscInt), (A, r->x, r->y, r->first, r->end));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyOnHost(Mat A, const Request *r)
{
  const struct _MatOps *p = HmDenseParentOps(A);
  PetscErrorCode (*const plain[])(Mat, Vec, Vec) = {p->mult, p->multtranspose, p->multhermitiantranspose};
  PetscErrorCode (*const adding[])(Mat, Vec, Vec, Vec) = {p->multadd, p->multtransposeadd,
                                                          p->multhermitiantransposeadd};
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  if (r->end - r->first != A->cmap->n) PetscFunctionReturn(ApplyRangeOnHost(A, r));

  PetscCall(r->addend ? adding[r->form](A, r->x, r->addend, r->y) : plain[r->form](A, r->x, r->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status Multiply(const Request *r, hm_panel a, hm_panel brief, hm_panel tall)
{
  const PetscScalar one = 1, beta = r->addend != NULL;
  if (r->form == PLAIN) return hm_panel_multiply(&one, a, brief, false, &beta, tall);
  return hm_panel_inner(a, r->form == HERMITIAN, tall, r->addend != NULL, brief);
}

/* Block methods keep the short vector on the host on purpose, so that is not counted as a fallback. */
static PetscErrorCode MultiplyWithHostVector(const Request *r, hm_panel a, Vec v, hm_panel tall)
{
  const PetscScalar *in;
  PetscScalar *out;
  hm_panel brief;
  HM_ARENA(arena);
  PetscFunctionBegin;
  HmCall(hm_panel_temporary(&arena, a.columns, 1, &brief));
  PetscCall(VecGetArrayRead(v, &in));
  hm_status status = a.columns ? hm_panel_upload(brief, in + r->first, 0) : HM_OK;
  PetscCall(VecRestoreArrayRead(v, &in));
  HmCall(status);

  HmCall(Multiply(r, a, brief, tall));
  if (r->form == PLAIN || !a.columns) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(VecGetArray(v, &out));
  status = hm_panel_download(out + r->first, 0, brief);
  PetscCall(VecRestoreArray(v, &out));
  PetscFunctionReturn(HmError(status));
}

static PetscErrorCode MultiplyOnDevice(const Request *r, HmWindow window, HmOperands *operands)
{
  const bool plain = r->form == PLAIN;
  hm_panel a, tall = {NULL, window.rows, window.rows, 1}, brief = {NULL, window.count, window.count, 1};
  Vec v = plain ? r->x : r->y;
  PetscFunctionBegin;
  PetscCall(HmWindowAcquire(window, HM_READ, &a));
  if (plain) PetscCall(HmVecAcquire(operands, r->y, r->addend ? HM_READ_WRITE : HM_WRITE, &tall.data));
  else PetscCall(HmVecAcquire(operands, r->x, HM_READ, &tall.data));
  if (!HmVecOnDevice(v)) PetscFunctionReturn(MultiplyWithHostVector(r, a, v, tall));

  const bool keeps_entries = r->addend || window.count < v->map->n;
  const hm_access result_access = keeps_entries ? HM_READ_WRITE : HM_WRITE;
  PetscCall(HmVecAcquire(operands, v, plain ? HM_READ : result_access, &brief.data));
  if (brief.data) brief.data += r->first;
  HmCall(Multiply(r, a, brief, tall));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(Mat A, Request r)
{
  HmOperands operands = {.operation = r.form == PLAIN ? "MatMult" : "MatMultTranspose"};
  Vec brief = r.form == PLAIN ? r.x : r.y, tall = r.form == PLAIN ? r.y : r.x;
  PetscBool on_device;
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(HmDenseChooseDevice(A, &on_device, &window));
  if (!on_device) PetscFunctionReturn(ApplyOnHost(A, &r));

  PetscCheck(tall->map->n == window.rows && r.first >= 0 && r.first <= r.end &&
                 r.end <= PetscMin(brief->map->n, window.count),
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The local sizes of the vectors do not match the dense matrix");
  if (r.addend) PetscCall(VecCopy(r.addend, r.y));

  window = HmWindowColumns(window, r.first, r.end - r.first);
  PetscCall(HmVecRelease(&operands, MultiplyOnDevice(&r, window, &operands)));
  HmCount(r.form == PLAIN ? HM_COUNT_MULT : HM_COUNT_MULT_TRANSPOSE);
  PetscCall(HmOperationDone(2.0 * window.rows * window.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyWhole(Mat A, Form form, Vec x, Vec addend, Vec y)
{
  return Apply(A, (Request){form, x, addend, y, 0, A->cmap->n});
}

static PetscErrorCode Mult(Mat A, Vec x, Vec y) { return ApplyWhole(A, PLAIN, x, NULL, y); }
static PetscErrorCode MultAdd(Mat A, Vec x, Vec z, Vec y) { return ApplyWhole(A, PLAIN, x, z, y); }
static PetscErrorCode MultTranspose(Mat A, Vec x, Vec y) { return ApplyWhole(A, TRANSPOSED, x, NULL, y); }
static PetscErrorCode MultTransposeAdd(Mat A, Vec x, Vec z, Vec y) { return ApplyWhole(A, TRANSPOSED, x, z, y); }
static PetscErrorCode MultHermitian(Mat A, Vec x, Vec y) { return ApplyWhole(A, HERMITIAN, x, NULL, y); }
static PetscErrorCode MultHermitianAdd(Mat A, Vec x, Vec z, Vec y) { return ApplyWhole(A, HERMITIAN, x, z, y); }

static PetscErrorCode MultAddRange(Mat A, Vec x, Vec z, Vec y, PetscInt first, PetscInt end)
{
  return Apply(A, (Request){PLAIN, x, z, y, first, end});
}

static PetscErrorCode MultHermitianAddRange(Mat A, Vec x, Vec z, Vec y, PetscInt first, PetscInt end)
{
  return Apply(A, (Request){HERMITIAN, x, z, y, first, end});
}

static PetscErrorCode MultRange(Mat A, Vec x, Vec y, PetscInt first, PetscInt end)
{
  return MultAddRange(A, x, NULL, y, first, end);
}

static PetscErrorCode MultHermitianRange(Mat A, Vec x, Vec y, PetscInt first, PetscInt end)
{
  return MultHermitianAddRange(A, x, NULL, y, first, end);
}

/* Where the parent has no Hermitian forms, PETSc builds them from the others. */
PetscErrorCode HmDenseSetMultMethods(Mat A)
{
  static const HmDenseMethod ranges[] = {
      HM_DENSE_METHOD("MatMultColumnRange", MultRange),
      HM_DENSE_METHOD("MatMultAddColumnRange", MultAddRange),
      HM_DENSE_METHOD("MatMultHermitianTransposeColumnRange", MultHermitianRange),
      HM_DENSE_METHOD("MatMultHermitianTransposeAddColumnRange", MultHermitianAddRange),
  };
  struct _MatOps *ops = A->ops;
  if (HmDenseIsParallel(A)) return PETSC_SUCCESS;

  ops->mult = Mult;
  ops->multadd = MultAdd;
  ops->multtranspose = MultTranspose;
  ops->multtransposeadd = MultTransposeAdd;
  if (ops->multhermitiantranspose) ops->multhermitiantranspose = MultHermitian;
  if (ops->multhermitiantransposeadd) ops->multhermitiantransposeadd = MultHermitianAdd;
  return HmDenseOverride(A, PETSC_STATIC_ARRAY_LENGTH(ranges), ranges);
}
