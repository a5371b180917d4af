/* The device's state, and its streams, events and timers. */
#include "device/context.h"

hm_context_state hm_context;

hm_status hm_check(hipError_t error, const char *what)
{
  if (error == hipSuccess) return HM_OK;
  (void)hipGetLastError(); /* or the next code that asks would take it for its own */
  return hm_fail(HM_ERROR_DEVICE, "%s failed on the %s back end: %s", what, HM_BACKEND_NAME, hipGetErrorString(error));
}

const char *hm_backend_name(void) { return HM_BACKEND_NAME; }
const hm_device_info *hm_device(void) { return hm_context.started ? &hm_context.info : NULL; }
const hm_device_counters *hm_counters(void) { return &hm_context.counters; }
void *hm_compute_stream(void) { return hm_context.compute; }

hm_status hm_synchronize(void) { return hm_check(hipStreamSynchronize(hm_context.compute), "Waiting for the device"); }

hm_status hm_adopt_stream(void *stream)
{
  if (stream == hm_context.compute) return HM_OK;
  /* The pool and the staging buffers rely on the order of one stream. The old one may be gone by now. */
  HM_HIP(hipDeviceSynchronize(), "Waiting for the device");
  hm_context.compute = stream;
  return HM_OK;
}

hm_status hm_check_launch(int result, const char *kernel)
{
  const hipError_t error = (hipError_t)result;
  if (error == hipSuccess) {
    hm_context.counters.launches++;
    return HM_OK;
  }

  (void)hipGetLastError();
  return hm_fail(HM_ERROR_DEVICE,
                 "Launching the %s kernel failed on the %s back end: %s (the device is %s; hipmat was built for %s)",
                 kernel, HM_BACKEND_NAME, hipGetErrorString(error), hm_context.info.architecture, HM_ARCHITECTURES);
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
