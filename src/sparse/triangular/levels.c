/* A row's level is one more than the highest level among the rows that it needs. Rows are grouped by level and,
   inside a level, by the number of lanes that they get. */
#include "sparse/triangular/levels.h"

#include <stdlib.h>
#include <string.h>

enum { ENTRIES_PER_LANE = 4 /* what the solve loads before it waits */, LANE_CLASSES = 7 };

typedef struct {
  const hm_pattern *a;
  const int32_t *diagonal;
  bool lower;
  int wavefront;
} triangle;

static hm_index row_begin(const triangle *t, hm_index i) { return t->lower ? t->a->start[i] : t->diagonal[i] + 1; }
static hm_index row_end(const triangle *t, hm_index i) { return t->lower ? t->diagonal[i] : t->a->start[i + 1]; }

static int lane_bits(const triangle *t, hm_index length)
{
  int bits = 0;
  while (1 << bits < t->wavefront && length > ENTRIES_PER_LANE << bits) bits++;
  return bits;
}

hm_index hm_find_diagonals(const hm_pattern *a, int32_t *diagonal)
{
  for (hm_index i = 0; i < a->rows; i++) {
    hm_index p = a->start[i];
    while (p < a->start[i + 1] && a->column[p] < i) p++;
    if (p == a->start[i + 1] || a->column[p] != i) return i;
    diagonal[i] = (int32_t)p;
  }
  return -1;
}

/* Returns the number of levels. */
static int32_t find_levels(const triangle *t, int32_t *level)
{
  int32_t count = 0;
  for (hm_index step = 0; step < t->a->rows; step++) {
    const hm_index i = t->lower ? step : t->a->rows - 1 - step, end = row_end(t, i);
    int32_t mine = 0;
    for (hm_index p = row_begin(t, i); p < end; p++)
      mine = level[t->a->column[p]] < mine ? mine : level[t->a->column[p]] + 1;
    level[i] = mine;
    count = mine < count ? count : mine + 1;
  }
  return count;
}

/* Rows of one level and class. */
typedef struct {
  int32_t next, longest;
} group;

static hm_status make_room_for_task(hm_schedule *s, size_t *capacity)
{
  if (s->task_count < *capacity) return HM_OK;

  const size_t larger = 2 * s->task_count + 1;
  hm_task *tasks = realloc(s->tasks, larger * sizeof *tasks);
  if (!tasks) return hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory: wanted %zu bytes", larger * sizeof *tasks);
  s->tasks = tasks;
  *capacity = larger;
  return HM_OK;
}

static hm_status add_tasks(hm_schedule *s, size_t *capacity, int32_t begin, const group *g, int bits, const triangle *t)
{
  const int32_t per_task = t->wavefront >> bits;
  for (int32_t first = begin; first < g->next; first += per_task) {
    const int32_t rows = g->next - first < per_task ? g->next - first : per_task;
    const hm_index longest = rows > 1 ? g->longest : row_end(t, s->row[first]) - row_begin(t, s->row[first]);
    const int32_t steps = (int32_t)((longest + (1 << bits) - 1) >> bits);
    HM_TRY(make_room_for_task(s, capacity));
    s->tasks[s->task_count++] = (hm_task){(uint32_t)s->entries, first, steps, (uint16_t)rows, (uint16_t)bits};
    s->entries += (size_t)steps * (size_t)(rows << bits);
  }
  return s->entries <= UINT32_MAX
             ? HM_OK
             : hm_fail(HM_ERROR_TOO_LARGE, "A factor needs offsets past 2^32 on one rank; use more ranks");
}

static hm_status order_rows(const triangle *t, group *groups, size_t group_count, hm_schedule *s)
{
  const int32_t *level = s->position;
  for (hm_index i = 0; i < t->a->rows; i++) {
    const hm_index length = row_end(t, i) - row_begin(t, i);
    group *g = groups + (size_t)level[i] * LANE_CLASSES + lane_bits(t, length);
    g->next++;
    g->longest = length > g->longest ? (int32_t)length : g->longest;
  }
  int32_t begin = 0;
  for (size_t g = 0; g < group_count; g++) {
    const int32_t size = groups[g].next;
    groups[g].next = begin;
    begin += size;
  }
  for (hm_index i = 0; i < t->a->rows; i++) {
    s->position[i] = groups[(size_t)level[i] * LANE_CLASSES + lane_bits(t, row_end(t, i) - row_begin(t, i))].next++;
    s->row[s->position[i]] = (int32_t)i;
  }
  size_t capacity = 0;
  for (size_t g = 0; g < group_count; g++)
    HM_TRY(add_tasks(s, &capacity, g ? groups[g - 1].next : 0, groups + g, (int)(g % LANE_CLASSES), t));
  return HM_OK;
}

hm_status hm_schedule_triangle(const hm_pattern *a, const int32_t *diagonal, bool lower, int wavefront,
                               hm_schedule *schedule)
{
  const triangle t = {a, diagonal, lower, wavefront};
  group *groups;
  memset(schedule, 0, sizeof *schedule);
  HM_TRY(HM_HOST_NEW(a->rows, &schedule->row));
  HM_TRY(HM_HOST_NEW(a->rows, &schedule->position));
  const size_t group_count = (size_t)find_levels(&t, schedule->position) * LANE_CLASSES;
  HM_TRY(HM_HOST_NEW(group_count, &groups));
  const hm_status status = order_rows(&t, groups, group_count, schedule);
  free(groups);
  return status;
}

void hm_schedule_free(hm_schedule *schedule)
{
  free(schedule->row);
  free(schedule->position);
  free(schedule->tasks);
  memset(schedule, 0, sizeof *schedule);
}
