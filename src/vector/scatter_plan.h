/* A scatter that is planned on the host and can be followed on either side. */
#pragma once

#include "vector/scatter_map.h"

#include <stdbool.h>

typedef struct {
  hm_scatter_map host, device;
  int32_t edges;
  bool uploaded;
} hm_scatter_plan;

/* Edge e leads from source[e] to target[e]; NULL stands for e itself. Edges with one target keep their order.
   With `every_target`, all `target_size` entries are visited, even those without a source.
   On failure too, `plan` must be destroyed. */
hm_status hm_scatter_plan_create(int64_t edges, const int32_t *source, const int32_t *target, int32_t target_size,
                                 bool every_target, hm_scatter_plan *plan);
hm_status hm_scatter_plan_destroy(hm_scatter_plan *plan);
hm_status hm_scatter_on_device(hm_scatter_plan *plan, hm_join join, const hm_scalar *from, hm_scalar *to);
void hm_scatter_on_host(const hm_scatter_plan *plan, hm_join join, const hm_scalar *from, hm_scalar *to);
/* The same for units as in hm_scatter_units(). */
hm_status hm_scatter_units_on_device(hm_scatter_plan *plan, hm_join join, size_t unit_bytes, const void *from,
                                     void *to);
void hm_scatter_units_on_host(const hm_scatter_plan *plan, hm_join join, size_t unit_bytes, const void *from, void *to);
