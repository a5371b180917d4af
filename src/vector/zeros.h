#pragma once

#include "host/status.h"

/* The entries of a device array that are zero. It waits for the device. */
HM_API hm_status hm_count_zeros(int32_t n, const hm_scalar *x, int64_t *zeros);
