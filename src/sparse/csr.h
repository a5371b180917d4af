/* CSR patterns between host and device. */
#pragma once

#include "device/vendor_sparse.h"
#include "sparse/pattern.h"

#include <stdbool.h>

/* None of these allocates values, and on failure they leave nothing allocated. */
HM_API hm_status hm_csr_upload(const hm_pattern *pattern, hm_csr *csr);
HM_API hm_status hm_csr_download(const hm_csr *csr, hm_derived_pattern *pattern);
HM_API hm_status hm_csr_release(hm_csr *csr);
HM_API hm_status hm_download_indices(hm_index *host, const int32_t *device, size_t count);

/* Entry p of the transpose, whose rows are sorted, is entry (*source)[p] of a. The caller frees both. */
HM_API hm_status hm_csr_transpose(const hm_csr *a, hm_csr *transpose, int32_t **source);
/* Whether the columns of every row ascend strictly. */
HM_API hm_status hm_csr_is_sorted(const hm_csr *pattern, bool *sorted);

HM_API hm_status hm_csr_longest_row(const hm_csr *pattern, int32_t *length);

/* to[p] = from[map[p]] */
HM_API hm_status hm_gather(int32_t count, const int32_t *map, const hm_scalar *from, hm_scalar *to);
