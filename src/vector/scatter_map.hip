#include "vector/scatter_map.h"

#include "device/grid.hpp"

namespace hm
{
namespace
{
/* A thread for each of a unit's `width` parts. Width is 1 where the compiler can then drop the division, else 0. */
template <int Width>
__global__ void join_by_map(hm_scatter_map map, hm_join join, int any_width, const hm_scalar *from, hm_scalar *to)
{
  const int64_t width = Width ? Width : any_width, t = thread_in_grid() / width, part = thread_in_grid() % width;
  if (t >= map.targets) return;

  const int64_t begin = map.start ? map.start[t] : t, end = map.start ? map.start[t + 1] : t + 1;
  hm_scalar *target = to + (map.target ? map.target[t] : t) * width + part;
  hm_scalar value = join == HM_REPLACE || join == HM_SUM_OVER ? zero() : *target;
  for (int64_t k = begin; k < end; k++) {
    const hm_scalar next = from[(map.source ? map.source[k] : k) * width + part];
    if (join == HM_ADD || join == HM_SUM_OVER) value = value + next;
    else if (join == HM_REPLACE || (real_part(value) < real_part(next)) == (join == HM_KEEP_LARGER)) value = next;
  }
  *target = value;
}

template <class Word>
__global__ void replace_by_map(hm_scatter_map map, int width, const Word *from, Word *to)
{
  const int64_t t = thread_in_grid() / width, part = thread_in_grid() % width;
  if (t >= map.targets) return;

  const int64_t begin = map.start ? map.start[t] : t, last = map.start ? map.start[t + 1] - 1 : t;
  Word *target = to + (map.target ? map.target[t] : t) * width + part;
  if (last < begin) *target = 0;
  else *target = from[(map.source ? map.source[last] : last) * width + part];
}

template <class Word>
hm_status replace(const hm_scatter_map &map, size_t unit_bytes, const void *from, void *to)
{
  const int width = (int)(unit_bytes / sizeof(Word));
  return launch("gather and scatter", threads_for((int64_t)map.targets * width), replace_by_map<Word>, map, width, from,
                to);
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_scatter(const hm_scatter_map *map, hm_join join, const hm_scalar *from, hm_scalar *to)
{
  return launch("gather and scatter", threads_for(map->targets), join_by_map<1>, *map, join, 1, from, to);
}

hm_status hm_scatter_units(const hm_scatter_map *map, hm_join join, size_t unit_bytes, const void *from, void *to)
{
  const uintptr_t alignment = unit_bytes | (uintptr_t)from | (uintptr_t)to;
  if (unit_bytes == sizeof(hm_scalar) && alignment % sizeof(hm_scalar) == 0)
    return hm_scatter(map, join, static_cast<const hm_scalar *>(from), static_cast<hm_scalar *>(to));

  if (join != HM_REPLACE) {
    const int width = (int)(unit_bytes / sizeof(hm_scalar));
    return launch("gather and scatter", threads_for((int64_t)map->targets * width), join_by_map<0>, *map, join, width,
                  from, to);
  }

  if (alignment % sizeof(uint64_t) == 0) return replace<uint64_t>(*map, unit_bytes, from, to);
  if (alignment % sizeof(uint32_t) == 0) return replace<uint32_t>(*map, unit_bytes, from, to);
  return replace<uint8_t>(*map, unit_bytes, from, to);
}
