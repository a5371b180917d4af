/* A sparsity pattern on the host, in CSR form. */
#pragma once

#include "host/status.h"

typedef struct {
  hm_index rows, columns;
  const hm_index *start, *column;
} hm_pattern;

/* A pattern made from others, with the place from which each of its entries came. */
typedef struct {
  hm_pattern pattern;
  hm_index *start, *column;
  int32_t *source;
} hm_derived_pattern;

static inline hm_index hm_entries(const hm_pattern *a) { return a->start[a->rows]; }

/* Refuses what the device's 32-bit indices cannot address. */
HM_API hm_status hm_check_size(int64_t rows, int64_t columns, int64_t entries);

/* Zeroed arrays to be filled in. */
hm_status hm_derived_create(hm_index rows, hm_index columns, int64_t entries, hm_derived_pattern *derived);
void hm_derived_free(hm_derived_pattern *derived);

hm_status hm_transpose(const hm_pattern *a, hm_derived_pattern *transposed);
/* Entry (i, j) of the result is entry (row_order[i], column_order[j]) of the square pattern a. */
hm_status hm_permute(const hm_pattern *a, const hm_index *row_order, const hm_index *column_order,
                     hm_derived_pattern *permuted);
/* The upper triangle of a, mirrored into the lower. Sorted if a is. */
hm_status hm_mirror_upper(const hm_pattern *a, hm_derived_pattern *symmetric);

/* The first place in [begin, end) whose column is not below `key`. */
static inline hm_index hm_find_column(const hm_index *column, hm_index begin, hm_index end, hm_index key)
{
  while (begin < end) {
    const hm_index middle = begin + (end - begin) / 2;
    if (column[middle] < key) begin = middle + 1;
    else end = middle;
  }
  return begin;
}
