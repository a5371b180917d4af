/* Scan, sort and select on device arrays of fewer than 2^31 items: rocPRIM on AMD, CUB on NVIDIA, and the standard
   library in the emulator. A function that gives a number to the host waits for the device. */
#pragma once

#include "host/status.h"

/* Replaces `count` numbers, none negative, by the sums of those before each, and puts the sum of all behind them.
   Unless `total` is NULL it gets that sum, and one that 32 bits cannot hold is an error. */
HM_API hm_status hm_counts_to_offsets(int32_t count, int32_t *numbers, int32_t *total);

/* Stable sorts by the lowest `bits` bits of the keys, which have no others: sorted[p] = keys[order[p]]. */
HM_API hm_status hm_sort(int32_t count, const int32_t *keys, int bits, int32_t *sorted, int32_t *order);
HM_API hm_status hm_sort_wide(int32_t count, const uint64_t *keys, int bits, uint64_t *sorted, int32_t *order);

/* Lists in ascending order the places whose flag is set. */
HM_API hm_status hm_select(int32_t count, const uint8_t *flags, int32_t *places, int32_t *selected);
