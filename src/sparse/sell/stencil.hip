#include "sparse/sell/stencil.h"

#include "primitives/reduce.hpp"
#include "sparse/sell/key_set.hpp"

#include <algorithm>

namespace hm
{
namespace
{
/* A stencil with no more places than this for each entry is taken at once, and one with more than the second never. */
constexpr double snug = 1.25, loosest = 2.5;

struct Distances {
  KeySet<2 * HM_MAX_POINTS> set;
  int32_t found[2 * HM_MAX_POINTS];
};

enum { LOWER, UPPER, UNSORTED, SUMS };

hm_status try_node_rows(hm_csr a, int32_t node_rows, hm_stencil *s)
{
  HM_ARENA(arena);
  Distances *d, host;
  Tally<SUMS> seen;
  HM_TRY(HM_TEMPORARY(&arena, 1, &d));
  HM_TRY(hm_set_bytes(d, 0xff, sizeof *d));
  HM_TRY(tally(
      "distances of a stencil", a.rows, &seen, HM_LAMBDA(int32_t i, Tally<SUMS> & t) {
        if (d->set.is_full()) return;
        int32_t before = -1;
        for (int32_t p = a.start[i]; p < a.start[i + 1]; p++) {
          const int32_t j = a.column[p], distance = j / node_rows - i / node_rows;
          t.sum[LOWER] += j < i;
          t.sum[UPPER] += j > i;
          t.sum[UNSORTED] += j <= before;
          before = j;
          const int number = d->set.insert((uint32_t)distance);
          if (number >= 0 && number < HM_MAX_POINTS) d->found[number] = distance;
        }
      }));
  HM_TRY(hm_download(&host.set.last_number, &d->set.last_number, sizeof(int)));

  *s = {};
  if (host.set.last_number >= HM_MAX_POINTS || seen.sum[UNSORTED]) return HM_OK;
  s->nodes = a.rows / node_rows;
  s->node_rows = node_rows;
  s->points = host.set.last_number + 1;
  HM_TRY(hm_download(s->distance, d->found, (size_t)s->points * sizeof *s->distance));
  std::sort(s->distance, s->distance + s->points);

  s->balanced = seen.sum[LOWER] == seen.sum[UPPER];
  for (int p = 0; p < s->points; p++) s->balanced &= s->distance[p] == -s->distance[s->points - 1 - p];
  return HM_OK;
}
} // namespace
} // namespace hm

hm_status hm_find_stencil(const hm_csr *a, const hm_row_statistics *rows, hm_stencil *stencil)
{
  using namespace hm;
  double least = loosest;
  *stencil = {};
  if (a->rows != a->columns || !a->entries) return HM_OK;

  for (int32_t n = 1; n <= HM_MAX_NODE_ROWS && least > snug; n++) {
    if (a->rows % n || rows->longest_row % n || rows->longest_row > (int64_t)n * HM_MAX_POINTS) continue;

    hm_stencil s;
    HM_TRY(try_node_rows(*a, n, &s));
    const double places = (double)a->rows * n * s.points / a->entries;
    if (!s.points || places >= least) continue;
    least = places;
    *stencil = s;
  }
  return HM_OK;
}
