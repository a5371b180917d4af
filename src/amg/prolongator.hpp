/* The values of the tentative prolongator, and smoothing it. */
#pragma once

#include "amg/product.hpp"

namespace hm
{
/* P has a block for each member of an aggregate. Over each aggregate, modes = P coarse_modes, and P's columns are
   orthonormal, but for those beyond the aggregate's number of unknowns, which are zero. */
hm_status orthogonalise(hm_ranks *ranks, const BlockPattern &p, const hm_scalar *modes, hm_scalar *p_values,
                        hm_scalar *coarse_modes);

/* On entry `smoothed` holds A P; on return, P - weight D^-1 A P. Every row of A must have its diagonal block. */
hm_status damp_product(const BlockPattern &a, const hm_scalar *a_values, const ParallelProduct &ap,
                       const hm_scalar *p_values, hm_real weight, hm_scalar *smoothed);
} // namespace hm
