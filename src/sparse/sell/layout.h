/* The SELL layout of a pattern. It holds no values, so matrices with the same pattern can share it. */
#pragma once

#include "sparse/entry_op.h"
#include "sparse/sell/choice.h"
#include "sparse/sell/stencil.h"

/* Over the panels of a layout. */
typedef struct {
  int64_t slices, slices_by_encoding[3], shared_slices, sorted_slices, widest_slice;
  int64_t slice_columns, long_rows, segments, stored_values, index_words;
  int64_t tiles, most_tile_rows;
  double squared_slice_columns;
} hm_sell_totals;

typedef struct {
  hm_row_statistics rows;
  hm_sell_choice choice;
  hm_sell_totals totals;
  hm_stencil stencil;     /* only where its kernels suit the matrix */
  int64_t streamed_bytes; /* what one multiply reads of the layout and its values */
} hm_sell_info;

typedef struct hm_sell_layout hm_sell_layout;

HM_API hm_status hm_layout_create(const hm_csr *pattern, const hm_sell_request *request, hm_sell_layout **layout);
HM_API hm_status hm_layout_destroy(hm_sell_layout **layout);
HM_API const hm_sell_info *hm_layout_info(const hm_sell_layout *layout);
/* Whether the layout and its values are within the memory budget, and would not be with that many more bytes. */
HM_API bool hm_layout_lacks_room(const hm_sell_layout *layout, int64_t extra_bytes);

/* How many values it needs, padding included. Padding must be zero. */
HM_API size_t hm_layout_value_count(const hm_sell_layout *layout);
/* Else its kernel reads only values that are stored in full. */
HM_API bool hm_layout_reads_any_storage(const hm_sell_layout *layout);

typedef struct {
  hm_storage storage;
  void *values;
  const hm_scalar *dictionary;
} hm_sell_source;
HM_API hm_sell hm_layout_first_panel(const hm_sell_layout *layout, hm_sell_source source);

/* `row_start` is the pattern's, on the device; it may be NULL if the operation needs no places. */
HM_API hm_status hm_layout_apply(const hm_sell_layout *layout, hm_scalar *values, const int32_t *row_start,
                                 const hm_entry_op *op);
HM_API hm_status hm_layout_multiply(const hm_sell_layout *layout, hm_sell_source source, const hm_multiply *m);
/* Whether it can multiply up to HM_COLUMNS_AT_ONCE columns together. */
HM_API bool hm_layout_takes_columns(const hm_sell_layout *layout);
HM_API hm_status hm_layout_multiply_columns(const hm_sell_layout *layout, hm_sell_source source,
                                            const hm_block_multiply *m);
