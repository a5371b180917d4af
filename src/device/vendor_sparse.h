/* CSR on the device, and the vendor's multiplies with it. */
#pragma once

#include "host/status.h"

typedef struct {
  int32_t rows, columns, entries;
  int32_t *start, *column;
  hm_scalar *value;
} hm_csr;

/* The vendor's own numbering. For SpMV only the second is deterministic. */
typedef enum { HM_VENDOR_DEFAULT, HM_VENDOR_ALG1, HM_VENDOR_ALG2 } hm_vendor_algorithm;

/* A preprocessed SpMV. It reads the arrays of `csr` in place, so it follows changes of value. Needs entries > 0. */
typedef struct hm_vendor_spmv hm_vendor_spmv;
HM_API hm_status hm_vendor_spmv_create(const hm_csr *csr, hm_vendor_algorithm algorithm, hm_vendor_spmv **spmv);
HM_API hm_status hm_vendor_spmv_destroy(hm_vendor_spmv **spmv);
/* y = alpha A x + beta y */
HM_API hm_status hm_vendor_spmv_apply(hm_vendor_spmv *spmv, hm_real alpha, const hm_scalar *x, hm_real beta,
                                      hm_scalar *y);
/* Y = A X for `count` columns, stored one after the other without gaps. Needs entries > 0. */
HM_API hm_status hm_vendor_spmm(const hm_csr *csr, hm_vendor_algorithm algorithm, int32_t count, const hm_scalar *x,
                                hm_scalar *y);
