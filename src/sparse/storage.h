/* One matrix on the device: as CSR, as SELL, or as both with the same values. */
#pragma once

#include "sparse/matrix.h"
#include "sparse/sell/sell_matrix.h"
#include "vector/scatter_map.h"

/* All zero is an empty storage. */
typedef struct {
  hm_csr csr; /* the sizes are set in either form */
  hm_sell_matrix *sell;
  hm_vendor_spmv *vendor;
  hm_vendor_algorithm spmm;
  /* Where most rows are empty, as in an off-diagonal block, the vendor sees only the others. */
  hm_scatter_map filled_rows;
  int32_t *filled_start;
  hm_scalar *filled_y;
} hm_storage;

static inline bool hm_storage_exists(const hm_storage *s) { return s->csr.start || s->sell; }
static inline bool hm_storage_multiplies(const hm_storage *s) { return s->vendor || s->sell; }

/* Each adds a form, which takes its values from the other form if there is one. On failure nothing has changed. */
hm_status hm_storage_add_csr(hm_storage *s, const hm_pattern *pattern);
hm_status hm_storage_add_multiply(hm_storage *s, const hm_pattern *pattern, const hm_format *format);
hm_status hm_storage_destroy(hm_storage *s);

hm_status hm_storage_upload(hm_storage *s, const hm_scalar *host_values);
hm_status hm_storage_zero(hm_storage *s);
hm_status hm_storage_visit(hm_storage *s, const hm_entry_op *visit);
/* The values in CSR order. If they had to be extracted, *temporary is the same array, for hm_free(); else NULL. */
hm_status hm_storage_values(hm_storage *s, hm_scalar **values, hm_scalar **temporary);

hm_status hm_storage_multiply(hm_storage *s, const hm_multiply *m);
/* Y = A X for `count` columns, stored one after the other without gaps. */
hm_status hm_storage_multiply_columns(hm_storage *s, int32_t count, const hm_scalar *x, hm_scalar *y);
