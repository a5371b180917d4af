/* Multiplies with the values of a stencil. */
#pragma once

#include "sparse/multiply.h"
#include "sparse/sell/stencil.h"

/* With a dictionary the values are codes; else they are the half of a symmetric matrix. */
typedef struct {
  const hm_stencil *stencil;
  const void *values;
  const hm_scalar *dictionary;
} hm_stencil_matrix;

/* Starting from the last rows changes no bit of the result. */
HM_API hm_status hm_spmv_stencil(const hm_stencil_matrix *a, const hm_multiply *m, bool backwards);
HM_API hm_status hm_spmv_stencil_columns(const hm_stencil_matrix *a, const hm_block_multiply *m);
