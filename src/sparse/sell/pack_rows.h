/* Packing one range of rows, as if it were a layout of its own. */
#pragma once

#include "sparse/sell/pack.h"

/* The entries from begin[i] to end[i] of each row i in [first_row, end_row). */
typedef struct {
  hm_index first_row, end_row;
  const hm_index *begin, *end;
} hm_row_range;

static inline int hm_window_rows(const hm_sell_choice *choice)
{
  return (choice->sort_window + choice->height - 1) / choice->height * choice->height;
}

/* `packed` starts as zero but for skips_empty_rows. Of the totals, those that `packed` itself shows are left alone. */
hm_status hm_pack_rows(const hm_pattern *a, const hm_row_range *range, const hm_sell_choice *choice, hm_packed *packed,
                       hm_sell_totals *totals);
