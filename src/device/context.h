/* State that the files of the device layer share. */
#pragma once

#include "backend.h"
#include "device/device.h"

typedef struct {
  bool started, pool;
  bool free_failed; /* where no status could be returned */
  hm_device_info info;
  hm_device_counters counters;
  hipStream_t compute, own_compute, copy;
  hipEvent_t handover, timer_start, timer_stop;
} hm_context_state;
extern hm_context_state hm_context;

HM_API hm_status hm_check(hipError_t error, const char *what);
#define HM_HIP(call, what) HM_TRY(hm_check((call), (what)))

/* Each part's share of hm_device_stop(). */
hm_status hm_memory_stop(void);
hm_status hm_transfer_stop(void);
hm_status hm_mailbox_stop(void);
hm_status hm_sparse_stop(void);

/* Supplied by each back end. */
hm_status hm_backend_start(const hm_device_config *config, hm_device_info *info);
