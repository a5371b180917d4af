/* C = A B for sparse matrices on the device. The rows of C come out sorted, whether or not those of A and B are. */
#pragma once

#include "sparse/csr.h"

/* Allocates the pattern of c, and leaves its values NULL. `terms`, unless NULL, gets the number of multiplications.
   On failure nothing is left allocated. */
HM_API hm_status hm_product_pattern(const hm_csr *a, const hm_csr *b, hm_csr *c, int64_t *terms);

/* Each entry is a dense block, stored by rows: height x inner in A, inner x width in B, height x width in C. */
typedef struct {
  int height, inner, width;
  bool repeats; /* a row of B may hold a column twice, which is slower; rows that ascend strictly cannot */
} hm_product_form;

/* Adds each entry's terms in the order of A's row, so the result has the same bits on every run. */
HM_API hm_status hm_product_values(const hm_csr *a, const hm_csr *b, const hm_csr *c, hm_product_form form);
