/* Kernels for optimisation within bounds, on real numbers only. A bound that is `unbounded` or more in magnitude is
   absent. An output may be the same array as any input. */
#pragma once

#include "device/device.h"

#if !HM_COMPLEX
typedef struct {
  int32_t n;
  const hm_real *x, *lower, *upper;
  hm_real unbounded;
} hm_bounded;

/* The middle one of lower, x and upper. */
HM_API hm_status hm_bounds_median(const hm_bounded *point, hm_real *y);
/* The gradient, with zeros where descent would cross a bound that x has reached. */
HM_API hm_status hm_bounds_project_gradient(const hm_bounded *point, const hm_real *gradient, hm_real *y);
/* The Fischer-Burmeister function, which is zero where x and f are complementary. */
HM_API hm_status hm_bounds_fischer(const hm_bounded *point, const hm_real *f, hm_real *y);
/* Sets y to the bound where x is within `margin` of it or beyond, and counts those entries. */
HM_API hm_status hm_bounds_snap(const hm_bounded *point, hm_real margin, hm_real *y, int64_t *snapped);

/* The step lengths along a direction at which entries meet their bounds. */
typedef struct {
  hm_real least, greatest;      /* `unbounded` and -1 if none does */
  hm_real least_before_blocked; /* among the entries before the first whose length is not positive */
} hm_step_lengths;
HM_API hm_status hm_bounds_step_lengths(const hm_bounded *point, const hm_real *direction, hm_step_lengths *lengths);

/* An active set has two bits for each entry, the first entry's lowest. */
typedef enum { HM_FREE, HM_AT_LOWER, HM_AT_UPPER, HM_FIXED } hm_activity;
enum { HM_ACTIVITIES_PER_BYTE = 4 };
/* An entry is at a bound within `margin` of it, if the gradient is above `flat` (lower) or below it (upper). */
HM_API hm_status hm_bounds_find_active(const hm_bounded *point, const hm_real *gradient, hm_real margin, hm_real flat,
                                       uint8_t *set);
/* Sets the entries that are not free. */
HM_API hm_status hm_bounds_set_active(int32_t n, const uint8_t *set, hm_real value, hm_real *y);
/* Makes those entries of the step `scale` times the way to their bound. */
HM_API hm_status hm_bounds_step_to_active(const hm_bounded *point, const uint8_t *set, hm_real scale, hm_real *step);
#endif
