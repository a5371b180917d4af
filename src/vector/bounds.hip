#include "vector/bounds.h"

#include "primitives/reduce.hpp"
#include "vector/vector.h"

#if !HM_COMPLEX
using namespace hm;

namespace
{
/* These give a NaN the same way through as PETSc's macros do. */
HM_DEVICE hm_real lesser(hm_real a, hm_real b) { return a < b ? a : b; }
HM_DEVICE hm_real greater(hm_real a, hm_real b) { return a < b ? b : a; }

/* sqrt(a² + b²) - a - b, without cancellation. */
HM_DEVICE hm_real fischer(hm_real a, hm_real b)
{
  const hm_real length = sqrt(a * a + b * b), sum = a + b;
  return sum <= 0 ? length - sum : -2 * a * b / (length + sum);
}

HM_DEVICE hm_real complementarity(const hm_bounded &p, int64_t i, hm_real f)
{
  const hm_real x = p.x[i], lower = p.lower[i], upper = p.upper[i];
  const bool no_lower = lower <= -p.unbounded, no_upper = upper >= p.unbounded;
  if (!no_lower && !no_upper && lower == upper) return lower - x;

  const hm_real against_upper = no_upper ? f : fischer(upper - x, -f);
  return no_lower ? -against_upper : fischer(x - lower, against_upper);
}

HM_DEVICE bool near_lower(const hm_bounded &p, int64_t i, hm_real margin)
{
  return p.lower[i] > -p.unbounded && p.x[i] <= p.lower[i] + margin;
}

HM_DEVICE bool near_upper(const hm_bounded &p, int64_t i, hm_real margin)
{
  return p.upper[i] < p.unbounded && p.x[i] >= p.upper[i] - margin;
}

HM_DEVICE int activity_of(const uint8_t *set, int64_t i)
{
  return set[i / HM_ACTIVITIES_PER_BYTE] >> (i % HM_ACTIVITIES_PER_BYTE * 2) & 3;
}
} // namespace

hm_status hm_bounds_median(const hm_bounded *point, hm_real *y)
{
  const hm_bounded p = *point;
  return for_each(
      "median", p.n, HM_LAMBDA(int64_t i) {
        const hm_real a = p.lower[i], b = p.x[i], c = p.upper[i];
        y[i] = greater(greater(lesser(a, b), lesser(a, c)), lesser(b, c));
      });
}

hm_status hm_bounds_project_gradient(const hm_bounded *point, const hm_real *gradient, hm_real *y)
{
  const hm_bounded p = *point;
  return for_each(
      "projected gradient", p.n, HM_LAMBDA(int64_t i) {
        const hm_real g = gradient[i];
        const bool blocked = (g > 0 && p.x[i] <= p.lower[i]) || (g < 0 && p.x[i] >= p.upper[i]);
        y[i] = blocked ? 0 : g;
      });
}

hm_status hm_bounds_fischer(const hm_bounded *point, const hm_real *f, hm_real *y)
{
  const hm_bounded p = *point;
  return for_each(
      "Fischer function", p.n, HM_LAMBDA(int64_t i) { y[i] = complementarity(p, i, f[i]); });
}

hm_status hm_bounds_snap(const hm_bounded *point, hm_real margin, hm_real *y, int64_t *snapped)
{
  const hm_bounded p = *point;
  Tally<1> found;
  HM_TRY(tally(
      "snap to bounds", p.n, &found, HM_LAMBDA(int32_t i, Tally<1> & t) {
        const bool low = near_lower(p, i, margin);
        if (!low && !near_upper(p, i, margin)) return;
        y[i] = low ? p.lower[i] : p.upper[i];
        t.sum[0]++;
      }));
  *snapped = (int64_t)found.sum[0];
  return HM_OK;
}

hm_status hm_bounds_step_lengths(const hm_bounded *point, const hm_real *direction, hm_step_lengths *lengths)
{
  HM_ARENA(arena);
  const hm_bounded p = *point;
  hm_real *for_least, *for_greatest;
  Tally<1> found;
  *lengths = {p.unbounded, -1, p.unbounded};
  if (!p.n) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, p.n, &for_least));
  HM_TRY(HM_TEMPORARY(&arena, p.n, &for_greatest));
  HM_TRY(tally(
      "step lengths", p.n, &found, HM_LAMBDA(int32_t i, Tally<1> & t) {
        const hm_real d = direction[i], lower = p.lower[i], upper = p.upper[i];
        const bool meets = (d > 0 && upper < p.unbounded) || (d < 0 && lower > -p.unbounded);
        const hm_real length = ((d > 0 ? upper : lower) - p.x[i]) / d;
        for_least[i] = meets ? lesser(length, p.unbounded) : p.unbounded;
        for_greatest[i] = meets ? greater(-1, length) : -1;
        if (meets && length <= 0 && p.n - i > t.most) t.most = p.n - i;
      }));

  const int32_t first_blocked = p.n - found.most;
  HM_TRY(hm_vector_extreme(p.n, false, for_least, &lengths->least, nullptr));
  HM_TRY(hm_vector_extreme(p.n, true, for_greatest, &lengths->greatest, nullptr));
  if (!first_blocked) return HM_OK;
  return hm_vector_extreme(first_blocked, false, for_least, &lengths->least_before_blocked, nullptr);
}

hm_status hm_bounds_find_active(const hm_bounded *point, const hm_real *gradient, hm_real margin, hm_real flat,
                                uint8_t *set)
{
  const hm_bounded p = *point;
  const int64_t bytes = ((int64_t)p.n + HM_ACTIVITIES_PER_BYTE - 1) / HM_ACTIVITIES_PER_BYTE;
  return for_each(
      "active set", bytes, HM_LAMBDA(int64_t byte) {
        int bits = 0;
        for (int k = 0; k < HM_ACTIVITIES_PER_BYTE; k++) {
          const int64_t i = byte * HM_ACTIVITIES_PER_BYTE + k;
          if (i >= p.n) break;

          int activity = HM_FREE;
          if (p.lower[i] == p.upper[i]) activity = HM_FIXED;
          else if (near_lower(p, i, margin) && gradient[i] > flat) activity = HM_AT_LOWER;
          else if (near_upper(p, i, margin) && gradient[i] < flat) activity = HM_AT_UPPER;
          bits |= activity << 2 * k;
        }
        set[byte] = (uint8_t)bits;
      });
}

hm_status hm_bounds_set_active(int32_t n, const uint8_t *set, hm_real value, hm_real *y)
{
  return for_each(
      "set active entries", n, HM_LAMBDA(int64_t i) {
        if (activity_of(set, i) != HM_FREE) y[i] = value;
      });
}

hm_status hm_bounds_step_to_active(const hm_bounded *point, const uint8_t *set, hm_real scale, hm_real *step)
{
  const hm_bounded p = *point;
  return for_each(
      "step to active bounds", p.n, HM_LAMBDA(int64_t i) {
        const int activity = activity_of(set, i);
        if (activity == HM_AT_LOWER) step[i] = scale * (p.lower[i] - p.x[i]);
        if (activity == HM_AT_UPPER) step[i] = scale * (p.upper[i] - p.x[i]);
        if (activity == HM_FIXED) step[i] = 0;
      });
}
#endif
