/* P^T A P. Each rank multiplies its own rows of P and of A P, and sends the rows of the result that it does not own to
   their owners. */
#pragma once

#include "amg/product.hpp"

namespace hm
{
struct Galerkin {
  BlockPattern result;
  ParallelProduct ap;
  Pattern share; /* this rank's terms, with a row for each column of P */
  Halo parcels;
  int32_t kept = 0, received = 0; /* entries of the share in its own rows, and of other ranks' shares */
  PairGroups terms;               /* of each entry of the result, among those */
};

hm_status plan_galerkin(hm_ranks *ranks, const BlockPattern &a, const BlockPattern &p, Galerkin *galerkin);
hm_status compute_galerkin(hm_ranks *ranks, const Galerkin &galerkin, const BlockPattern &a, const hm_scalar *a_values,
                           const BlockPattern &p, const hm_scalar *p_values, hm_scalar *result);
} // namespace hm
