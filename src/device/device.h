/* The process's one device: start and stop, memory, copies, events and timers.
   Work is ordered on the compute stream unless a function says otherwise. */
#pragma once

#include "host/status.h"

#include <stdbool.h>

typedef struct {
  int ordinal;
  int emulated_wavefront; /* read by the emulator only */
  unsigned emulated_seed; /* likewise, for the order of blocks */
  bool pool;              /* keep freed blocks for reuse */
} hm_device_config;

typedef struct {
  char name[256];
  char architecture[64]; /* "gfx90a", "sm_90" or "emu" */
  int ordinal, wavefront, compute_units, threads_per_unit;
  size_t cache_bytes; /* the last level that the runtime reports */
} hm_device_info;

typedef struct {
  uint64_t bytes_to_device, bytes_to_host, launches, download_nanoseconds;
  uint64_t bytes_in_use, bytes_pooled, peak_bytes;
} hm_device_counters;

HM_API const char *hm_backend_name(void);
HM_API hm_status hm_device_count(int *count);
HM_API hm_status hm_device_start(const hm_device_config *config);
/* Frees every block that is still allocated, and resets the counters. */
HM_API hm_status hm_device_stop(void);
/* NULL while the device is not started. */
HM_API const hm_device_info *hm_device(void);
HM_API const hm_device_counters *hm_counters(void);
HM_API void *hm_compute_stream(void);
/* Makes another library's stream the compute stream. */
HM_API hm_status hm_adopt_stream(void *stream);
HM_API hm_status hm_synchronize(void);
/* To be called with the hipError_t of each kernel launch. */
HM_API hm_status hm_check_launch(int result, const char *kernel);

/* `pointer` is the address of a pointer of any type. Zero bytes give NULL; freeing sets NULL and accepts it. */
HM_API hm_status hm_alloc(size_t bytes, void *pointer);
HM_API hm_status hm_free(void *pointer);
/* Frees a block whose size is unlikely to be asked for soon, so that a large one goes back to the driver. */
HM_API hm_status hm_release(void *pointer);
/* For a block, or NULL, that the user got from the runtime. */
HM_API hm_status hm_free_foreign(void *data);
HM_API hm_status hm_release_all(void *const *pointers);
#define HM_RELEASE_ALL(...) hm_release_all((void *const[]){__VA_ARGS__, NULL})
/* For a failure to free where no status can be returned: the next allocation reports it. */
HM_API void hm_report_later(hm_status status);
HM_API hm_status hm_pinned_alloc(size_t bytes, void *pointer);
HM_API hm_status hm_pinned_free(void *pointer);
HM_API bool hm_is_device_pointer(const void *pointer);
#define HM_NEW(count, pointer) hm_alloc((size_t)(count) * sizeof **(pointer), (void *)(pointer))

/* The host side is free for reuse when these return. */
HM_API hm_status hm_upload(void *device, const void *host, size_t bytes);
HM_API hm_status hm_upload_indices(int32_t *device, const hm_index *host, size_t count);
HM_API hm_status hm_download(void *host, const void *device, size_t bytes);
/* Allocates and uploads; `pointer` stays NULL on failure. */
HM_API hm_status hm_clone(const void *host, size_t bytes, void *pointer);
HM_API hm_status hm_clone_indices(const hm_index *host, size_t count, int32_t **pointer);
#define HM_CLONE(host, count, pointer) hm_clone((host), (size_t)(count) * sizeof **(pointer), (void *)(pointer))
HM_API hm_status hm_copy(void *to, const void *from, size_t bytes);
HM_API hm_status hm_set_bytes(void *device, int byte, size_t bytes);

typedef struct hm_event hm_event;
HM_API hm_status hm_event_create(hm_event **event);
HM_API hm_status hm_event_destroy(hm_event **event);
HM_API hm_status hm_event_wait(hm_event *event);

/* Copies between pinned and device memory on the copy stream, beside the kernels. */
/* Later copies start once the compute work queued so far is done. */
HM_API hm_status hm_copies_follow_compute(void);
HM_API hm_status hm_download_async(void *pinned, const void *device, size_t bytes, hm_event *done);
/* Later compute work waits for the upload. */
HM_API hm_status hm_upload_async(void *device, const void *pinned, size_t bytes, hm_event *done);

/* Device time between the two calls. */
HM_API hm_status hm_timer_start(void);
HM_API hm_status hm_timer_stop(double *seconds);

/* Where a reduction kernel works, and the pinned memory into which it writes its `count` results. It finds both with
   all bits set, must leave `partial` so, and must give no result such a part. */
enum { HM_MAX_SUMS = 32, HM_MAX_REDUCTION_BLOCKS = 2048 };
typedef struct {
  hm_scalar *partial; /* HM_MAX_SUMS x HM_MAX_REDUCTION_BLOCKS */
  hm_scalar *result;
} hm_mailbox;
HM_API hm_status hm_mailbox_open(int count, hm_mailbox *mailbox);
HM_API hm_status hm_mailbox_collect(int count, hm_scalar *result);
/* The same for results that a kernel posts into other pinned memory, where all their bits were set. */
HM_API hm_status hm_mailbox_wait(int count, const hm_scalar *posted, hm_scalar *result);

/* The device's energy counter. False when the vendor's management library or the counter is missing. */
HM_API bool hm_energy_joules(double *joules);
