/* Host threads for the long loops of set-up: packing, transposing, and copying large arrays.
   No result depends on their number. The work may not call the device, PETSc or MPI, nor share work itself. */
#pragma once

#include "host/status.h"

enum { HM_MOST_WORKERS = 64 };

/* Ends the threads, and allows `count` from now on, the caller's included. They start when there is work for them. */
HM_API void hm_set_workers(int count);
HM_API int hm_workers(void);

/* Calls `work` for each piece, in any order. After a failure, pieces may be left out. */
HM_API hm_status hm_share_pieces(int pieces, hm_status (*work)(void *context, int piece), void *context);
/* Calls `work` on ranges that cover [0, count). `steps` is the cost of the whole, in entries read or written. */
HM_API void hm_share_range(int64_t count, int64_t steps, void (*work)(void *context, int64_t begin, int64_t end),
                           void *context);

HM_API void hm_host_copy(void *to, const void *from, size_t bytes);
HM_API void hm_host_zero(void *to, size_t bytes);
