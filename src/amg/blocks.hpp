/* Between the scalar matrices that multiply and the matrices of blocks that are coarsened. On a single rank with one
   unknown to a node they are the same, and share their structure. */
#pragma once

#include "amg/amg.h"
#include "amg/columns.hpp"

namespace hm
{
/* A block is there if any of its entries is. The scalar rows may be in any order, and may repeat a column. */
hm_status pattern_of_blocks(hm_ranks *ranks, const hm_parallel_matrix &a, BlockPattern *blocks);
/* They are valid until the arena ends or `a` is used in another way. */
hm_status values_of_blocks(const hm_parallel_matrix &a, const BlockPattern &blocks, hm_arena *arena,
                           const hm_scalar **values);

/* On failure too, `a` must be released. */
hm_status create_scalar_matrix(hm_ranks *ranks, const BlockPattern &blocks, const hm_format &format,
                               hm_parallel_matrix *a);
hm_status set_scalar_values(const BlockPattern &blocks, const hm_scalar *values, const hm_parallel_matrix &a);
} // namespace hm
