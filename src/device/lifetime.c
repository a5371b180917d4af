/* Starting and stopping the device. */
#include "device/context.h"
#include "device/wave_size.h"

#include <stdio.h>
#include <string.h>

hm_status hm_device_count(int *count)
{
  const hipError_t error = hipGetDeviceCount(count);
  if (error == hipSuccess && *count > 0) return HM_OK;
  return hm_fail(HM_ERROR_DEVICE,
                 "No GPU found: this hipmat was built for the %s back end, whose runtime says \"%s\". "
                 "To run without a GPU, build with -DHIPMAT_BACKEND=emu",
                 HM_BACKEND_NAME, error == hipSuccess ? "0 devices" : hipGetErrorString(error));
}

static hm_status describe(int ordinal, hm_device_info *info)
{
  hipDeviceProp_t properties;
  HM_HIP(hipGetDeviceProperties(&properties, ordinal), "Reading the device's properties");
  (void)snprintf(info->name, sizeof info->name, "%s", properties.name);
  info->ordinal = ordinal;
  info->wavefront = properties.warpSize;
  info->compute_units = properties.multiProcessorCount;
  info->threads_per_unit = properties.maxThreadsPerMultiProcessor;
  info->cache_bytes = (size_t)properties.l2CacheSize;
  return HM_OK;
}

static hm_status start(const hm_device_config *config)
{
  hm_context_state *c = &hm_context;
  HM_HIP(hipSetDevice(config->ordinal), "Selecting the device");
  HM_TRY(hm_backend_start(config, &c->info));
  HM_TRY(describe(config->ordinal, &c->info));
  /* A blocking stream, so that users' kernels on the null stream are ordered with ours. */
  HM_HIP(hipStreamCreate(&c->own_compute), "Creating the compute stream");
  HM_HIP(hipStreamCreateWithFlags(&c->copy, hipStreamNonBlocking), "Creating the copy stream");
  HM_HIP(hipEventCreateWithFlags(&c->handover, hipEventDisableTiming), "Creating an event");
  HM_HIP(hipEventCreate(&c->timer_start), "Creating a timer");
  HM_HIP(hipEventCreate(&c->timer_stop), "Creating a timer");
  c->compute = c->own_compute;
  c->pool = config->pool;
  c->started = true;

  HM_TRY(hm_check_wave_size(c->info.wavefront));
  c->counters.launches = 0; /* it counts the program's work */
  return HM_OK;
}

/* Goes on after an error, to leave as little as possible behind. */
static hm_status stop(void)
{
  hm_context_state *c = &hm_context;
  hm_status (*const parts[])(void) = {hm_sparse_stop, hm_mailbox_stop, hm_transfer_stop, hm_memory_stop};
  const hipEvent_t events[] = {c->handover, c->timer_start, c->timer_stop};
  const hipStream_t streams[] = {c->own_compute, c->copy};
  bool failed = hm_check(hipDeviceSynchronize(), "Waiting for the device") != HM_OK;
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) failed |= parts[i]() != HM_OK;
  for (int i = 0; i < 3; i++)
    if (events[i]) failed |= hm_check(hipEventDestroy(events[i]), "Destroying an event") != HM_OK;
  for (int i = 0; i < 2; i++)
    if (streams[i]) failed |= hm_check(hipStreamDestroy(streams[i]), "Destroying a stream") != HM_OK;
  memset(c, 0, sizeof *c);
  return failed ? HM_ERROR_DEVICE : HM_OK;
}

hm_status hm_device_start(const hm_device_config *config)
{
  if (hm_context.started) return HM_OK;
  const hm_status status = start(config);
  if (status != HM_OK && hm_context.own_compute) (void)stop();
  return status;
}

hm_status hm_device_stop(void) { return hm_context.started ? stop() : HM_OK; }
