/* Packing the SELL layout of one range of columns, on the device. */
#pragma once

#include "sparse/sell/layout.h"

typedef struct {
  hm_sell sell; /* without values */
  hm_chunks chunks;
  hm_tiles tiles;
  size_t slice_values, segment_values; /* how many it needs */
  bool skips_empty_rows;               /* then a multiply can only add to y */
} hm_panel;

/* Packs panel `number` of the choice's, and adds it to the totals. On failure too, the panel must be destroyed. */
HM_API hm_status hm_panel_pack(const hm_csr *a, const hm_sell_choice *choice, int number, hm_panel *panel,
                               hm_sell_totals *totals);
HM_API hm_status hm_panel_destroy(hm_panel *panel);
