/* The order in which a triangular solve takes its rows, and their division into a wavefront's tasks. */
#pragma once

#include "sparse/pattern.h"
#include "sparse/triangular/triangular.h"

typedef struct {
  int32_t *row;      /* by position */
  int32_t *position; /* by row */
  hm_task *tasks;
  size_t task_count, entries;
} hm_schedule;

/* diagonal[i] is the place of entry (i, i). Returns the first row that has none, or -1. */
hm_index hm_find_diagonals(const hm_pattern *a, int32_t *diagonal);
/* On failure too, `schedule` must be freed. */
hm_status hm_schedule_triangle(const hm_pattern *a, const int32_t *diagonal, bool lower, int wavefront,
                               hm_schedule *schedule);
void hm_schedule_free(hm_schedule *schedule);
