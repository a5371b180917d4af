/* Dividing the rows of a panel into slices and long rows. */
#pragma once

#include "device/arena.h"
#include "sparse/sell/choice.h"
#include "sparse/sell/slice_rows.hpp"

namespace hm
{
struct SliceMembers {
  const int32_t *rows; /* within HM_NO_OFFSET of each other */
  int count;
  bool sorted;
};

struct Division {
  SliceMembers *slices;
  int32_t *long_rows;
  int32_t slice_count, long_row_count;
};

/* The division's arrays are in the arena. */
hm_status divide_rows(const RowRanges &a, const hm_sell_choice &choice, bool skips_empty_rows, hm_arena *arena,
                      Division *division);
} // namespace hm
