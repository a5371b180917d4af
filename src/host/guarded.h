/* Host memory whose contents may be elsewhere. While they are, its pages are closed, and the first access by any code
   on any thread has them fetched before it goes on. So no reader can see old contents, and no write is lost.

   This takes a handler for SIGSEGV, which is installed when pages are first closed and passes other faults on. The
   kernel does not fault on a program's behalf: a system call that is given closed pages fails. */
#pragma once

#include "host/status.h"

#include <stdbool.h>

typedef struct hm_guarded hm_guarded;
/* Writes the contents to `to`, a second address of the same memory. It must not touch closed pages. */
typedef hm_status (*hm_fetch)(void *context, void *to);

/* Open, and full of zeros. */
HM_API hm_status hm_guarded_create(size_t bytes, hm_fetch fetch, void *context, hm_guarded **guarded);
/* The same for whole pages that stay somebody else's, and keep their contents. Open them before the end. */
HM_API hm_status hm_guarded_wrap(void *pages, size_t bytes, hm_fetch fetch, void *context, hm_guarded **guarded);
/* Accepts NULL, and sets it. */
HM_API void hm_guarded_destroy(hm_guarded **guarded);
HM_API void *hm_guarded_array(const hm_guarded *guarded);
/* Whether the address lies in any such array. */
HM_API bool hm_is_guarded(const void *address);

HM_API bool hm_guarded_is_closed(const hm_guarded *guarded);
/* For closed pages the cost does not depend on their number. */
HM_API hm_status hm_guarded_close(hm_guarded *guarded);
/* Fetches the contents, if the pages are closed. After a failure they stay so. */
HM_API hm_status hm_guarded_open(hm_guarded *guarded);
/* The same for all that overlap this array, before the GPU's runtime is given it. */
HM_API hm_status hm_guarded_open_within(const void *array, size_t bytes);
/* For a caller that is about to fill them itself. */
HM_API hm_status hm_guarded_open_unfilled(hm_guarded *guarded);
