/* What the emu back end does not share with the others. */
#include "device/context.h"

#include <stdio.h>

hm_status hm_backend_start(const hm_device_config *config, hm_device_info *info)
{
  hm_emu_set_wavefront(config->emulated_wavefront);
  hm_emu_set_seed(config->emulated_seed);
  (void)snprintf(info->architecture, sizeof info->architecture, "emu");
  return HM_OK;
}

bool hm_energy_joules(double *joules)
{
  *joules = 0;
  return false;
}
