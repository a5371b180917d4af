/* Moving and summing entries between arrays by index: halos, scatters and COO assembly. */
#pragma once

#include "host/status.h"

/* Target t joins from[source[k]] for k in [start[t], start[t + 1]), in that order, into to[target[t]].
   A NULL `target` or `source` is the identity; with a NULL `start` each target has one source. */
typedef struct {
  int32_t targets;
  int32_t *target, *start, *source;
} hm_scatter_map;

typedef enum {
  HM_REPLACE,  /* by the last source */
  HM_SUM_OVER, /* the sum of the sources replaces the old value */
  HM_ADD,
  HM_KEEP_LARGER,
  HM_KEEP_SMALLER,
} hm_join;

HM_API hm_status hm_scatter(const hm_scatter_map *map, hm_join join, const hm_scalar *from, hm_scalar *to);
/* The same where each index stands for `unit_bytes` bytes. HM_REPLACE moves any type; the other joins take a unit for
   a block of scalars. */
HM_API hm_status hm_scatter_units(const hm_scatter_map *map, hm_join join, size_t unit_bytes, const void *from,
                                  void *to);
