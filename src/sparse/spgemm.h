/* C = A B for sparse matrices. The columns of B must be sorted in each row, and those of C come out sorted.
   No table grows with a row's length, so the memory needed is linear in the entries of A and C. */
#pragma once

#include "device/vendor_sparse.h"

/* What hm_spgemm_pattern() counts for a row that would keep one wavefront busy for seconds. */
enum { HM_ROW_TOO_COSTLY = -1 };

/* While c->column is NULL, writes the length of row i to c->start[i]. Otherwise fills in the columns.
   `scratch` holds two integers per entry of A. */
HM_API hm_status hm_spgemm_pattern(const hm_csr *a, const hm_csr *b, const hm_csr *c, int32_t *scratch);
/* Adds each entry's terms in the order of A's row. */
HM_API hm_status hm_spgemm_values(const hm_csr *a, const hm_csr *b, const hm_csr *c);
/* The number of multiplications in the product, for the flop count. It waits for the device. */
HM_API hm_status hm_spgemm_count_terms(const hm_csr *a, const hm_csr *b, int64_t *terms);
