/* A row's level is one more than the highest level among the rows that it needs. Rows are grouped by level and,
   inside a level, by the number of lanes that they get. */
#include "primitives/reduce.hpp"
#include "sparse/triangular/task.hpp"

namespace hm
{
/* A row's key is its level, followed by the logarithm of its lanes in this many bits. */
constexpr int class_bits = 3;

static HM_DEVICE bool repeats_previous_row(const hm_csr &a, int32_t row)
{
  const int32_t length = a.start[row + 1] - a.start[row];
  if (!row || length != a.start[row] - a.start[row - 1]) return false;
  for (int32_t p = a.start[row]; p < a.start[row + 1]; p++)
    if (a.column[p] != a.column[p - length]) return false;
  return true;
}

static hm_status find_nodes(hm_csr a, int limit, uint8_t *in_node)
{
  HM_ARENA(arena);
  int32_t *run_start, runs;
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &run_start));
  HM_TRY(select_if(
      "runs of equal rows", a.rows, run_start, &runs,
      HM_LAMBDA(int32_t row) { return !repeats_previous_row(a, row); }));
  return for_each(
      "nodes", a.rows, HM_LAMBDA(int32_t row) {
        in_node[row] = (uint8_t)((row - run_start[range_holding(run_start, runs, row)]) % limit);
      });
}

/* The places of the node's block in the row; empty if the row does not have the form that the triangles need. */
static HM_DEVICE Span find_block(const hm_csr &a, const uint8_t *in_node, int32_t row)
{
  const int32_t first = in_node ? row - in_node[row] : row, end = a.start[row + 1];
  int32_t last = row, p = a.start[row];
  while (in_node && last + 1 < a.rows && in_node[last + 1]) last++;
  while (p < end && a.column[p] < first) p++;

  const int32_t begin = p;
  for (int32_t column = first; column <= last; column++, p++)
    if (p == end || a.column[p] != column) return {0, 0};
  for (int32_t q = p; q < end; q++)
    if (a.column[q] <= last) return {0, 0};
  return {begin, p};
}

static hm_status find_edges(hm_csr a, hm_triangles *t)
{
  enum { NODES, MALFORMED };
  for (hm_schedule &s : t->side) HM_TRY(HM_NEW(a.rows, &s.edge));

  const uint8_t *in_node = t->in_node;
  int32_t *lower = t->side[HM_LOWER].edge, *upper = t->side[HM_UPPER].edge;
  Tally<2> found;
  HM_TRY(tally(
      "diagonal blocks", a.rows, &found, HM_LAMBDA(int32_t row, Tally<2> & mine) {
        const Span block = find_block(a, in_node, row);
        lower[row] = block.begin;
        upper[row] = block.end;
        mine.sum[NODES] += !in_node || !in_node[row];
        mine.sum[MALFORMED] += block.begin == block.end;
      }));
  t->nodes = (int32_t)found.sum[NODES];
  t->exist = !found.sum[MALFORMED];
  return HM_OK;
}

/* level[] starts negative, and has a last word for the turns. A level is its own flag and guards no other data, so
   relaxed loads and stores at the scope of the device are all the order that it needs. A row may need one in its own
   wavefront, so no lane waits alone: all go round until all are done. */
static __global__ void propagate_levels(hm_csr a, hm_schedule s, int32_t *level)
{
  const int64_t step = (int64_t)next_turn(reinterpret_cast<unsigned *>(level + a.rows)) * blockDim.x + threadIdx.x;
  const int32_t row = (int32_t)(s.lower ? step : a.rows - 1 - step);
  bool done = step >= a.rows;
  Span left = done ? Span{0, 0} : triangle_of_row(a, s, row);
  int32_t mine = 0;

  for (;;) {
    /* The farthest rows come first, as they are the first to be known. */
    while (left.begin < left.end) {
      const int32_t theirs = load_fresh(level + a.column[s.lower ? left.begin : left.end - 1]);
      if (theirs < 0) break;
      mine = larger(mine, theirs + 1);
      if (s.lower) left.begin++;
      else left.end--;
    }
    if (!done && left.begin == left.end) {
      store_fresh(level + row, mine);
      done = true;
    }
    if (!ballot(!done)) return;
    pause();
  }
}

static hm_status find_keys(hm_csr a, hm_schedule *schedule, int32_t *key)
{
  const hm_schedule s = *schedule;
  Tally<1> found;
  HM_TRY(hm_set_bytes(key, 0xff, ((size_t)a.rows + 1) * sizeof *key));
  HM_TRY(launch("levels", threads_for(a.rows), propagate_levels, a, s, key));

  HM_TRY(tally(
      "keys of rows", a.rows, &found, HM_LAMBDA(int32_t row, Tally<1> & mine) {
        const Span span = triangle_of_row(a, s, row);
        uint32_t bits = 0;
        while (1 << bits < wave_size() && span.end - span.begin > steps_in_flight << bits) bits++;
        mine.most = larger(mine.most, key[row] + 1);
        key[row] = (int32_t)((uint32_t)key[row] << class_bits | bits);
      }));
  schedule->levels = found.most;
  if (found.most <= INT32_MAX >> class_bits) return HM_OK;
  return hm_fail(HM_ERROR_TOO_LARGE, "A triangular solve would take more than 2^28 steps in a row; use more ranks");
}

static HM_DEVICE int lane_bits_of(int32_t key) { return key & ((1 << class_bits) - 1); }

/* `key` is by position. Each run of equal keys is cut into as many rows as fill a wavefront. */
static hm_status find_task_starts(int32_t size, const int32_t *key, int32_t *task_start, int32_t *task_count)
{
  HM_ARENA(arena);
  int32_t *run_start, runs;
  HM_TRY(HM_TEMPORARY(&arena, size, &run_start));
  HM_TRY(select_if(
      "runs of equal keys", size, run_start, &runs, HM_LAMBDA(int32_t p) { return !p || key[p] != key[p - 1]; }));
  return select_if(
      "starts of tasks", size, task_start, task_count, HM_LAMBDA(int32_t p) {
        return (p - run_start[range_holding(run_start, runs, p)]) % (wave_size() >> lane_bits_of(key[p])) == 0;
      });
}

static HM_DEVICE int32_t longest_row(const hm_csr &a, const hm_schedule &s, int32_t first, int32_t rows)
{
  int32_t longest = 0;
  HM_ROLLED for (int32_t p = first; p < first + rows; p++)
  {
    const Span span = triangle_of_row(a, s, s.row[p]);
    longest = larger(longest, span.end - span.begin);
  }
  return longest;
}

static hm_status make_tasks(hm_csr a, const int32_t *key, hm_schedule *schedule)
{
  HM_ARENA(arena);
  int32_t *task_start, *offset;
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &task_start));
  HM_TRY(find_task_starts(a.rows, key, task_start, &schedule->task_count));
  HM_TRY(HM_TEMPORARY(&arena, schedule->task_count + 1, &offset));
  HM_TRY(HM_NEW(schedule->task_count, &schedule->tasks));

  const hm_schedule s = *schedule;
  HM_TRY(for_each(
      "tasks", s.task_count, HM_LAMBDA(int32_t t) {
        const int32_t first = task_start[t], rows = (t + 1 < s.task_count ? task_start[t + 1] : s.size) - first;
        const int bits = lane_bits_of(key[first]);
        const int32_t steps = (int32_t)(((int64_t)longest_row(a, s, first, rows) + (1 << bits) - 1) >> bits);
        s.tasks[t] = hm_task{0, first, steps, (uint16_t)rows, (uint16_t)bits};
        offset[t] = steps * (rows << bits);
      }));

  HM_TRY(hm_counts_to_offsets(s.task_count, offset, &schedule->entries));
  return for_each(
      "offsets of tasks", s.task_count, HM_LAMBDA(int32_t t) { s.tasks[t].first_entry = (uint32_t)offset[t]; });
}

static hm_status list_needs(hm_csr a, hm_schedule *schedule)
{
  HM_TRY(HM_NEW(schedule->size, &schedule->position));
  HM_TRY(HM_NEW(schedule->entries, &schedule->needs));

  const hm_schedule s = *schedule;
  HM_TRY(for_each(
      "positions of rows", s.size, HM_LAMBDA(int32_t p) { s.position[s.row[p]] = p; }));
  return for_each_entry(
      "needs of rows", a, s,
      HM_LAMBDA(size_t entry, int32_t, int32_t p) { s.needs[entry] = p < 0 ? -1 : s.position[a.column[p]]; });
}

static hm_status schedule_triangle(const hm_csr &a, hm_schedule *s)
{
  HM_ARENA(arena);
  int32_t *key, *sorted;
  HM_TRY(HM_TEMPORARY(&arena, (size_t)a.rows + 1, &key));
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &sorted));
  HM_TRY(HM_NEW(a.rows, &s->row));

  HM_TRY(find_keys(a, s, key));
  HM_TRY(hm_sort(a.rows, key, bits_below(s->levels) + class_bits, sorted, s->row));
  HM_TRY(make_tasks(a, sorted, s));
  return list_needs(a, s);
}
} // namespace hm

hm_status hm_schedule_arrange(const hm_schedule *schedule, const int32_t *by_row, int32_t *by_position)
{
  const int32_t *row = schedule->row;
  return hm::for_each(
      "numbers by position", schedule->size, HM_LAMBDA(int32_t p) { by_position[p] = by_row[row[p]]; });
}

hm_status hm_triangles_create(const hm_csr *pattern, int node_limit, hm_triangles *t)
{
  *t = {};
  t->node_limit = node_limit;
  t->side[HM_LOWER].lower = true;
  t->side[HM_LOWER].size = t->side[HM_UPPER].size = pattern->rows;
  t->exist = pattern->rows == pattern->columns;
  if (!t->exist || !pattern->rows) return HM_OK;

  if (node_limit > 1) {
    HM_TRY(HM_NEW(pattern->rows, &t->in_node));
    HM_TRY(hm::find_nodes(*pattern, node_limit, t->in_node));
  }
  HM_TRY(hm::find_edges(*pattern, t));
  if (!t->exist) return hm_triangles_destroy(t);

  for (hm_schedule &s : t->side) HM_TRY(hm::schedule_triangle(*pattern, &s));
  HM_TRY(HM_NEW(pattern->rows, &t->lower_position));
  return hm_schedule_arrange(t->side + HM_UPPER, t->side[HM_LOWER].position, t->lower_position);
}

hm_status hm_triangles_destroy(hm_triangles *t)
{
  for (hm_schedule &s : t->side) {
    void *const arrays[] = {&s.edge, &s.tasks, &s.row, &s.position, &s.needs, nullptr};
    HM_TRY(hm_release_all(arrays));
  }
  HM_TRY(hm_release(&t->in_node));
  return hm_release(&t->lower_position);
}
