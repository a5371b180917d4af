/* Selections and integer reductions whose terms a device function gives. Integer sums are exact, so the atomics
   leave no trace of their order. */
#pragma once

#include "device/arena.h"
#include "device/grid.hpp"
#include "primitives/primitives.h"

namespace hm
{
/* Sums, and a maximum, of numbers that are not negative. */
template <int Sums>
struct Tally {
  unsigned long long sum[Sums];
  int most;
};

template <int Sums, class Terms>
__global__ void tally_terms(int64_t count, Terms terms, Tally<Sums> *total)
{
  Tally<Sums> mine = {};
  for (int64_t i = thread_in_grid(); i < count; i += (int64_t)gridDim.x * blockDim.x) terms((int32_t)i, mine);

  HM_UNROLL for (int s = 0; s < Sums; s++)
  {
    if (!ballot(mine.sum[s] != 0)) continue;
    for (int mask = 1; mask < wave_size(); mask *= 2) mine.sum[s] += shuffle_xor(mine.sum[s], mask);
    if (lane() == 0) atomicAdd(total->sum + s, mine.sum[s]);
  }

  const int most = wave_max(mine.most);
  if (lane() == 0 && most) atomicMax(&total->most, most);
}

/* terms(i, tally) adds item i to the tally. It waits for the device. */
template <int Sums, class Terms>
hm_status tally(const char *name, int64_t count, Tally<Sums> *result, Terms terms)
{
  HM_ARENA(arena);
  const int64_t resident = (int64_t)hm_device()->compute_units * hm_device()->threads_per_unit;
  Tally<Sums> *total;
  *result = {};
  if (!count) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, 1, &total));
  HM_TRY(hm_set_bytes(total, 0, sizeof *total));
  HM_TRY(launch(name, threads_for(count < resident ? count : resident), tally_terms<Sums, Terms>, count, terms, total));
  return hm_download(result, total, sizeof *result);
}

template <class Term, class T>
__global__ void store_terms(int64_t count, Term term, T *array)
{
  if (thread_in_grid() < count) array[thread_in_grid()] = term((int32_t)thread_in_grid());
}

/* Lists the i below `count` for which holds(i). */
template <class Condition>
hm_status select_if(const char *name, int32_t count, int32_t *places, int32_t *selected, Condition holds)
{
  HM_ARENA(arena);
  uint8_t *flags;
  HM_TRY(HM_TEMPORARY(&arena, count, &flags));
  HM_TRY(launch(name, threads_for(count), store_terms<Condition, uint8_t>, count, holds, flags));
  return hm_select(count, flags, places, selected);
}
} // namespace hm
