/* Dots and norms in one launch: each block leaves its part, and the last to arrive adds the parts in a fixed order. */
#include "grid.hpp"
#include "vector.h"

namespace hm
{
namespace
{
struct Add {
  static HM_DEVICE hm_scalar join(hm_scalar a, hm_scalar b) { return a + b; }
};

/* A NaN wins, as in PETSc's max norm. */
struct Largest {
  static HM_DEVICE hm_scalar join(hm_scalar a, hm_scalar b) { return real_part(b) > real_part(a) || !(b == b) ? b : a; }
};

template <int Capacity>
struct Dots : Add {
  static constexpr int capacity = Capacity;
  const hm_scalar *x, *y[Capacity];
  int count;
  bool conjugated;

  HM_DEVICE void terms(int64_t i, hm_scalar *term) const
  {
    const hm_scalar a = x[i];
    HM_UNROLL for (int j = 0; j < Capacity; j++) term[j] = j == 0 || j < count ? y[j][i] : zero();
    HM_UNROLL for (int j = 0; j < Capacity; j++) term[j] = a * (conjugated ? conjugate(term[j]) : term[j]);
  }
};

template <hm_reduction Kind, class Join>
struct Single : Join {
  static constexpr int capacity = 1, count = 1;
  const hm_scalar *x;

  HM_DEVICE void terms(int64_t i, hm_scalar *term) const
  {
    *term = Kind == HM_SUM ? x[i] : from_real(Kind == HM_SUM_OF_SQUARES ? magnitude_squared(x[i]) : magnitude(x[i]));
  }
};

template <class Task>
HM_DEVICE hm_scalar join_wave(hm_scalar value)
{
  for (int mask = 1; mask < wave_size(); mask *= 2) value = Task::join(value, partner(value, mask));
  return value;
}

/* Thread j of the block gets result j. */
template <class Task>
HM_DEVICE hm_scalar join_block(const hm_scalar *mine, int count)
{
  __shared__ hm_scalar of_wave[Task::capacity][default_block / 32];
  HM_UNROLL for (int j = 0; j < Task::capacity; j++)
  {
    if (j >= count) continue;
    const hm_scalar joined = join_wave<Task>(mine[j]);
    if (lane() == 0) of_wave[j][wave_in_block()] = joined;
  }
  __syncthreads();
  hm_scalar total = zero();
  if (thread_in_block() < count)
    for (int w = 0; w < waves_per_block(); w++) total = Task::join(total, of_wave[threadIdx.x][w]);
  return total;
}

HM_DEVICE bool arrives_last(unsigned *arrived)
{
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) {
    last = atomicAdd(arrived, 1U) == gridDim.x - 1;
    if (last) *arrived = 0;
    __threadfence();
  }
  __syncthreads();
  return last;
}

/* Entries that a thread loads at once: about eight loads in flight. */
template <class Task>
constexpr int batch = Task::capacity >= 8   ? 1
                      : Task::capacity == 1 ? 8
                                            : 2;

template <class Task>
__global__ void __launch_bounds__(default_block) reduce(int64_t n, Task task, hm_mailbox box)
{
  constexpr int capacity = Task::capacity, entries = batch<Task>;
  const int64_t stride = (int64_t)gridDim.x * default_block;
  const bool reports = thread_in_block() < task.count;
  hm_scalar sum[capacity], term[entries][capacity];
  HM_UNROLL for (int j = 0; j < capacity; j++) sum[j] = zero();
  for (int64_t i = thread_in_grid(); i < n; i += entries * stride) {
    /* Past the end, an entry is loaded again and left out, which keeps the loads free of branches. */
    HM_UNROLL for (int e = 0; e < entries; e++) task.terms(i + e * stride < n ? i + e * stride : i, term[e]);
    HM_UNROLL for (int e = 0; e < entries; e++)
    {
      HM_UNROLL for (int j = 0; j < capacity; j++) sum[j] =
          i + e * stride < n ? Task::join(sum[j], term[e][j]) : sum[j];
    }
  }
  hm_scalar total = join_block<Task>(sum, task.count);

  if (gridDim.x > 1) {
    if (reports) {
      store_fresh(box.partial + threadIdx.x * gridDim.x + blockIdx.x, total);
      __threadfence();
    }
    if (!arrives_last(box.arrived)) return;
    HM_UNROLL for (int j = 0; j < capacity; j++) sum[j] = zero();
    for (unsigned b = threadIdx.x; b < gridDim.x; b += default_block) {
      HM_UNROLL for (int j = 0; j < capacity; j++)
      {
        if (j < task.count) sum[j] = Task::join(sum[j], load_fresh(box.partial + (size_t)j * gridDim.x + b));
      }
    }
    total = join_block<Task>(sum, task.count);
  }
  if (reports) {
    box.result[threadIdx.x] = total;
    __threadfence_system();
  }
  __syncthreads();
  if (threadIdx.x == 0) *static_cast<volatile unsigned *>(box.posted) = box.sequence;
}

template <class Task>
hm_status run(const char *name, int64_t n, const Task &task, hm_scalar *result)
{
  const hm_device_info &device = *hm_device();
  /* No more blocks than can run at once; many sums need many registers. */
  const int per_unit = Task::capacity > 16 ? 1 : Task::capacity > 8 ? 2 : 4;
  int64_t blocks = pieces(n ? n : 1, (int64_t)default_block * batch<Task>);
  if (blocks > (int64_t)device.compute_units * per_unit) blocks = (int64_t)device.compute_units * per_unit;
  if (blocks > HM_MAX_REDUCTION_BLOCKS) blocks = HM_MAX_REDUCTION_BLOCKS;
  hm_mailbox box;
  HM_TRY(hm_mailbox_open(&box));
  HM_TRY(launch(name, {blocks}, reduce<Task>, n, task, box));
  return hm_mailbox_collect(task.count, result);
}

template <int Capacity>
hm_status dots(int64_t n, const hm_scalar *x, int count, const hm_scalar *const *y, bool conjugated, hm_scalar *result)
{
  if constexpr (Capacity < HM_MAX_SUMS) {
    if (count > Capacity) return dots<2 * Capacity>(n, x, count, y, conjugated, result);
  }
  Dots<Capacity> task{{}, x, {}, count, conjugated};
  for (int j = 0; j < count; j++) task.y[j] = y[j];
  return run("dot product", n, task, result);
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_vector_dots(int64_t n, const hm_scalar *x, int count, const hm_scalar *const *y, bool conjugate,
                         hm_scalar *result)
{
  return dots<1>(n, x, count, y, conjugate, result);
}

hm_status hm_vector_reduce(int64_t n, hm_reduction reduction, const hm_scalar *x, hm_scalar *result)
{
  switch (reduction) {
  case HM_SUM: return run("sum", n, Single<HM_SUM, Add>{{}, x}, result);
  case HM_SUM_OF_MAGNITUDES: return run("1-norm", n, Single<HM_SUM_OF_MAGNITUDES, Add>{{}, x}, result);
  case HM_SUM_OF_SQUARES: return run("2-norm", n, Single<HM_SUM_OF_SQUARES, Add>{{}, x}, result);
  default: return run("max norm", n, Single<HM_LARGEST_MAGNITUDE, Largest>{{}, x}, result);
  }
}
