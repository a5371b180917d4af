/* Cutting a pattern into slices and segments, on the host. */
#pragma once

#include "sparse/sell/choice.h"
#include "sparse/sell/encode.h"
#include "sparse/sell/layout.h"

typedef struct {
  hm_slice *slices;
  hm_segment *segments;
  size_t slice_count, segment_count, slice_capacity, segment_capacity;
  uint64_t slice_columns, segment_values;
  bool skips_empty_rows; /* then a multiply can only add to y */
  hm_encoder encoder;    /* holds the index words */
} hm_packed;

/* Packs the entries from begin[i] to end[i] of each row i. On failure too, `packed` must be freed. */
hm_status hm_pack(const hm_pattern *a, const hm_index *begin, const hm_index *end, const hm_sell_choice *choice,
                  bool only_adds, hm_packed *packed, hm_sell_totals *totals);
void hm_packed_free(hm_packed *packed);
