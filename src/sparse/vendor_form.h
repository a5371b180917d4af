/* A CSR matrix as the vendor multiplies with it. It reads the arrays in place, so it follows changes of value. */
#pragma once

#include "sparse/csr.h"
#include "sparse/multiply.h"
#include "vector/scatter_map.h"

typedef struct {
  hm_csr csr;
  hm_vendor_spmv *spmv;
  int32_t filled_rows;
  /* Where most rows are empty, as in an off-diagonal block, the vendor sees only the others. */
  int32_t *filled, *filled_start;
  hm_scalar *filled_y;
} hm_vendor_form;

/* On failure too, the form must be destroyed. That leaves the arrays of `csr` alone. */
HM_API hm_status hm_vendor_form_create(const hm_csr *csr, hm_vendor_algorithm algorithm, hm_vendor_form *form);
HM_API hm_status hm_vendor_form_destroy(hm_vendor_form *form);
HM_API hm_status hm_vendor_form_multiply(const hm_vendor_form *form, const hm_multiply *m);
