/* Copies to, from and on the device. */
#include "context.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Small copies pass through a ring of pinned buffers, so that an upload does not wait for the kernels before it.
   Large ones are left to the runtime, which pipelines them. */
enum { STAGES = 8, STAGE_BYTES = 1 << 16 };
static struct {
  char *data;
  hm_event *done[STAGES];
  int next;
} ring;

static hm_status next_stage(char **data, hipEvent_t *done)
{
  const int i = ring.next;
  if (!ring.data) HM_TRY(hm_pinned_alloc((size_t)STAGES * STAGE_BYTES, &ring.data));
  HM_TRY(ring.done[i] ? hm_event_wait(ring.done[i]) : hm_event_create(&ring.done[i]));
  *data = ring.data + (size_t)i * STAGE_BYTES;
  *done = (hipEvent_t)ring.done[i];
  ring.next = (i + 1) % STAGES;
  return HM_OK;
}

hm_status hm_transfer_stop(void)
{
  for (int i = 0; i < STAGES; i++) HM_TRY(hm_event_destroy(&ring.done[i]));
  return hm_pinned_free(&ring.data);
}

static hm_status queue_upload(void *device, const void *host, size_t bytes, hipStream_t stream)
{
  HM_HIP(hipMemcpyAsync(device, host, bytes, hipMemcpyHostToDevice, stream), "A copy to the device");
  hm_context.counters.bytes_to_device += bytes;
  return HM_OK;
}

static hm_status queue_download(void *host, const void *device, size_t bytes, hipStream_t stream)
{
  HM_HIP(hipMemcpyAsync(host, device, bytes, hipMemcpyDeviceToHost, stream), "A copy to the host");
  hm_context.counters.bytes_to_host += bytes;
  return HM_OK;
}

static hm_status record(hipEvent_t event, hipStream_t stream)
{
  return hm_check(hipEventRecord(event, stream), "Recording an event");
}

hm_status hm_upload(void *device, const void *host, size_t bytes)
{
  char *stage;
  hipEvent_t done;
  if (!bytes) return HM_OK;
  if (bytes > STAGE_BYTES) {
    HM_TRY(queue_upload(device, host, bytes, hm_context.compute));
    return hm_synchronize();
  }
  HM_TRY(next_stage(&stage, &done));
  memcpy(stage, host, bytes);
  HM_TRY(queue_upload(device, stage, bytes, hm_context.compute));
  return record(done, hm_context.compute);
}

static uint64_t nanoseconds(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

hm_status hm_download(void *host, const void *device, size_t bytes)
{
  char *stage = NULL;
  hipEvent_t unused;
  if (!bytes) return HM_OK;
  HM_TRY(bytes <= STAGE_BYTES ? next_stage(&stage, &unused) : hm_synchronize()); /* so that only the copy is timed */
  const uint64_t start = nanoseconds();
  HM_TRY(queue_download(stage ? stage : host, device, bytes, hm_context.compute));
  HM_TRY(hm_synchronize());
  if (!stage) hm_context.counters.download_nanoseconds += nanoseconds() - start;
  if (stage) memcpy(host, stage, bytes);
  return HM_OK;
}

hm_status hm_clone(const void *host, size_t bytes, void *pointer)
{
  void *device;
  HM_TRY(hm_alloc(bytes, &device));
  const hm_status status = hm_upload(device, host, bytes);
  if (status != HM_OK) (void)hm_release(&device);
  memcpy(pointer, &device, sizeof device);
  return status;
}

hm_status hm_clone_indices(const hm_index *host, size_t count, int32_t **pointer)
{
  int32_t *narrow;
  if (!HM_INDEX64) return HM_CLONE(host, count, pointer);
  HM_TRY(HM_HOST_NEW(count, &narrow));
  for (size_t i = 0; i < count; i++) narrow[i] = (int32_t)host[i];
  const hm_status status = HM_CLONE(narrow, count, pointer);
  free(narrow);
  return status;
}

hm_status hm_copy(void *to, const void *from, size_t bytes)
{
  if (!bytes || to == from) return HM_OK;
  return hm_check(hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, hm_context.compute), "A copy on the device");
}

hm_status hm_set_bytes(void *device, int byte, size_t bytes)
{
  return bytes ? hm_check(hipMemsetAsync(device, byte, bytes, hm_context.compute), "Filling device memory") : HM_OK;
}

hm_status hm_copies_follow_compute(void)
{
  HM_TRY(record(hm_context.handover, hm_context.compute));
  return hm_check(hipStreamWaitEvent(hm_context.copy, hm_context.handover, 0), "Ordering the copy stream");
}

hm_status hm_download_async(void *pinned, const void *device, size_t bytes, hm_event *done)
{
  if (bytes) HM_TRY(queue_download(pinned, device, bytes, hm_context.copy));
  return record((hipEvent_t)done, hm_context.copy);
}

hm_status hm_upload_async(void *device, const void *pinned, size_t bytes, hm_event *done)
{
  if (!bytes) return HM_OK;
  HM_TRY(queue_upload(device, pinned, bytes, hm_context.copy));
  HM_TRY(record((hipEvent_t)done, hm_context.copy));
  return hm_check(hipStreamWaitEvent(hm_context.compute, (hipEvent_t)done, 0), "Ordering the compute stream");
}
