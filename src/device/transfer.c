/* Copies to, from and on the device. */
#include "device/context.h"
#include "host/workers.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Small copies pass through a ring of pinned buffers, so that an upload does not wait for the kernels before it.
   The runtime stages other copies itself, but on one thread, which is several times slower than the bus. So with
   more threads the largest pass through a second ring. */
enum { MOST_STAGES = 8 };
typedef struct {
  const int stages;
  const size_t stage_bytes;
  char *data;
  hm_event *done[MOST_STAGES];
  int next;
} ring;
static ring small = {.stages = MOST_STAGES, .stage_bytes = 1 << 16}, large = {.stages = 2, .stage_bytes = 1 << 23};

typedef struct {
  char *data;
  hm_event *done;
} stage;

static ring *ring_for(size_t bytes)
{
  return bytes <= small.stage_bytes ? &small : bytes >= large.stage_bytes / 2 && hm_workers() > 1 ? &large : NULL;
}

static size_t next_bytes(const ring *r, size_t left) { return left < r->stage_bytes ? left : r->stage_bytes; }

static hm_status next_stage(ring *r, stage *s)
{
  const int i = r->next;
  if (!r->data) HM_TRY(hm_pinned_alloc((size_t)r->stages * r->stage_bytes, &r->data));
  HM_TRY(r->done[i] ? hm_event_wait(r->done[i]) : hm_event_create(&r->done[i]));
  *s = (stage){r->data + (size_t)i * r->stage_bytes, r->done[i]};
  r->next = (i + 1) % r->stages;
  return HM_OK;
}

static hm_status free_ring(ring *r)
{
  for (int i = 0; i < r->stages; i++) HM_TRY(hm_event_destroy(&r->done[i]));
  return hm_pinned_free(&r->data);
}

hm_status hm_transfer_stop(void)
{
  HM_TRY(free_ring(&small));
  return free_ring(&large);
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

/* If the array is guarded (host/guarded.h), its fetch must happen now and not in the middle of another copy. */
static void touch(const void *host, size_t bytes)
{
  if (bytes) (void)*(const volatile char *)host;
}

hm_status hm_upload(void *device, const void *host, size_t bytes)
{
  ring *r = ring_for(bytes);
  touch(host, bytes);
  if (!r) {
    HM_TRY(queue_upload(device, host, bytes, hm_context.compute));
    return hm_synchronize();
  }
  for (size_t at = 0; at < bytes; at += r->stage_bytes) {
    stage s;
    HM_TRY(next_stage(r, &s));
    hm_host_copy(s.data, (const char *)host + at, next_bytes(r, bytes - at));
    HM_TRY(queue_upload((char *)device + at, s.data, next_bytes(r, bytes - at), hm_context.compute));
    HM_TRY(record((hipEvent_t)s.done, hm_context.compute));
  }
  return HM_OK;
}

static uint64_t nanoseconds(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static hm_status download_to_stage(ring *r, const char *device, size_t left, stage *s)
{
  HM_TRY(next_stage(r, s));
  HM_TRY(queue_download(s->data, device, next_bytes(r, left), hm_context.compute));
  return record((hipEvent_t)s->done, hm_context.compute);
}

/* The next stage crosses the bus while this one is copied out. */
static hm_status download_through(ring *r, char *host, const char *device, size_t bytes)
{
  stage next;
  HM_TRY(download_to_stage(r, device, bytes, &next));
  for (size_t at = 0, after = r->stage_bytes; at < bytes; at = after, after += r->stage_bytes) {
    const stage s = next;
    if (after < bytes) HM_TRY(download_to_stage(r, device + after, bytes - after, &next));
    HM_TRY(hm_event_wait(s.done));
    hm_host_copy(host + at, s.data, next_bytes(r, bytes - at));
  }
  return HM_OK;
}

hm_status hm_download(void *host, const void *device, size_t bytes)
{
  ring *r = ring_for(bytes);
  touch(host, bytes);
  if (r == &small) return bytes ? download_through(r, host, device, bytes) : HM_OK;
  HM_TRY(hm_synchronize()); /* so that only the copy is timed */
  const uint64_t start = nanoseconds();
  HM_TRY(r ? download_through(r, host, device, bytes) : queue_download(host, device, bytes, hm_context.compute));
  HM_TRY(hm_synchronize());
  hm_context.counters.download_nanoseconds += nanoseconds() - start;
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

typedef struct {
  int32_t *to;
  const hm_index *from;
} narrowing;

static void narrow(void *context, int64_t begin, int64_t end)
{
  const narrowing n = *(narrowing *)context;
  for (int64_t i = begin; i < end; i++) n.to[i] = (int32_t)n.from[i];
}

/* Wide indices are narrowed on their way into the staging buffers. */
hm_status hm_upload_indices(int32_t *device, const hm_index *host, size_t count)
{
  const size_t bytes = count * sizeof *device;
  ring *r = bytes < large.stage_bytes / 8 ? &small : &large;
  if (!HM_INDEX64) return hm_upload(device, host, bytes);

  for (size_t at = 0; at < bytes; at += r->stage_bytes) {
    const size_t first = at / sizeof *device, staged = next_bytes(r, bytes - at) / sizeof *device;
    stage s;
    HM_TRY(next_stage(r, &s));
    hm_share_range((int64_t)staged, (int64_t)staged, narrow, &(narrowing){(int32_t *)s.data, host + first});
    HM_TRY(queue_upload(device + first, s.data, staged * sizeof *device, hm_context.compute));
    HM_TRY(record((hipEvent_t)s.done, hm_context.compute));
  }
  return HM_OK;
}

hm_status hm_clone_indices(const hm_index *host, size_t count, int32_t **pointer)
{
  HM_TRY(HM_NEW(count, pointer));
  const hm_status status = hm_upload_indices(*pointer, host, count);
  if (status != HM_OK) (void)hm_release(pointer);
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
