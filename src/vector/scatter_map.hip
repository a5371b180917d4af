#include "vector/scatter_map.h"

#include "device/grid.hpp"

namespace hm
{
namespace
{
__global__ void scatter_by_map(hm_scatter_map route, hm_join join, const hm_scalar *from, hm_scalar *to)
{
  const int64_t t = thread_in_grid();
  if (t >= route.targets) return;
  const int64_t begin = route.start ? route.start[t] : t, end = route.start ? route.start[t + 1] : t + 1;
  hm_scalar *target = to + (route.target ? route.target[t] : t);
  hm_scalar value = join == HM_REPLACE || join == HM_SUM_OVER ? zero() : *target;
  for (int64_t k = begin; k < end; k++) {
    const hm_scalar next = from[route.source ? route.source[k] : k];
    if (join == HM_ADD || join == HM_SUM_OVER) value = value + next;
    else if (join == HM_REPLACE || (real_part(value) < real_part(next)) == (join == HM_KEEP_LARGER)) value = next;
  }
  *target = value;
}
} // namespace
} // namespace hm

hm_status hm_scatter(const hm_scatter_map *route, hm_join join, const hm_scalar *from, hm_scalar *to)
{
  return hm::launch("gather and scatter", hm::threads_for(route->targets), hm::scatter_by_map, *route, join, from, to);
}
