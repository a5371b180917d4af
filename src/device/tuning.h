/* The numbers that depend on the device. */
#pragma once

#include "device/device.h"

typedef struct {
  const char *architecture;  /* a prefix of the device's */
  int block_threads;         /* in the SpMV kernels */
  int sweep_blocks_per_unit; /* more than a few waiting blocks only slow down the memory that they poll */
  double x_cache_share;      /* of the reported cache, what a randomly read x can keep while the matrix streams by */
} hm_tuning;

/* All that a choice of layout knows about the device. */
typedef struct {
  int wavefront, block_threads, sweep_blocks;
  int64_t resident_threads, x_cache_bytes;
} hm_target;

HM_API hm_target hm_target_of(const hm_device_info *device);
