/* Writing the columns of slices and segments in the encoding that makes each smallest. Planning fills in a
   descriptor but for its `index`, and gives the size of its index block; writing fills that block. */
#pragma once

#include "sparse/sell/divide.hpp"
#include "sparse/sell/layout.h"

namespace hm
{
/* Block b has the units from start[b] to start[b + 1], each of HM_INDEX_ALIGNMENT words. */
struct IndexBlocks {
  int32_t *start;
  uint32_t *word; /* zeros until they are written */

  HM_DEVICE uint32_t *operator[](int32_t b) const { return word + (size_t)start[b] * HM_INDEX_ALIGNMENT; }
};

/* `units` gets the sizes. This adds to the totals of slices. */
hm_status plan_slices(const RowRanges &a, const Division &division, hm_sell *sell, int32_t *units,
                      hm_sell_totals *totals);
hm_status write_slices(const RowRanges &a, const Division &division, const hm_sell &sell, IndexBlocks blocks);

/* Sets segment_count, and in the arena where each long row's segments start. */
hm_status count_segments(const RowRanges &a, const Division &division, int32_t segment_length, hm_arena *arena,
                         hm_sell *sell, int32_t **first_part);
hm_status plan_segments(const RowRanges &a, const Division &division, const int32_t *first_part, hm_sell *sell,
                        int32_t *units, size_t *values);
hm_status write_segments(const RowRanges &a, const hm_sell &sell, IndexBlocks blocks);
} // namespace hm
