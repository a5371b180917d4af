/* A solve without a launch per level: results start as pending, and a row waits for those that it needs. */
#include "device/grid.hpp"
#include "device/pending.hpp"
#include "sparse/triangular/triangular.h"

namespace hm
{
namespace
{
constexpr int steps_in_flight = 4;

/* A lane's share of a task. */
struct Share {
  hm_task task;
  int lanes, stride;
  int32_t position;
  bool active, leads;

  HM_DEVICE explicit Share(const hm_task &t)
      : task(t), lanes(1 << t.lane_bits), stride(t.rows << t.lane_bits),
        position(t.first_position + (lane() >> t.lane_bits)), active(lane() < stride),
        leads(active && (lane() & (lanes - 1)) == 0)
  {
  }

  HM_DEVICE size_t entry(int step) const { return task.first_entry + (size_t)step * stride + lane(); }
};

__global__ void load_sweep(hm_sweep sweep, hm_csr factors, const int32_t *diagonal, const int32_t *position)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= sweep.task_count) return;
  const Share share(sweep.tasks[number]);
  if (!share.active) return;
  const int32_t row = sweep.row[share.position], end = sweep.lower ? diagonal[row] : factors.start[row + 1];
  int64_t p = (int64_t)(sweep.lower ? factors.start[row] : diagonal[row] + 1) + (lane() & (share.lanes - 1));
  for (int step = 0; step < share.task.steps; step++, p += share.lanes) {
    sweep.needs[share.entry(step)] = p < end ? position[factors.column[p]] : -1;
    sweep.value[share.entry(step)] = p < end ? factors.value[p] : zero();
  }
  if (sweep.scale && share.leads) sweep.scale[share.position] = factors.value[diagonal[row]];
}

HM_DEVICE hm_scalar dot_when_ready(const hm_sweep &sweep, const Share &share)
{
  hm_scalar sum = zero();
  for (int step = 0; step < share.task.steps; step += steps_in_flight) {
    int32_t needs[steps_in_flight];
    hm_scalar a[steps_in_flight], x[steps_in_flight];
    HM_UNROLL for (int u = 0; u < steps_in_flight; u++)
    {
      const bool inside = step + u < share.task.steps;
      needs[u] = inside ? load_once(sweep.needs + share.entry(step + u)) : -1;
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

__global__ void __launch_bounds__(default_block)
    solve_sweep(hm_sweep sweep, const hm_scalar *b, const int32_t *from, hm_scalar *x, const int32_t *to)
{
  for (;;) {
    const int64_t first =
        (int64_t)next_turn(reinterpret_cast<unsigned *>(sweep.result + sweep.size)) * waves_per_block();
    if (first >= sweep.task_count) return;
    if (first + wave_in_block() < sweep.task_count)
      solve_task(sweep, Share(sweep.tasks[first + wave_in_block()]), b, from, x, to);
  }
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_sweep_load(const hm_sweep *sweep, const hm_csr *factors, const int32_t *diagonal, const int32_t *position)
{
  return launch("triangle layout", waves_for(sweep->task_count), load_sweep, *sweep, *factors, diagonal, position);
}

hm_status hm_sweep_solve(const hm_sweep *sweep, int blocks, const hm_scalar *b, const int32_t *from, hm_scalar *x,
                         const int32_t *to)
{
  Grid grid = waves_for(sweep->task_count);
  if (grid.blocks > blocks) grid.blocks = blocks;
  HM_TRY(hm_set_bytes(sweep->result, 0xff, ((size_t)sweep->size + 1) * sizeof(hm_scalar)));
  return launch("triangular solve", grid, solve_sweep, *sweep, b, from, x, to);
}
