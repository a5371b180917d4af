/* Start, stop, streams, events and timers. */
#include "device/context.h"

#include <stdio.h>
#include <string.h>

hm_context_state hm_context;

hm_status hm_check(hipError_t error, const char *what)
{
  if (error == hipSuccess) return HM_OK;
  (void)hipGetLastError(); /* or the next launch would be blamed for it */
  return hm_fail(HM_ERROR_DEVICE, "%s failed on the %s back end: %s", what, HM_BACKEND_NAME, hipGetErrorString(error));
}

const char *hm_backend_name(void) { return HM_BACKEND_NAME; }
const hm_device_info *hm_device(void) { return hm_context.started ? &hm_context.info : NULL; }
const hm_device_counters *hm_counters(void) { return &hm_context.counters; }
void *hm_compute_stream(void) { return hm_context.compute; }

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

hm_status hm_synchronize(void) { return hm_check(hipStreamSynchronize(hm_context.compute), "Waiting for the device"); }

hm_status hm_adopt_stream(void *stream)
{
  if (stream == hm_context.compute) return HM_OK;
  /* The pool and the staging buffers rely on the order of one stream. The old one may be gone by now. */
  HM_HIP(hipDeviceSynchronize(), "Waiting for the device");
  hm_context.compute = stream;
  return HM_OK;
}

hm_status hm_check_launch(const char *kernel)
{
  const hipError_t error = hipGetLastError();
  if (error != hipSuccess)
    return hm_fail(HM_ERROR_DEVICE, "Launching the %s kernel failed on the %s back end: %s", kernel, HM_BACKEND_NAME,
                   hipGetErrorString(error));
  hm_context.counters.launches++;
  return HM_OK;
}

hm_status hm_event_create(hm_event **event)
{
  hipEvent_t created;
  HM_HIP(hipEventCreateWithFlags(&created, hipEventDisableTiming), "Creating an event");
  *event = (hm_event *)created;
  return HM_OK;
}

hm_status hm_event_destroy(hm_event **event)
{
  hipEvent_t doomed = (hipEvent_t)*event;
  *event = NULL;
  return doomed && hm_context.started ? hm_check(hipEventDestroy(doomed), "Destroying an event") : HM_OK;
}

hm_status hm_event_wait(hm_event *event)
{
  return hm_check(hipEventSynchronize((hipEvent_t)event), "Waiting for an event");
}

hm_status hm_timer_start(void)
{
  return hm_check(hipEventRecord(hm_context.timer_start, hm_context.compute), "Starting a timer");
}

hm_status hm_timer_stop(double *seconds)
{
  float milliseconds;
  HM_HIP(hipEventRecord(hm_context.timer_stop, hm_context.compute), "Stopping a timer");
  HM_HIP(hipEventSynchronize(hm_context.timer_stop), "Waiting for a timer");
  HM_HIP(hipEventElapsedTime(&milliseconds, hm_context.timer_start, hm_context.timer_stop), "Reading a timer");
  *seconds = 1e-3 * milliseconds;
  return HM_OK;
}
