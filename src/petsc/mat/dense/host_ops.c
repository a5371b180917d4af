#include "petsc/mat/dense/host_ops.h"

#include "petsc/mat/dense/state.h"

/* The error of `call`, in which the parent is given the array of A without a hold. Taking one costs as much as there
   are columns, and some of the parent's ops never restore the array. */
#define WITHOUT_HOLDS(A, call)                                                                                         \
  __extension__({                                                                                                      \
    HmDenseStateOf(A)->in_parent++;                                                                                    \
    const PetscErrorCode error_of_call = (call);                                                                       \
    HmDenseStateOf(A)->in_parent--;                                                                                    \
    error_of_call;                                                                                                     \
  })

/* The parent reports those that are out of range. */
static PetscErrorCode UseColumnsOnHost(Mat A, PetscInt count, const PetscInt columns[], hm_access access)
{
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(HmDenseGetWindow(A, &window));
  for (PetscInt j = 0; j < count; j++)
    if (columns[j] >= 0 && columns[j] < window.count)
      PetscCall(HmWindowUseOnHost(HmWindowColumns(window, columns[j], 1), access));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt columns[],
                                const PetscScalar values[], InsertMode mode)
{
  PetscFunctionBegin;
  PetscCall(UseColumnsOnHost(A, n, columns, HM_READ_WRITE));
  PetscFunctionReturn(WITHOUT_HOLDS(A, HmDenseParentOps(A)->setvalues(A, m, rows, n, columns, values, mode)));
}

static PetscErrorCode GetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt columns[],
                                PetscScalar values[])
{
  PetscFunctionBegin;
  PetscCall(UseColumnsOnHost(A, n, columns, HM_READ));
  PetscFunctionReturn(WITHOUT_HOLDS(A, HmDenseParentOps(A)->getvalues(A, m, rows, n, columns, values)));
}

/* A summary does not look at the entries. */
static PetscErrorCode View(Mat A, PetscViewer viewer)
{
  PetscBool summary;
  PetscFunctionBegin;
  PetscCall(HmViewerWantsSummary(viewer, &summary));
  if (summary) PetscCall(PetscViewerASCIIPrintf(viewer, "on the device, as densehip\n"));
  else PetscCall(HmDenseUseOnHost(A, HM_READ));
  PetscFunctionReturn(WITHOUT_HOLDS(A, HmDenseParentOps(A)->view(A, viewer)));
}

static PetscErrorCode Equal(Mat A, Mat B, PetscBool *equal)
{
  PetscErrorCode (*compare)(Mat, Mat, PetscBool *) = HmDenseParentOps(A)->equal;
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  PetscCall(HmDenseUseOnHost(B, HM_READ));

  Mat other = HmDenseIsOurs(B) ? B : A;
  HmDenseStateOf(other)->in_parent++;
  const PetscErrorCode error = WITHOUT_HOLDS(A, compare(A, B, equal));
  HmDenseStateOf(other)->in_parent--;
  PetscFunctionReturn(error);
}

/* In place, a parallel matrix is given the contents of a host one. */
static PetscErrorCode Transpose(Mat A, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmDenseParentOps(A)->transpose(A, reuse, B));
  if (reuse != MAT_REUSE_MATRIX) PetscCall(HmDenseAdopt(reuse == MAT_INPLACE_MATRIX ? A : *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SOR(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its,
                          PetscInt local_its, Vec x)
{
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  PetscCall(HmDenseParentOps(A)->sor(A, b, omega, type, shift, its, local_its, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  PetscCall(HmDenseParentOps(A)->createsubmatrix(A, rows, columns, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(HmDenseAdopt(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSubMatrices(Mat A, PetscInt count, const IS rows[], const IS columns[], MatReuse reuse,
                                        Mat *B[])
{
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  for (PetscInt i = 0; i < count && reuse == MAT_REUSE_MATRIX; i++) PetscCall(HmDenseUseOnHost((*B)[i], HM_READ_WRITE));
  PetscCall(HmDenseParentOps(A)->createsubmatrices(A, count, rows, columns, reuse, B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The block is a host matrix on a part of the array. */
static PetscErrorCode GetDiagonalBlock(Mat A, Mat *block)
{
  PetscFunctionBegin;
  PetscCall(HmDensePin(A));
  PetscCall(HmDenseParentOps(A)->getdiagonalblock(A, block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A factorisation in place gives the matrix further ops, which solve on its array. */
static PetscErrorCode LUFactor(Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  PetscFunctionBegin;
  PetscCall(HmDensePin(A));
  PetscCall(HmDenseParentOps(A)->lufactor(A, rows, columns, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CholeskyFactor(Mat A, IS order, const MatFactorInfo *info)
{
  PetscFunctionBegin;
  PetscCall(HmDensePin(A));
  PetscCall(HmDenseParentOps(A)->choleskyfactor(A, order, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode QRFactor(Mat A, IS columns, const MatFactorInfo *info)
{
  PetscFunctionBegin;
  PetscCall(HmDensePin(A));
  HmDenseCallParent(A, "MatQRFactor_C", (Mat, IS, const MatFactorInfo *), (A, columns, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ConvertToAIJ(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const char *name = HmDenseIsParallel(A) ? "MatConvert_mpidense_mpiaij_C" : "MatConvert_seqdense_seqaij_C";
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  HmDenseCallParent(A, name, (Mat, MatType, MatReuse, Mat *), (A, type, reuse, B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseSetHostMethods(Mat A)
{
  static const HmDenseMethod methods[] = {
      HM_DENSE_METHOD("MatQRFactor", QRFactor),
      HM_DENSE_METHOD("MatConvert_seqdense_seqaij", ConvertToAIJ),
      HM_DENSE_METHOD("MatConvert_mpidense_mpiaij", ConvertToAIJ),
  };
  struct _MatOps *ops = A->ops;

  ops->transpose = Transpose;
  ops->createsubmatrix = CreateSubMatrix;
  ops->createsubmatrices = CreateSubMatrices;
  if (ops->view == HmDenseParentOps(A)->view) ops->view = View;

  if (HmDenseIsParallel(A)) {
    ops->getdiagonalblock = GetDiagonalBlock;
  } else {
    ops->setvalues = SetValues;
    ops->getvalues = GetValues;
    ops->equal = Equal;
    ops->sor = SOR;
    ops->lufactor = LUFactor;
    ops->choleskyfactor = CholeskyFactor;
  }
  return HmDenseOverride(A, PETSC_STATIC_ARRAY_LENGTH(methods), methods);
}
