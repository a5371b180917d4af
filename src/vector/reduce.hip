/* Dots and norms, each in one launch. */
#include "vector/reduce.hpp"
#include "vector/vector.h"

namespace hm
{
namespace
{
/* A NaN wins, as in PETSc's max norm. */
struct Largest {
  static HM_DEVICE hm_scalar start() { return zero(); }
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

/* With a sign of -1 it finds the smallest entry, negated. */
struct Extreme : Largest {
  static constexpr int capacity = 1, count = 1;
  const hm_scalar *x;
  hm_real sign;

  static HM_DEVICE hm_scalar start() { return from_real(-(hm_real)INFINITY); }
  HM_DEVICE void terms(int64_t i, hm_scalar *term) const
  {
    const hm_real value = sign * real_part(x[i]);
    *term = i == 0 || value == value ? from_real(value) : start();
  }
};

/* The first entry with that real part. Its index travels as the bits of a real, since a float cannot hold them all. */
struct FirstMatch {
  static constexpr int capacity = 1, count = 1;
  const hm_scalar *x;
  hm_real wanted;

  static HM_DEVICE hm_scalar pack(Bits index)
  {
    hm_real packed;
    memcpy(&packed, &index, sizeof packed);
    return from_real(packed);
  }

  static HM_DEVICE Bits unpack(hm_scalar packed)
  {
    Bits index;
    memcpy(&index, &packed, sizeof index);
    return index;
  }

  static HM_DEVICE hm_scalar start() { return pack(~Bits(0) >> 1); }
  static HM_DEVICE hm_scalar join(hm_scalar a, hm_scalar b) { return pack(smaller(unpack(a), unpack(b))); }
  HM_DEVICE void terms(int64_t i, hm_scalar *term) const { *term = real_part(x[i]) == wanted ? pack(i) : start(); }
};

struct Quotient : Largest {
  static constexpr int capacity = 1, count = 1;
  const hm_scalar *x, *y;

  HM_DEVICE void terms(int64_t i, hm_scalar *term) const
  {
    *term = from_real(magnitude(y[i] == zero() ? x[i] : x[i] / y[i]));
  }
};

/* The weighted errors, then a one for each that counts. They are squared for adding; the largest passes over a NaN. */
template <class Join>
struct WeightedErrors : Join {
  static constexpr int capacity = 2 * HM_TOLERANCES, count = capacity;
  hm_step_error step;

  HM_DEVICE void terms(int64_t i, hm_scalar *term) const
  {
    const hm_real u = magnitude(step.u[i]), y = magnitude(step.y[i]);
    const hm_real error = magnitude(step.error ? step.error[i] : step.y[i] - step.u[i]);
    const hm_real absolute = step.absolutes ? real_part(step.absolutes[i]) : step.absolute;
    const hm_real relative = (step.relatives ? real_part(step.relatives[i]) : step.relative) * larger(u, y);
    const hm_real tolerance[HM_TOLERANCES] = {absolute + relative, absolute, relative};
    const bool ignored = u < step.ignored_below || y < step.ignored_below;

    HM_UNROLL for (int j = 0; j < HM_TOLERANCES; j++)
    {
      const bool counts = !ignored && tolerance[j] > 0;
      const hm_real ratio = counts ? error / tolerance[j] : 0;
      term[j] = from_real(std::is_same<Join, Add>::value ? ratio * ratio : larger((hm_real)0, ratio));
      term[HM_TOLERANCES + j] = from_real(counts);
    }
  }
};

template <class Task>
__global__ void __launch_bounds__(Shape<Task>::threads)
    reduce(EarlierWork earlier, int64_t n, Task task, hm_mailbox box)
{
  await(earlier);
  constexpr int capacity = Task::capacity, entries = Shape<Task>::entries;
  constexpr int64_t threads = Shape<Task>::threads, tile = threads * entries;
  hm_scalar sum[capacity], term[entries][capacity];
  HM_UNROLL for (int j = 0; j < capacity; j++) sum[j] = Task::start();
  for (int64_t i = blockIdx.x * tile + threadIdx.x; i < n; i += gridDim.x * tile) {
    /* Past the end, an entry is loaded again and left out, which keeps the loads free of branches. */
    HM_UNROLL for (int e = 0; e < entries; e++) task.terms(i + e * threads < n ? i + e * threads : i, term[e]);
    HM_UNROLL for (int e = 0; e < entries; e++)
    {
      HM_UNROLL for (int j = 0; j < capacity; j++) sum[j] =
          i + e * threads < n ? Task::join(sum[j], term[e][j]) : sum[j];
    }
  }
  hm_scalar total;
  if (join_grid<Task>(sum, task.count, box.partial, &total)) post(box.result + threadIdx.x, total);
}

template <class Task>
hm_status run(const char *name, int64_t n, const Task &task, hm_scalar *result)
{
  const int64_t blocks =
      reduction_blocks(n, (int64_t)Shape<Task>::threads * Shape<Task>::entries, Shape<Task>::blocks_per_unit);
  hm_mailbox box;
  HM_TRY(hm_mailbox_open(task.count, &box));
  HM_TRY(launch_early(name, {blocks, Shape<Task>::threads}, reduce<Task>, n, task, box));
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

/* For a task whose results are real. */
template <class Task>
hm_status run_real(const char *name, int64_t n, const Task &task, hm_real *result)
{
  hm_scalar whole[Task::count];
  HM_TRY(run(name, n, task, whole));
  for (int j = 0; j < Task::count; j++) memcpy(result + j, whole + j, sizeof *result);
  return HM_OK;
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

hm_status hm_vector_extreme(int64_t n, bool largest, const hm_scalar *x, hm_real *value, int64_t *location)
{
  const hm_real sign = largest ? 1 : -1;
  HM_TRY(run_real("extreme", n, Extreme{{}, x, sign}, value));
  *value *= sign;
  if (location) *location = 0;
  if (std::isnan(*value) || (!location && *value != 0)) return HM_OK;

  hm_real packed;
  Bits first;
  HM_TRY(run_real("first match", n, FirstMatch{x, *value}, &packed));
  memcpy(&first, &packed, sizeof first);
  if (location) *location = (int64_t)first;
  /* The two zeros tie, and the first one gives the sign. */
  return *value == 0 ? hm_download(value, x + first, sizeof *value) : HM_OK;
}

hm_status hm_vector_largest_quotient(int64_t n, const hm_scalar *x, const hm_scalar *y, hm_real *result)
{
  return run_real("largest quotient", n, Quotient{{}, x, y}, result);
}

hm_status hm_vector_weighted_errors(int64_t n, const hm_step_error *step, bool largest, hm_real norm[HM_TOLERANCES],
                                    hm_real counted[HM_TOLERANCES])
{
  hm_real result[2 * HM_TOLERANCES];
  HM_TRY(run_real("weighted errors", n, WeightedErrors<Add>{{}, *step}, result));
  memcpy(counted, result + HM_TOLERANCES, HM_TOLERANCES * sizeof *result);

  if (largest) HM_TRY(run_real("weighted errors", n, WeightedErrors<Largest>{{}, *step}, result));
  memcpy(norm, result, HM_TOLERANCES * sizeof *result);
  return HM_OK;
}
