/* CSR patterns between host and device, and the pattern of a product. */
#pragma once

#include "device/vendor_sparse.h"
#include "sparse/pattern.h"

/* None of these allocates values, and on failure they leave nothing allocated. */
hm_status hm_csr_upload(const hm_pattern *pattern, hm_csr *csr);
hm_status hm_csr_download(const hm_csr *csr, hm_derived_pattern *pattern);
hm_status hm_csr_product_pattern(const hm_csr *a, const hm_csr *b, hm_csr *c);
hm_status hm_csr_release(hm_csr *csr);
hm_status hm_download_indices(hm_index *host, const int32_t *device, size_t count);

/* to[p] = from[map[p]] */
hm_status hm_gather(int32_t count, int32_t *map, const hm_scalar *from, hm_scalar *to);
