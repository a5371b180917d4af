/* A solve without a launch per level: results start as pending, and a row waits for those that it needs. */
#include "device/pending.hpp"
#include "device/tuning.h"
#include "sparse/triangular/sweep.h"
#include "sparse/triangular/task.hpp"

namespace hm
{
namespace
{
/* A task's turn, its entries and its right side are four loads in a row, each about as long as a level. Wavefronts
   much further ahead than that only crowd the memory that they poll. */
constexpr int levels_ahead = 16;

/* A result is its own flag and guards no other data, so relaxed loads and stores at the scope of the device are all
   the order that it needs. Each part of a complex number is awaited by itself. */
HM_DEVICE hm_scalar dot_when_ready(const hm_sweep &sweep, const Share &share)
{
  hm_scalar sum = zero();
  for (int step = 0; step < share.task.steps; step += steps_in_flight) {
    int32_t needs[steps_in_flight];
    hm_scalar a[steps_in_flight], x[steps_in_flight];
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++)
    {
      const bool inside = step + u < share.task.steps;
      needs[u] = inside ? load_once(sweep.schedule.needs + share.entry(step + u)) : -1;
      a[u] = inside ? load_once(sweep.value + share.entry(step + u)) : zero();
      x[u] = zero();
    }
    for (;;) {
      bool waiting = false;
      HM_UNROLL for (int u = 0; u < steps_in_flight; u++) x[u] =
          needs[u] >= 0 ? load_fresh(sweep.result + needs[u]) : x[u];
      HM_UNROLL for (int u = 0; u < steps_in_flight; u++)
      {
        if (pending(x[u])) waiting = true;
        else needs[u] = -1;
      }
      if (!waiting) break;
      pause();
    }
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++) sum = sum + a[u] * x[u];
  }
  return sum;
}

HM_DEVICE void solve_task(const hm_sweep &sweep, const Share &share, const hm_scalar *b, const int32_t *from,
                          hm_scalar *x, const int32_t *to)
{
  /* All that does not depend on other rows is loaded before the wait. */
  const hm_scalar right = share.leads ? b[from[share.position]] : zero();
  const hm_scalar scale = share.leads && sweep.scale ? sweep.scale[share.position] : from_real(1);
  const int32_t target = share.leads && x ? to[share.position] : 0;
  const hm_scalar sum = wave_sum(share.active ? dot_when_ready(sweep, share) : zero(), 1, share.lanes);
  if (share.leads) {
    const hm_scalar solution = never_pending(scaled(scale, right - sum));
    store_fresh(sweep.result + share.position, solution);
    if (x) x[target] = solution;
  }
  wave_barrier(); /* where lanes run in step, none may go on to wait before the others have stored */
}

/* Padding and the steps past the end load an entry that exists, and are left out afterwards. A load behind a branch
   would have to finish before the next could start. */
HM_DEVICE hm_scalar dot_by_rows(const hm_schedule &s, const hm_scalar *value, const Share &share, const hm_scalar *x)
{
  hm_scalar sum = zero();
  for (int step = 0; step < share.task.steps; step += steps_in_flight) {
    int32_t needs[steps_in_flight];
    hm_scalar a[steps_in_flight], term[steps_in_flight];
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++)
    {
      const size_t entry = share.entry(smaller(step + u, share.task.steps - 1));
      needs[u] = s.needs[entry];
      a[u] = value[entry];
    }
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++) term[u] = x[s.row[larger(needs[u], 0)]];
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++)
    {
      const bool counts = step + u < share.task.steps && needs[u] >= 0;
      sum = sum + (counts ? a[u] : zero()) * (counts ? term[u] : zero());
    }
  }
  return sum;
}

__global__ void __launch_bounds__(default_block)
    solve_sweep(hm_sweep sweep, const hm_scalar *b, const int32_t *from, hm_scalar *x, const int32_t *to)
{
  for (;;) {
    const int64_t first =
        (int64_t)next_turn(reinterpret_cast<unsigned *>(sweep.result + sweep.schedule.size)) * waves_per_block();
    if (first >= sweep.schedule.task_count) return;
    if (first + wave_in_block() < sweep.schedule.task_count)
      solve_task(sweep, Share(sweep.schedule.tasks[first + wave_in_block()]), b, from, x, to);
  }
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_sweep_create(const hm_schedule *schedule, bool has_diagonal, hm_sweep *sweep)
{
  const int64_t tasks = schedule->task_count,
                levels = schedule->levels > levels_ahead ? schedule->levels : levels_ahead;
  const int64_t useful = waves_for(pieces(tasks * levels_ahead, levels)).blocks;
  const int most = hm_target_of(hm_device()).sweep_blocks;
  *sweep = {*schedule, useful < most ? (int)useful : most, nullptr, nullptr, nullptr};

  HM_TRY(HM_NEW(schedule->entries, &sweep->value));
  HM_TRY(HM_NEW(has_diagonal ? schedule->size : 0, &sweep->scale));
  return HM_NEW((size_t)schedule->size + 1, &sweep->result);
}

hm_status hm_sweep_destroy(hm_sweep *sweep)
{
  void *const arrays[] = {&sweep->value, &sweep->scale, &sweep->result, nullptr};
  return hm_release_all(arrays);
}

hm_status hm_sweep_load(const hm_sweep *sweep, const hm_csr *factors)
{
  const hm_schedule s = sweep->schedule;
  const hm_scalar *source = factors->value;
  hm_scalar *value = sweep->value, *scale = sweep->scale;
  HM_TRY(for_each_entry(
      "values of a triangle", *factors, s,
      HM_LAMBDA(size_t entry, int32_t, int32_t p) { value[entry] = p < 0 ? zero() : source[p]; }));
  return for_each(
      "diagonal of a triangle", scale ? s.size : 0,
      HM_LAMBDA(int32_t p) { scale[p] = source[s.edge[s.row[p]] - !s.lower]; });
}

hm_status hm_sweep_solve(const hm_sweep *sweep, const hm_scalar *b, const int32_t *from, hm_scalar *x,
                         const int32_t *to)
{
  HM_TRY(hm_set_bytes(sweep->result, 0xff, ((size_t)sweep->schedule.size + 1) * sizeof(hm_scalar)));
  return launch("triangular solve", Grid{sweep->blocks}, solve_sweep, *sweep, b, from, x, to);
}

hm_status hm_sweep_subtract(const hm_sweep *sweep, const hm_scalar *x, hm_scalar *y)
{
  const hm_schedule s = sweep->schedule;
  const hm_scalar *value = sweep->value;
  return for_each_by_wave(
      "product with a triangle", s.task_count, HM_LAMBDA(int32_t number) {
        const Share share(s.tasks[number]);
        const hm_scalar sum = wave_sum(share.active ? dot_by_rows(s, value, share, x) : zero(), 1, share.lanes);
        if (share.leads) y[s.row[share.position]] = y[s.row[share.position]] - sum;
      });
}
