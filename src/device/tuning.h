/* The numbers that depend on the device. */
#pragma once

#include "device/device.h"

typedef enum {
  HM_BLOCK_THREADS,         /* in the SpMV kernels */
  HM_SWEEP_BLOCKS_PER_UNIT, /* more than a few waiting blocks only slow down the memory that they poll */
  HM_X_CACHE_SHARE,         /* of the reported cache, what a randomly read x can keep while the matrix streams by */
  HM_TUNING_NUMBERS
} hm_tuning_number;

/* The value that was set, or else the one that is built in for the device's architecture. */
HM_API double hm_tuning(const hm_device_info *device, hm_tuning_number number);
/* Zero goes back to the built-in value. Layouts and factors that exist keep their choices. */
HM_API void hm_set_tuning(hm_tuning_number number, double value);

/* All that a choice of layout knows about the device. */
typedef struct {
  int wavefront, block_threads, sweep_blocks;
  int64_t resident_threads, x_cache_bytes;
} hm_target;

HM_API hm_target hm_target_of(const hm_device_info *device);
