/* Device memory behind a pool, and pinned host memory.
   A freed block is reused at once: all work is on one stream, so the next user runs after the last. */
#include "device/context.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_BLOCKS = 256 };
static const size_t pool_bytes = (size_t)1 << 30;
/* Below this size a trip to the driver costs more than the memory is worth. */
static const size_t always_pooled_bytes = (size_t)1 << 18;

typedef struct {
  void *data;
  size_t bytes;
} block;

static void *live;              /* a search tree of blocks */
static block pool[POOL_BLOCKS]; /* oldest first */
static int pooled;

static int by_address(const void *a, const void *b)
{
  const uintptr_t x = (uintptr_t)((const block *)a)->data, y = (uintptr_t)((const block *)b)->data;
  return (x > y) - (x < y);
}

static void *take_pointer(void *pointer)
{
  void *value, *const null = NULL;
  memcpy(&value, pointer, sizeof value);
  memcpy(pointer, &null, sizeof null);
  return value;
}

static void *take_from_pool(int i)
{
  void *data = pool[i].data;
  hm_context.counters.bytes_pooled -= pool[i].bytes;
  memmove(pool + i, pool + i + 1, (size_t)(--pooled - i) * sizeof *pool);
  return data;
}

static hm_status give_back(void *data) { return hm_check(hipFree(data), "Freeing device memory"); }

static hm_status empty_pool(void)
{
  while (pooled) HM_TRY(give_back(take_from_pool(0)));
  return HM_OK;
}

static hm_status obtain(size_t bytes, void **data)
{
  for (int i = pooled - 1; i >= 0; i--) {
    if (pool[i].bytes != bytes) continue;
    *data = take_from_pool(i);
    HM_BACKEND_RECYCLE(*data, bytes, hm_context.compute);
    return HM_OK;
  }
  hipError_t error = hipMalloc(data, bytes);
  if (error == hipErrorOutOfMemory && pooled) {
    (void)hipGetLastError();
    HM_TRY(empty_pool());
    error = hipMalloc(data, bytes);
  }
  if (error != hipErrorOutOfMemory) return hm_check(error, "Allocating device memory");
  size_t available, total;
  (void)hipGetLastError();
  HM_HIP(hipMemGetInfo(&available, &total), "Asking for the free device memory");
  return hm_fail(HM_ERROR_DEVICE_MEMORY, "Out of device memory: wanted %zu bytes, %zu of %zu bytes are free", bytes,
                 available, total);
}

hm_status hm_alloc(size_t bytes, void *pointer)
{
  hm_device_counters *counters = &hm_context.counters;
  block *entry;
  memset(pointer, 0, sizeof(void *));
  if (!bytes) return HM_OK;
  if (hm_context.free_failed) {
    hm_context.free_failed = false;
    return hm_fail(HM_ERROR_DEVICE, "Freeing device memory failed earlier on the %s back end", HM_BACKEND_NAME);
  }

  HM_TRY(HM_HOST_NEW(1, &entry));
  entry->bytes = bytes;
  hm_status status = obtain(bytes, &entry->data);
  if (status == HM_OK && !tsearch(entry, &live, by_address)) {
    (void)give_back(entry->data);
    status = hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory while recording a device allocation");
  }
  if (status != HM_OK) {
    free(entry);
    return status;
  }
  counters->bytes_in_use += bytes;
  if (counters->bytes_in_use + counters->bytes_pooled > counters->peak_bytes)
    counters->peak_bytes = counters->bytes_in_use + counters->bytes_pooled;
  memcpy(pointer, &entry->data, sizeof entry->data);
  return HM_OK;
}

static hm_status dispose(void *data, size_t largest_pooled)
{
  block freed = {data, 0};
  if (!data || !hm_context.started) return HM_OK; /* stopping freed everything */
  block **found = tfind(&freed, &live, by_address);
  if (!found) return hm_fail(HM_ERROR_DEVICE, "Freeing %p, which is not a block of device memory", data);
  block *entry = *found;
  freed = *entry;
  tdelete(&freed, &live, by_address);
  free(entry);
  hm_context.counters.bytes_in_use -= freed.bytes;
  if (!hm_context.pool || freed.bytes > largest_pooled) return give_back(data);
  while (pooled == POOL_BLOCKS || hm_context.counters.bytes_pooled + freed.bytes > pool_bytes)
    HM_TRY(give_back(take_from_pool(0)));
  pool[pooled++] = freed;
  hm_context.counters.bytes_pooled += freed.bytes;
  return HM_OK;
}

hm_status hm_free(void *pointer) { return dispose(take_pointer(pointer), pool_bytes); }
hm_status hm_release(void *pointer) { return dispose(take_pointer(pointer), always_pooled_bytes); }

void hm_report_later(hm_status status) { hm_context.free_failed |= status != HM_OK; }

hm_status hm_free_foreign(void *data) { return data ? give_back(data) : HM_OK; }

hm_status hm_release_all(void *const *pointers)
{
  for (; *pointers; pointers++) HM_TRY(hm_release(*pointers));
  return HM_OK;
}

hm_status hm_memory_stop(void)
{
  while (live) HM_TRY(dispose((*(block **)live)->data, 0));
  return empty_pool();
}

hm_status hm_pinned_alloc(size_t bytes, void *pointer)
{
  void *data = NULL;
  if (bytes && hipHostMalloc(&data, bytes, HM_PINNED_FLAGS) != hipSuccess) {
    (void)hipGetLastError();
    return hm_fail(HM_ERROR_HOST_MEMORY, "Out of pinned host memory: wanted %zu bytes", bytes);
  }
  memcpy(pointer, &data, sizeof data);
  return HM_OK;
}

hm_status hm_pinned_free(void *pointer)
{
  void *data = take_pointer(pointer);
  return data ? hm_check(hipHostFree(data), "Freeing pinned host memory") : HM_OK;
}
