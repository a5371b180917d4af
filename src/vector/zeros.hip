#include "vector/zeros.h"

#include "primitives/reduce.hpp"

using namespace hm;

hm_status hm_count_zeros(int32_t n, const hm_scalar *x, int64_t *zeros)
{
  Tally<1> found;
  HM_TRY(tally(
      "count of zeros", n, &found, HM_LAMBDA(int32_t i, Tally<1> & t) { t.sum[0] += x[i] == zero(); }));
  *zeros = (int64_t)found.sum[0];
  return HM_OK;
}
