#include "device/tuning.h"

#include <string.h>

typedef struct {
  const char *architecture; /* a prefix of the device's */
  double number[HM_TUNING_NUMBERS];
} tuning_row;

/* The first match counts. Only the NVIDIA row is measured; the AMD rows follow from the vendor's cache sizes.
   `hipmat-bench -mode tune` measures a row. */
static const tuning_row table[] = {
    {"sm_", {128, 2, 0.5}},    /* the cache is two halves, and each holds what its side reads */
    {"gfx94", {256, 2, 32.0}}, /* the runtime reports one die's 4 MiB, but 256 MiB lie behind it */
    {"gfx95", {256, 2, 32.0}}, /* the same */
    {"gfx1", {256, 2, 6.0}},   /* RDNA's last level is 8 to 32 times the reported one */
    {"", {256, 2, 0.75}},
};

static double chosen[HM_TUNING_NUMBERS];

void hm_set_tuning(hm_tuning_number number, double value) { chosen[number] = value; }

double hm_tuning(const hm_device_info *device, hm_tuning_number number)
{
  if (chosen[number] > 0) return chosen[number];

  const tuning_row *row = table;
  while (strncmp(device->architecture, row->architecture, strlen(row->architecture)) != 0) row++;
  return row->number[number];
}

hm_target hm_target_of(const hm_device_info *device)
{
  return (hm_target){
      .wavefront = device->wavefront,
      .block_threads = (int)hm_tuning(device, HM_BLOCK_THREADS),
      .sweep_blocks = (int)hm_tuning(device, HM_SWEEP_BLOCKS_PER_UNIT) * device->compute_units,
      .resident_threads = (int64_t)device->compute_units * device->threads_per_unit,
      .x_cache_bytes = (int64_t)(hm_tuning(device, HM_X_CACHE_SHARE) * (double)device->cache_bytes),
  };
}
