/* Sums in one launch: each block leaves its part, and the last block adds the parts in a fixed order. A Task has a
   `capacity` of results, and says how they start() and join(). */
#pragma once

#include "device/grid.hpp"
#include "device/pending.hpp"

#include <algorithm>

namespace hm
{
struct Add {
  static HM_DEVICE hm_scalar start() { return zero(); }
  static HM_DEVICE hm_scalar join(hm_scalar a, hm_scalar b) { return a + b; }
};

template <class Task>
HM_DEVICE hm_scalar join_wave(hm_scalar value)
{
  for (int mask = 1; mask < wave_size(); mask *= 2) value = Task::join(value, partner(value, mask));
  return value;
}

/* A thread has several loads in flight. Many sums need many registers, so fewer threads then run at once. */
template <class Task>
struct Shape {
  static constexpr int threads = Task::capacity == 1 ? 2 * default_block : default_block;
  static constexpr int entries = Task::capacity >= 8 ? 1 : Task::capacity == 1 ? 4 : 2;
  static constexpr int blocks_per_unit = Task::capacity > 16 ? 1 : Task::capacity > 8 ? 2 : 4;
};

/* Thread j of the block gets result j. */
template <class Task>
HM_DEVICE hm_scalar join_block(const hm_scalar *mine, int count)
{
  __shared__ hm_scalar of_wave[Task::capacity][Shape<Task>::threads / 32];
  HM_UNROLL for (int j = 0; j < Task::capacity; j++)
  {
    if (j >= count) continue;
    const hm_scalar joined = join_wave<Task>(mine[j]);
    if (lane() == 0) of_wave[j][wave_in_block()] = joined;
  }
  __syncthreads();
  hm_scalar total = Task::start();
  if (thread_in_block() < count)
    for (int w = 0; w < waves_per_block(); w++) total = Task::join(total, of_wave[threadIdx.x][w]);
  return total;
}

/* Waits for a block's parts, and leaves their places ready for the next reduction. No other block waits for anything,
   so they all get to run. A part is its own flag, so the order of pending.hpp is all that it needs; the next
   reduction sees the new markers because a launch ends with a release. */
template <class Task, int Most>
HM_DEVICE void take_parts(hm_scalar *parts, int count, hm_scalar *sum)
{
  hm_scalar part[Most] = {};
  for (bool waiting = true; waiting;) {
    waiting = false;
    HM_UNROLL for (int j = 0; j < Most; j++) part[j] = j < count ? load_fresh(parts + (size_t)j * gridDim.x) : zero();
    HM_UNROLL for (int j = 0; j < Most; j++) waiting |= pending(part[j]);
    if (waiting) pause();
  }
  HM_UNROLL for (int j = 0; j < Most; j++)
  {
    sum[j] = Task::join(sum[j], part[j]);
    if (j < count) make_pending(parts + (size_t)j * gridDim.x);
  }
}

/* The host is watching this address, in coherent memory. The value is its own flag, and a volatile store passes the
   caches at the scope of the system. */
HM_DEVICE void post(hm_scalar *address, hm_scalar value)
{
  volatile hm_real *to = reinterpret_cast<hm_real *>(address);
  each_part(value, [&to](hm_real part) {
    *to++ = part;
    return part;
  });
}

/* Every thread of the grid must call it, with its own `count` terms. True for thread j of the last block, for j below
   `count`, which gets result j. `partial` is the mailbox's. */
template <class Task>
HM_DEVICE bool join_grid(hm_scalar *mine, int count, hm_scalar *partial, hm_scalar *result)
{
  const bool last = blockIdx.x == gridDim.x - 1;
  constexpr int group = Task::capacity > 16 ? 16 : Task::capacity; /* more parts and addresses spill on RDNA */
  static_assert(Task::capacity % group == 0);
  HM_UNROLL for (int j = 0; j < Task::capacity; j += group)
  {
    for (unsigned b = threadIdx.x; last && b < blockIdx.x; b += Shape<Task>::threads)
      take_parts<Task, group>(partial + (size_t)j * gridDim.x + b, count - j, mine + j);
  }
  *result = never_pending(join_block<Task>(mine, count));
  if (thread_in_block() >= count) return false;

  if (!last) store_fresh(partial + (size_t)threadIdx.x * gridDim.x + blockIdx.x, *result);
  return last;
}

/* No more than run at once, and at least one. */
inline int64_t reduction_blocks(int64_t n, int64_t tile, int blocks_per_unit)
{
  const int64_t resident = (int64_t)hm_device()->compute_units * blocks_per_unit;
  return std::min({pieces(n ? n : 1, tile), resident, (int64_t)HM_MAX_REDUCTION_BLOCKS});
}
} // namespace hm
