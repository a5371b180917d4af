/* How the lanes of a wavefront divide a task. */
#pragma once

#include "device/grid.hpp"
#include "sparse/triangular/schedule.h"

namespace hm
{
/* A lane loads this many entries before it waits for other rows, so a row gets a lane for each such number. */
constexpr int steps_in_flight = 4;

struct Span {
  int32_t begin, end;
};

HM_DEVICE Span triangle_of_row(const hm_csr &a, const hm_schedule &s, int32_t row)
{
  return s.lower ? Span{a.start[row], s.edge[row]} : Span{s.edge[row], a.start[row + 1]};
}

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

template <class Visit>
__global__ void visit_entries(hm_csr a, hm_schedule s, Visit visit)
{
  const int64_t waves = (int64_t)gridDim.x * waves_per_block();
  for (int64_t number = thread_in_grid() / wave_size(); number < s.task_count; number += waves) {
    const Share share(s.tasks[number]);
    if (!share.active) continue;
    const int32_t row = s.row[share.position];
    const Span span = triangle_of_row(a, s, row);
    int64_t p = (int64_t)span.begin + (lane() & (share.lanes - 1));
    for (int step = 0; step < share.task.steps; step++, p += share.lanes)
      visit(share.entry(step), row, p < span.end ? (int32_t)p : -1);
  }
}

/* Calls visit(entry, row, p) for every stored entry of the schedule. p is its place in a, or -1 for padding. */
template <class Visit>
hm_status for_each_entry(const char *name, const hm_csr &a, const hm_schedule &s, Visit visit)
{
  constexpr int32_t most_waves = 1 << 24; /* so that the threads can be counted in 32 bits */
  return launch(name, waves_for(s.task_count < most_waves ? s.task_count : most_waves), visit_entries<Visit>, a, s,
                visit);
}
} // namespace hm
