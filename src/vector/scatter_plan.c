#include "vector/scatter_plan.h"

#include "device/device.h"

#include <stdlib.h>
#include <string.h>

static bool is_identity(const int32_t *list, int32_t count)
{
  for (int32_t e = 0; list && e < count; e++)
    if (list[e] != e) return false;
  return true;
}

static hm_status keep(const int32_t *list, int32_t count, int32_t **copy)
{
  if (!list || is_identity(list, count)) return HM_OK;
  HM_TRY(HM_HOST_NEW(count, copy));
  memcpy(*copy, list, (size_t)count * sizeof *list);
  return HM_OK;
}

/* On entry next[t] is the number of edges into t. */
static hm_status group_by_target(const int32_t *source, const int32_t *target, int32_t target_size, int32_t *next,
                                 hm_scatter_plan *plan)
{
  hm_scatter_map *r = &plan->host;
  HM_TRY(HM_HOST_NEW((size_t)r->targets + 1, &r->start));
  HM_TRY(HM_HOST_NEW(plan->edges, &r->source));
  if (r->targets < target_size) HM_TRY(HM_HOST_NEW(r->targets, &r->target));
  for (int32_t t = 0, n = 0; t < target_size; t++) {
    if (r->target && !next[t]) continue;
    if (r->target) r->target[n] = t;
    r->start[n + 1] = r->start[n] + next[t];
    next[t] = r->start[n++];
  }
  for (int32_t e = 0; e < plan->edges; e++) r->source[next[target ? target[e] : e]++] = source ? source[e] : e;
  return HM_OK;
}

hm_status hm_scatter_plan_create(int64_t edges, const int32_t *source, const int32_t *target, int32_t target_size,
                                 bool every_target, hm_scatter_plan *plan)
{
  int32_t *count, reached = 0;
  memset(plan, 0, sizeof *plan);
  if (edges >= INT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE,
                   "A scatter of %lld entries on one rank is too large: the device's indices are 32-bit, so it must "
                   "have fewer than 2^31. Use more ranks",
                   (long long)edges);

  HM_TRY(HM_HOST_NEW(target_size, &count));
  plan->edges = (int32_t)edges;
  for (int32_t e = 0; e < plan->edges; e++) reached += !count[target ? target[e] : e]++;
  plan->host.targets = every_target ? target_size : reached;
  hm_status status;
  if (reached < edges || plan->host.targets > reached)
    status = group_by_target(source, target, target_size, count, plan);
  else if ((status = keep(source, plan->edges, &plan->host.source)) == HM_OK)
    status = keep(target, plan->edges, &plan->host.target);
  free(count);
  return status;
}

hm_status hm_scatter_plan_destroy(hm_scatter_plan *plan)
{
  hm_scatter_map device = plan->device;
  free(plan->host.target);
  free(plan->host.start);
  free(plan->host.source);
  memset(plan, 0, sizeof *plan);
  return HM_RELEASE_ALL(&device.target, &device.start, &device.source);
}

hm_status hm_scatter_units_on_device(hm_scatter_plan *plan, hm_join join, size_t unit_bytes, const void *from, void *to)
{
  const hm_scatter_map *host = &plan->host;
  hm_scatter_map *device = &plan->device;
  if (!plan->uploaded) {
    device->targets = host->targets;
    if (host->target && !device->target) HM_TRY(HM_CLONE(host->target, host->targets, &device->target));
    if (host->start && !device->start) HM_TRY(HM_CLONE(host->start, (size_t)host->targets + 1, &device->start));
    if (host->source && !device->source) HM_TRY(HM_CLONE(host->source, plan->edges, &device->source));
    plan->uploaded = true;
  }
  return hm_scatter_units(device, join, unit_bytes, from, to);
}

static void join_unit(hm_join join, size_t unit_bytes, const void *from, void *to)
{
  const hm_scalar *next = from;
  hm_scalar *value = to;
  for (size_t i = 0; i < unit_bytes / sizeof *value; i++) {
    if (join == HM_ADD || join == HM_SUM_OVER) value[i] += next[i];
    else if (((hm_real)value[i] < (hm_real)next[i]) == (join == HM_KEEP_LARGER)) value[i] = next[i];
  }
}

/* Inlined, so that the copy of a single scalar is no call. */
static inline __attribute__((always_inline)) void follow_map(const hm_scatter_map *map, hm_join join, size_t unit_bytes,
                                                             const char *from, char *to)
{
  for (int32_t t = 0; t < map->targets; t++) {
    const int32_t begin = map->start ? map->start[t] : t, end = map->start ? map->start[t + 1] : t + 1;
    char *target = to + (size_t)(map->target ? map->target[t] : t) * unit_bytes;
    if (join == HM_SUM_OVER) memset(target, 0, unit_bytes);

    for (int32_t k = begin; k < end; k++) {
      const char *source = from + (size_t)(map->source ? map->source[k] : k) * unit_bytes;
      if (join == HM_REPLACE) memmove(target, source, unit_bytes);
      else join_unit(join, unit_bytes, source, target);
    }
  }
}

void hm_scatter_units_on_host(const hm_scatter_plan *plan, hm_join join, size_t unit_bytes, const void *from, void *to)
{
  if (unit_bytes == sizeof(hm_scalar)) follow_map(&plan->host, join, sizeof(hm_scalar), from, to);
  else follow_map(&plan->host, join, unit_bytes, from, to);
}

hm_status hm_scatter_on_device(hm_scatter_plan *plan, hm_join join, const hm_scalar *from, hm_scalar *to)
{
  return hm_scatter_units_on_device(plan, join, sizeof *from, from, to);
}

void hm_scatter_on_host(const hm_scatter_plan *plan, hm_join join, const hm_scalar *from, hm_scalar *to)
{
  hm_scatter_units_on_host(plan, join, sizeof *from, from, to);
}
