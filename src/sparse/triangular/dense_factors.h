/* Small factors as one dense array, which a single block solves with. The coarsest level of a multigrid has nearly as
   many levels of rows as rows, and a sweep waits for memory at each. */
#pragma once

#include "device/vendor_sparse.h"

/* Whether that is faster than sweeps with so many levels in each triangle. */
HM_API bool hm_dense_factors_pay(int32_t rows, int32_t levels);
/* Spreads factors, in the form that ilu0.h describes, over rows x rows entries. */
HM_API hm_status hm_dense_factors_load(const hm_csr *factors, hm_scalar *dense);
/* With the orders of factors.h, on the device. x may be b. */
HM_API hm_status hm_dense_factors_solve(int32_t rows, const hm_scalar *dense, const int32_t *row_order,
                                        const int32_t *column_order, const hm_scalar *b, hm_scalar *x);
