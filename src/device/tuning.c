#include "device/tuning.h"

#include <string.h>

/* The first match counts. Only the NVIDIA row is measured; the AMD rows follow from the vendor's cache sizes. */
static const hm_tuning table[] = {
    {"sm_", 128, 2, 0.5},                           /* the cache is two halves, and each holds what its side reads */
    {"gfx94", 256, 2, 32.0},                        /* the runtime reports one die's 4 MiB, but 256 MiB lie behind it */
    {"gfx95", 256, 2, 32.0}, {"gfx1", 256, 2, 6.0}, /* RDNA's last level is 8 to 32 times the reported one */
    {"", 256, 2, 0.75},
};

hm_target hm_target_of(const hm_device_info *device)
{
  const hm_tuning *row = table;
  while (strncmp(device->architecture, row->architecture, strlen(row->architecture)) != 0) row++;
  return (hm_target){
      .wavefront = device->wavefront,
      .block_threads = row->block_threads,
      .sweep_blocks = row->sweep_blocks_per_unit * device->compute_units,
      .resident_threads = (int64_t)device->compute_units * device->threads_per_unit,
      .x_cache_bytes = (int64_t)(row->x_cache_share * (double)device->cache_bytes),
  };
}
