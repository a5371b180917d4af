/* From compressed rows to a PETSc matrix of any type. */
#include "bench.h"
#include "random.h"

PetscErrorCode WrapCsr(const Csr *csr, Mat *A)
{
  return MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, csr->rows, csr->columns, (PetscInt *)csr->start,
                                   (PetscInt *)csr->column, csr->value, A);
}

PetscErrorCode IsAij(Mat A, PetscBool *aij)
{
  MatType type;
  PetscFunctionBeginUser;
  PetscCall(MatGetType(A, &type));
  PetscCall(PetscStrbeginswith(type, MATSEQAIJ, aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RequireIlu(Mat A)
{
  MatType type;
  PetscBool sell;
  PetscFunctionBeginUser;
  PetscCall(MatGetType(A, &type));
  PetscCall(PetscStrbeginswith(type, MATSEQSELL, &sell));
  PetscCheck(!sell, PETSC_COMM_SELF, PETSC_ERR_SUP, "PETSc has no ILU(0) for %s", type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetVectorType(const Subject *subject, Mat A, VecType *type)
{
  *type = "hip";
  return subject->peer ? MatGetVecType(A, type) : PETSC_SUCCESS;
}

static PetscErrorCode InsertRows(const Csr *csr, Mat A)
{
  PetscInt *lengths;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(csr->rows, &lengths));
  for (PetscInt i = 0; i < csr->rows; i++) lengths[i] = csr_length(csr, i);
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSeqSELLSetPreallocation(A, PETSC_DEFAULT, lengths));
  PetscCall(MatXAIJSetPreallocation(A, 1, lengths, NULL, lengths, NULL));
  PetscCall(MatSetUp(A));
  for (PetscInt i = 0; i < csr->rows; i++)
    PetscCall(MatSetValues(A, 1, &i, lengths[i], (PetscInt *)csr->column + csr->start[i], csr->value + csr->start[i],
                           INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(PetscFree(lengths));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateEmptyMatrix(const Subject *subject, PetscInt rows, PetscInt columns, Mat *A)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_SELF, A));
  PetscCall(MatSetSizes(*A, rows, columns, rows, columns));
  if (*subject->prefix) PetscCall(MatSetOptionsPrefix(*A, subject->prefix));
  PetscCall(MatSetType(*A, subject->type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateHostCopy(const Subject *subject, const Csr *csr, Mat *A)
{
  PetscBool aij = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(CreateEmptyMatrix(subject, csr->rows, csr->columns, A));
  PetscCall(IsAij(*A, &aij));
  PetscCall(MatDestroy(A));
  if (!aij) PetscFunctionReturn(PETSC_SUCCESS);

  /* A matrix on lent arrays would upload them for every use. */
  Mat lent;
  PetscCall(WrapCsr(csr, &lent));
  PetscCall(MatDuplicate(lent, MAT_COPY_VALUES, A));
  PetscCall(MatDestroy(&lent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ConvertHostCopy(const Subject *subject, const Csr *csr, Mat *A)
{
  PetscFunctionBeginUser;
  if (!*A) {
    PetscCall(CreateEmptyMatrix(subject, csr->rows, csr->columns, A));
    PetscFunctionReturn(InsertRows(csr, *A));
  }

  if (*subject->prefix) PetscCall(MatSetOptionsPrefix(*A, subject->prefix));
  PetscCall(MatConvert(*A, subject->type, MAT_INPLACE_MATRIX, A));
  PetscCall(MatSetFromOptions(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateMatrix(const Subject *subject, const Csr *csr, Mat *A)
{
  PetscFunctionBeginUser;
  PetscCall(CreateHostCopy(subject, csr, A));
  PetscCall(ConvertHostCopy(subject, csr, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsCommonLine(const char line[])
{
  static const char *const starts[] = {
      "Mat Object", "type:", "rows=", "total:", "total number", "not using I", "using I", "hipmat device"};
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(starts); s++)
    if (!strncmp(line, starts[s], strlen(starts[s]))) return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscErrorCode DescribeLayout(Mat A, char text[], size_t size)
{
  static const char label[] = "layout: ";
  char *view = NULL, *rest;
  size_t bytes;
  PetscViewer viewer;
  FILE *file = open_memstream(&view, &bytes);
  PetscFunctionBeginUser;
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the view of a matrix");
  PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_SELF, file, &viewer));
  PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO));
  PetscCall(MatView(A, viewer));
  PetscCall(PetscViewerPopFormat(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCheck(!fclose(file), PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the view of a matrix");
  *text = 0;
  for (char *line = strtok_r(view, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    line += strspn(line, " ");
    if (IsCommonLine(line)) continue;
    if (!strncmp(line, label, strlen(label))) line += strlen(label);
    if (*text) PetscCall(PetscStrlcat(text, "\n    ", size));
    PetscCall(PetscStrlcat(text, line, size));
  }
  free(view);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FillVector(Vec v, const PetscScalar values[])
{
  PetscScalar *array, unused;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(VecGetArrayWrite(v, &array));
  PetscCall(PetscArraycpy(array, values, n));
  PetscCall(VecRestoreArrayWrite(v, &array));
  PetscCall(VecTDot(v, v, &unused));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FillRandom(Vec v, uint64_t seed)
{
  PetscScalar *values, unused;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(VecGetArrayWrite(v, &values));
  random_fill(seed, values, n);
  PetscCall(VecRestoreArrayWrite(v, &values));
  PetscCall(VecTDot(v, v, &unused));
  PetscFunctionReturn(PETSC_SUCCESS);
}
