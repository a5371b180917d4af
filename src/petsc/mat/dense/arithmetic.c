/* A parallel matrix passes most of these to its local one. */
#include "petsc/mat/dense/arithmetic.h"

#include "petsc/mat/dense/norms.h"
#include "petsc/mat/dense/state.h"
#include "petsc/vec/vec.h"

static PetscErrorCode (*host_copy)(Mat, Mat, MatStructure);

static PetscErrorCode Scale(Mat A, PetscScalar alpha)
{
  PetscBool on_device;
  HmWindow y;
  PetscFunctionBegin;
  PetscCall(HmDenseChooseDevice(A, &on_device, &y));
  if (!on_device) PetscFunctionReturn(HmDenseParentOps(A)->scale(A, alpha));

  PetscCall(HmWindowAdd(alpha, y, 0, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ZeroEntries(Mat A)
{
  PetscBool on_device;
  HmWindow y;
  PetscFunctionBegin;
  PetscCall(HmDenseGetWindow(A, &y));
  if (!HmWindowSides(y)) PetscFunctionReturn(PETSC_SUCCESS);
  /* A matrix that is zeroed and then filled with MatSetValues() should not go to the device and back. */
  if (HmWindowSides(y) == HM_ON_HOST) PetscFunctionReturn(HmDenseParentOps(A)->zeroentries(A));

  PetscCall(HmDenseChooseDevice(A, &on_device, &y));
  PetscCall(on_device ? HmWindowAdd(0, y, 0, y) : HmDenseParentOps(A)->zeroentries(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseDeviceForBoth(Mat X, Mat Y, PetscBool *on_device, HmWindow *x, HmWindow *y)
{
  PetscFunctionBegin;
  *on_device = PETSC_FALSE;
  if (!HmDenseIsOurs(X) || !HmDenseIsOurs(Y) || X->rmap->n != Y->rmap->n) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDenseChooseDevice(X, on_device, x));
  if (*on_device) PetscCall(HmDenseChooseDevice(Y, on_device, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AXPY(Mat Y, PetscScalar alpha, Mat X, MatStructure structure)
{
  PetscBool on_device;
  HmWindow x, y;
  PetscFunctionBegin;
  PetscCall(ChooseDeviceForBoth(X, Y, &on_device, &x, &y));
  PetscCall(on_device ? HmWindowAdd(alpha, x, 1, y) : HmDenseParentOps(Y)->axpy(Y, alpha, X, structure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Copy(Mat X, Mat Y, MatStructure structure)
{
  PetscBool on_device;
  HmWindow x, y;
  PetscFunctionBegin;
  PetscCall(ChooseDeviceForBoth(X, Y, &on_device, &x, &y));
  if (!on_device) PetscFunctionReturn(host_copy(X, Y, structure));

  PetscCall(HmWindowAdd(1, x, 0, y));
  PetscCall(MatAssemblyBegin(Y, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(Y, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmDenseShareCopy(Mat A)
{
  host_copy = A->ops->copy;
  A->ops->copy = Copy;
}

static hm_status ScaleRows(const PetscScalar *factors, hm_panel y)
{
  for (int32_t j = 0; j < y.columns; j++)
    HM_TRY(hm_vector_binary(y.rows, HM_TIMES, factors, hm_column(y, j), hm_column(y, j)));
  return HM_OK;
}

/* Collective. The parent communicates only to scale the columns, so for the rows each rank may choose for itself. */
static PetscErrorCode DiagonalScale(Mat A, Vec left, Vec right)
{
  HmOperands operands = {.operation = "MatDiagonalScale"};
  PetscBool on_device = PETSC_FALSE;
  PetscScalar *factors;
  HmWindow window;
  hm_panel y;
  PetscFunctionBegin;
  if (!right && left && left->map->n == A->rmap->n) PetscCall(HmDenseChooseDevice(A, &on_device, &window));
  if (!on_device) PetscFunctionReturn(HmDenseParentOps(A)->diagonalscale(A, left, right));

  PetscCall(HmWindowAcquire(window, HM_READ_WRITE, &y));
  PetscCall(HmVecAcquire(&operands, left, HM_READ, &factors));
  const hm_status status = ScaleRows(factors, y);
  PetscCall(HmWindowWritten(window, HmVecReleaseAfterKernel(&operands, status, 1.0 * window.rows * window.count)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. */
static PetscErrorCode AllChooseDevice(Mat A, PetscBool *on_device, HmWindow *window)
{
  PetscFunctionBegin;
  PetscCall(HmDenseGetWindow(A, window));
  PetscCall(HmWindowReserve(*window, on_device));

  int everywhere = *on_device;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  *on_device = everywhere ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Norm(Mat A, NormType type, PetscReal *norm)
{
  PetscBool on_device = PETSC_FALSE;
  HmWindow window;
  PetscFunctionBegin;
  if (type == NORM_1 || type == NORM_FROBENIUS || type == NORM_INFINITY)
    PetscCall(AllChooseDevice(A, &on_device, &window));
  if (!on_device) PetscFunctionReturn(HmDenseParentOps(A)->norm(A, type, norm));

  PetscCall(HmWindowNorm(PetscObjectComm((PetscObject)A), window, type, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetColumnReductions(Mat A, PetscInt type, PetscReal result[])
{
  PetscBool on_device = PETSC_FALSE;
  HmWindow window;
  PetscFunctionBegin;
  if (type == NORM_1 || type == NORM_2 || type == NORM_INFINITY) PetscCall(AllChooseDevice(A, &on_device, &window));
  if (!on_device) PetscFunctionReturn(HmDenseParentOps(A)->getcolumnreductions(A, type, result));

  PetscCall(HmWindowColumnNorms(PetscObjectComm((PetscObject)A), window, (NormType)type, result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetColumnVector(Mat A, Vec v, PetscInt column)
{
  HmOperands operands = {.operation = "MatGetColumnVector"};
  PetscBool on_device = PETSC_FALSE;
  HmWindow window;
  hm_panel from;
  PetscFunctionBegin;
  if (HmVecOnDevice(v) && v->map->n == A->rmap->n) PetscCall(HmDenseChooseDevice(A, &on_device, &window));
  if (!on_device) PetscFunctionReturn(HmDenseParentOps(A)->getcolumnvector(A, v, column));

  PetscCall(HmWindowAcquire(HmWindowColumns(window, column, 1), HM_READ, &from));
  hm_panel to = from;
  PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &to.data));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_panel_copy(from, to), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmDenseSetArithmeticOps(Mat A)
{
  A->ops->diagonalscale = DiagonalScale;
  A->ops->norm = Norm;
  A->ops->getcolumnreductions = GetColumnReductions;
  if (HmDenseIsParallel(A)) return;

  A->ops->scale = Scale;
  A->ops->zeroentries = ZeroEntries;
  A->ops->axpy = AXPY;
  A->ops->getcolumnvector = GetColumnVector;
}
