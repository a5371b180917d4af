/* The steps before and after a multiply, for the kernels that do not take them themselves. */
#pragma once

#include "sparse/multiply.h"

/* y = addend, for a multiply that goes on to add to some of the rows. */
HM_API hm_status hm_start_from_addend(const hm_multiply *m, int64_t rows);
/* Does a multiply through `plain`, which gets none with a smoothing step or a dot product. */
typedef hm_status (*hm_plain_multiply)(const void *matrix, const hm_multiply *m);
HM_API hm_status hm_multiply_in_steps(hm_plain_multiply plain, const void *matrix, int32_t rows, const hm_multiply *m);
/* Sets the multiply's dot product from x and y. */
HM_API hm_status hm_finish_dot(const hm_multiply *m, int32_t rows);
/* Adds up the parts in a fixed order. All is on the device. */
HM_API hm_status hm_sum_parts(int64_t count, const hm_scalar *parts, hm_scalar *sum);
