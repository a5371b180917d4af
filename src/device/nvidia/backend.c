/* What the nvidia back end does not share with the others. */
#include "device/context.h"

#include <dlfcn.h>
#include <stdio.h>

hm_status hm_backend_start(const hm_device_config *config, hm_device_info *info)
{
  hipDeviceProp_t properties;
  HM_HIP(hipGetDeviceProperties(&properties, config->ordinal), "Reading the device's properties");
  (void)snprintf(info->architecture, sizeof info->architecture, "sm_%d%d", properties.major, properties.minor);
  return HM_OK;
}

bool hm_is_device_pointer(const void *pointer)
{
  struct cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) {
    (void)cudaGetLastError();
    return false;
  }
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

/* NVML numbers devices in its own way, so ours is found by its place on the PCI bus. */
bool hm_energy_joules(double *joules)
{
  static void *library;
  char place[32];
  if (!library) library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library || cudaDeviceGetPCIBusId(place, sizeof place, hm_context.info.ordinal) != cudaSuccess) return false;
  int (*const start)(void) = (int (*)(void))dlsym(library, "nvmlInit_v2");
  int (*const stop)(void) = (int (*)(void))dlsym(library, "nvmlShutdown");
  int (*const find)(const char *, void **) =
      (int (*)(const char *, void **))dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
  int (*const energy)(void *, unsigned long long *) =
      (int (*)(void *, unsigned long long *))dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
  if (!start || !stop || !find || !energy || start()) return false;
  void *device;
  unsigned long long millijoules;
  const bool found = !find(place, &device) && !energy(device, &millijoules);
  if (found) *joules = 1e-3 * (double)millijoules;
  return !stop() && found;
}
