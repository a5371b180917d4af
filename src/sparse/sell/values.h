/* The values of a SELL layout. They are changed in full, and a multiply first stores them in the smallest form that
   loses nothing. Which form that is depends on the values alone, not on those that came before. */
#pragma once

#include "sparse/sell/layout.h"

typedef struct {
  bool compress;
  bool single; /* every multiply rounds, and the exact values are then dropped: they can only be loaded again */
} hm_values_request;

typedef struct hm_sell_values hm_sell_values;

/* The layout must outlast them. Their first operation must overwrite them. */
HM_API hm_status hm_values_create(const hm_sell_layout *layout, hm_values_request request, hm_sell_values **values);
/* Accepts NULL, and sets it. */
HM_API hm_status hm_values_destroy(hm_sell_values **values);

/* `row_start` is the pattern's, on the device; it may be NULL if the operation needs no places. */
HM_API hm_status hm_values_apply(hm_sell_values *values, const int32_t *row_start, const hm_entry_op *op);
HM_API hm_status hm_values_multiply(hm_sell_values *values, const hm_multiply *m);
HM_API hm_status hm_values_multiply_columns(hm_sell_values *values, const hm_block_multiply *m);

typedef struct {
  hm_storage storage;
  int distinct;           /* for codes */
  int64_t streamed_bytes; /* what a multiply reads of the matrix */
} hm_values_info;
/* Chooses the form, as a multiply would. */
HM_API hm_status hm_values_describe(hm_sell_values *values, hm_values_info *info);
