/* Triangular factors on the device, in the form that ilu0.h describes. */
#pragma once

#include "sparse/structure.h"
#include "sparse/triangular/ilu0.h"

typedef struct hm_factors hm_factors;

/* Entry (i, j) of the product of the factors stands for entry (row_order[i], column_order[j]) of the matrix; NULL
   orders are the identity. *factors stays NULL, without an error, if a row of the pattern lacks its diagonal. */
hm_status hm_factors_create(const hm_pattern *pattern, const hm_index *row_order, const hm_index *column_order,
                            hm_factors **factors);
/* The same in the natural order, on a structure that they then share, with its schedule. */
hm_status hm_factors_create_on(hm_structure *structure, hm_factors **factors);
hm_status hm_factors_destroy(hm_factors **factors);

/* Takes finished factors from the host. */
hm_status hm_factors_upload(hm_factors *factors, const hm_scalar *host_values);
/* ILU(0) of the matrix whose entry p in the factors' pattern is values[map[p]], or values[p] without a map. */
hm_status hm_factors_compute(hm_factors *factors, const hm_scalar *values, int32_t *map, const hm_pivot_rule *rule,
                             bool *suspect_pivot);
/* x may be b. */
hm_status hm_factors_solve(hm_factors *factors, bool transposed, const hm_scalar *b, hm_scalar *x);
/* Both factors, in the form that ilu0.h describes. */
const hm_csr *hm_factors_csr(const hm_factors *factors);
int64_t hm_factors_entries(const hm_factors *factors);
