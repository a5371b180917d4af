/* The calls on an hm_matrix that may build a form or upload values, with PETSc's errors, log events and counters. */
#pragma once

#include "petsc/runtime/runtime.h"
#include "sparse/matrix.h"

PetscErrorCode HmMatrixBuildForm(hm_matrix *matrix, PetscBool transposed);
PetscErrorCode HmMatrixReadValues(hm_matrix *matrix, hm_arena *arena, const PetscScalar **values);
PetscErrorCode HmMatrixAcquireValues(hm_matrix *matrix, hm_access access, PetscBool keep, PetscScalar **values);
PetscErrorCode HmMatrixGetDiagonal(hm_matrix *matrix, PetscScalar *diagonal);

/* These two log their flops. */
PetscErrorCode HmMatrixDescribeValues(hm_matrix *matrix, hm_values_info *info);
PetscErrorCode HmMatrixMultiply(hm_matrix *matrix, PetscBool transposed, const hm_multiply *m);
PetscErrorCode HmMatrixMultiplyColumns(hm_matrix *matrix, PetscBool transposed, const hm_block_multiply *m);
