#include "petsc/mat/device_matrix.h"

#include "petsc/runtime/counters.h"

static void CountWorkSince(const hm_matrix *matrix, hm_matrix_work before)
{
  const hm_matrix_work now = hm_matrix_work_done(matrix);
  for (int64_t i = before.forms_built; i < now.forms_built; i++) HmCount(HM_COUNT_LAYOUT);
  for (int64_t i = before.value_uploads; i < now.value_uploads; i++) HmCount(HM_COUNT_VALUE_UPLOAD);
}

/* A call that reads the values, and so uploads them unless the device has them. */
#define CallReading(matrix, call)                                                                                      \
  do {                                                                                                                 \
    const hm_matrix_work work_before = hm_matrix_work_done(matrix);                                                    \
    if (hm_matrix_is_on_device(matrix)) HmCall(call);                                                                  \
    else HmCallLogged(HM_Upload, call);                                                                                \
    CountWorkSince(matrix, work_before);                                                                               \
  } while (0)

static double Entries(const hm_matrix *matrix) { return hm_structure_size(hm_matrix_structure(matrix)).entries; }

PetscErrorCode HmMatrixBuildForm(hm_matrix *matrix, PetscBool transposed)
{
  PetscFunctionBegin;
  if (hm_matrix_has_form(matrix, transposed)) PetscFunctionReturn(PETSC_SUCCESS);

  const hm_matrix_work before = hm_matrix_work_done(matrix);
  HmCallLogged(HM_SetUp, hm_matrix_build_form(matrix, transposed));
  CountWorkSince(matrix, before);
  PetscCall(PetscInfo(NULL, "hipmat built a %slayout for %d rows\n", transposed ? "transposed " : "",
                      hm_structure_size(hm_matrix_structure(matrix)).rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixReadValues(hm_matrix *matrix, hm_arena *arena, const PetscScalar **values)
{
  PetscFunctionBegin;
  CallReading(matrix, hm_matrix_read_values(matrix, arena, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixAcquireValues(hm_matrix *matrix, hm_access access, PetscBool keep, PetscScalar **values)
{
  PetscFunctionBegin;
  if (access & HM_READ) CallReading(matrix, hm_matrix_acquire_values(matrix, access, keep, values));
  else HmCall(hm_matrix_acquire_values(matrix, access, keep, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixGetDiagonal(hm_matrix *matrix, PetscScalar *diagonal)
{
  PetscFunctionBegin;
  CallReading(matrix, hm_matrix_diagonal(matrix, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixDescribeValues(hm_matrix *matrix, hm_values_info *info)
{
  PetscFunctionBegin;
  CallReading(matrix, hm_matrix_values_info(matrix, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixMultiply(hm_matrix *matrix, PetscBool transposed, const hm_multiply *m)
{
  PetscFunctionBegin;
  PetscCall(HmMatrixBuildForm(matrix, transposed));
  CallReading(matrix, hm_matrix_multiply(matrix, transposed, m));

  /* As AIJ counts them: without an addend, each row's first product needs no addition. */
  const int32_t first_products = m->addend || transposed ? 0 : hm_matrix_filled_rows(matrix, NULL);
  PetscCall(HmLogDeviceFlops(2 * Entries(matrix) - first_products));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatrixMultiplyColumns(hm_matrix *matrix, PetscBool transposed, const hm_block_multiply *m)
{
  PetscFunctionBegin;
  PetscCall(HmMatrixBuildForm(matrix, transposed));
  CallReading(matrix, hm_matrix_multiply_columns(matrix, transposed, m));
  PetscCall(HmLogDeviceFlops(2 * Entries(matrix) * m->count));
  PetscFunctionReturn(PETSC_SUCCESS);
}
