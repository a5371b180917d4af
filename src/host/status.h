/* How the layers that do not know PETSc report failure. */
#pragma once

#include "host/scalar.h"

typedef enum {
  HM_OK,
  HM_ERROR_DEVICE,
  HM_ERROR_DEVICE_MEMORY,
  HM_ERROR_HOST_MEMORY,
  HM_ERROR_TOO_LARGE,
  HM_ERROR_UNSUPPORTED,   /* the input is legal, but this method cannot take it */
  HM_ERROR_COPIES_DIFFER, /* found by hm_buffer_set_checking() */
} hm_status;

enum { HM_ERROR_TEXT_BYTES = 512 };

/* Keeps the message for this thread's hm_error_text() and gives the status. As a function with variable arguments, it
   would hide from the static analyser that it never gives HM_OK. */
#define hm_fail(status, ...) (hm_set_error_text(__VA_ARGS__), (hm_status)(status))
HM_API void hm_set_error_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
HM_API const char *hm_error_text(void);

/* For a large block that is about to be filled: its first writes cost more in page faults than in copying. */
HM_API void hm_prefer_large_pages(void *block, size_t bytes);
/* Zeroed host memory, for free(). `pointer` is the address of a pointer of any type. */
HM_API hm_status hm_host_alloc(size_t count, size_t size, void *pointer);
#define HM_HOST_NEW(count, pointer) hm_host_alloc((size_t)(count), sizeof **(pointer), (void *)(pointer))

/* Joins the status of some work, which must already be known, with that of the clean-up after it. */
static inline hm_status hm_first_failure(hm_status work, hm_status clean_up) { return work != HM_OK ? work : clean_up; }

#define HM_TRY(call)                                                                                                   \
  do {                                                                                                                 \
    const hm_status hm_try_status = (call);                                                                            \
    if (hm_try_status != HM_OK) return hm_try_status;                                                                  \
  } while (0)
