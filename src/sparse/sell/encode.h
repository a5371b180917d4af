/* Writing the columns of one slice or segment in the encoding that makes it smallest. */
#pragma once

#include "sparse/sell/index_pool.h"
#include "sparse/sell/sell.h"

/* The part of a row that a layout holds. */
typedef struct {
  const hm_index *column;
  int32_t row, length;
} hm_row;

typedef struct {
  int64_t distance;
  uint64_t mask;
} hm_diagonal;

typedef struct {
  int height;
  hm_index_pool pool;
  hm_diagonal *diagonals; /* scratch */
  size_t diagonal_capacity;
} hm_encoder;

/* Sets all of `slice` but first_column. The rows must lie within HM_NO_OFFSET of each other. */
hm_status hm_encode_slice(hm_encoder *encoder, const hm_row *rows, int count, hm_slice *slice);
/* Whether those rows would be stored as shared diagonals. */
hm_status hm_has_diagonals(hm_encoder *encoder, const hm_row *rows, int count, bool *has);
/* Sets `index` and `encoding` for the segment's `length` columns. */
hm_status hm_encode_segment(hm_encoder *encoder, const hm_index *column, hm_segment *segment);
void hm_encoder_free(hm_encoder *encoder);
