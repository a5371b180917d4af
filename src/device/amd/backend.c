/* What the amd back end does not share with the others. */
#include "device/context.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* The list has names such as gfx90a or gfx90a:xnack+. Only a launch can tell what any other kind of target covers. */
static bool may_be_built_for(const char *architecture)
{
  char built[] = HM_ARCHITECTURES, *rest;
  for (char *name = strtok_r(built, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    name[strcspn(name, ":")] = 0;
    if (!strcmp(name, architecture) || strncmp(name, "gfx", 3) != 0 || strstr(name, "generic")) return true;
  }
  return false;
}

hm_status hm_backend_start(const hm_device_config *config, hm_device_info *info)
{
  hipDeviceProp_t properties;
  HM_HIP(hipGetDeviceProperties(&properties, config->ordinal), "Reading the device's properties");
  /* The name goes on with features, as in "gfx90a:sramecc+:xnack-". */
  (void)snprintf(info->architecture, sizeof info->architecture, "%.*s", (int)strcspn(properties.gcnArchName, ":"),
                 properties.gcnArchName);

  /* Before any launch, since some runtimes abort on one for which they find no code. */
  if (may_be_built_for(info->architecture)) return HM_OK;
  return hm_fail(HM_ERROR_DEVICE,
                 "This GPU is a %s, but hipmat was built for %s. Configure it with -DCMAKE_HIP_ARCHITECTURES=%s",
                 info->architecture, HM_ARCHITECTURES, info->architecture);
}

bool hm_is_device_pointer(const void *pointer)
{
  hipPointerAttribute_t attributes;
  if (hipPointerGetAttributes(&attributes, pointer) != hipSuccess) {
    (void)hipGetLastError(); /* before ROCm 6, ordinary host memory is an error */
    return false;
  }
#if HIP_VERSION_MAJOR >= 6
  return attributes.type == hipMemoryTypeDevice || attributes.isManaged;
#else
  return attributes.memoryType == hipMemoryTypeDevice || attributes.isManaged;
#endif
}

static void *open_smi(void)
{
  static const char *const names[] = {"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7",
                                      "librocm_smi64.so.6", "librocm_smi64.so.5"};
  void *library = NULL;
  for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++) library = dlopen(names[i], RTLD_NOW);
  return library;
}

/* ROCm SMI numbers devices in its own way, so ours is found by its place on the PCI bus. */
bool hm_energy_joules(double *joules)
{
  static void *library;
  hipDeviceProp_t properties;
  if (!library) library = open_smi();
  if (!library || hipGetDeviceProperties(&properties, hm_context.info.ordinal) != hipSuccess) return false;
  int (*const start)(uint64_t) = (int (*)(uint64_t))dlsym(library, "rsmi_init");
  int (*const stop)(void) = (int (*)(void))dlsym(library, "rsmi_shut_down");
  int (*const place)(uint32_t, uint64_t *) = (int (*)(uint32_t, uint64_t *))dlsym(library, "rsmi_dev_pci_id_get");
  int (*const energy)(uint32_t, uint64_t *, float *, uint64_t *) =
      (int (*)(uint32_t, uint64_t *, float *, uint64_t *))dlsym(library, "rsmi_dev_energy_count_get");
  if (!start || !stop || !place || !energy || start(0)) return false;
  bool found = false;
  uint64_t id, ticks, time;
  float microjoules_per_tick;
  for (uint32_t i = 0; !found && !place(i, &id); i++) {
    const bool ours = (int)(id >> 32) == properties.pciDomainID && (int)(id >> 8 & 0xff) == properties.pciBusID &&
                      (int)(id >> 3 & 0x1f) == properties.pciDeviceID;
    found = ours && !energy(i, &ticks, &microjoules_per_tick, &time);
  }
  if (found) *joules = 1e-6 * (double)ticks * microjoules_per_tick;
  return !stop() && found;
}
