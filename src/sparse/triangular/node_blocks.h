/* The square blocks that a matrix has on its diagonal, one for each node, and their inverses.
   An array of blocks holds entry c of row r's block at [c * rows + r], for c below the node limit. */
#pragma once

#include "sparse/triangular/sweep.h"

/* What SOR divides by, for nodes of one row: (diagonal + shift) / omega. Larger nodes are taken as they are. */
typedef struct {
  hm_real omega, shift;
} hm_relaxation;

/* Fills `blocks` from a, and `inverses` with those of the relaxed blocks. `singular` tells if one has a pivot of
   zero, or if a block of one row among larger ones is below `tiny`. It waits for the device. */
HM_API hm_status hm_blocks_invert(const hm_triangles *t, const hm_csr *a, hm_relaxation relaxation, hm_real tiny,
                                  hm_scalar *blocks, hm_scalar *inverses, bool *singular);
/* Gives the sweep its triangle of a, multiplied from the left by the inverses. */
HM_API hm_status hm_blocks_load_sweep(const hm_triangles *t, const hm_scalar *inverses, const hm_csr *a,
                                      const hm_sweep *sweep);
/* y = alpha B x + beta z. z may be NULL if beta is zero, and may be y; x may not. */
HM_API hm_status hm_blocks_multiply(const hm_triangles *t, hm_real alpha, const hm_scalar *blocks, const hm_scalar *x,
                                    hm_real beta, const hm_scalar *z, hm_scalar *y);
/* For nodes of one row: y = (diagonal + shift) / omega * x - y / inverses. */
HM_API hm_status hm_blocks_unscale(int32_t rows, const hm_scalar *diagonal, const hm_scalar *inverses,
                                   hm_relaxation relaxation, const hm_scalar *x, hm_scalar *y);
