/* A X for matrices of blocks whose rows are spread over the ranks. */
#pragma once

#include "amg/columns.hpp"

namespace hm
{
struct ParallelProduct {
  BlockPattern result;
  /* X with the rows of A's ghost columns after its own, which are still sorted. Its columns are the result's. */
  Pattern right;
  Halo fetched_entries;
  int32_t own_entries = 0;
};

hm_status plan_product(hm_ranks *ranks, const BlockPattern &a, const BlockPattern &x, ParallelProduct *product);
hm_status multiply_blocks(hm_ranks *ranks, const ParallelProduct &product, const BlockPattern &a,
                          const hm_scalar *a_values, const hm_scalar *x_values, hm_scalar *result);
} // namespace hm
