/* What multigrid needs of the other ranks. Whoever knows MPI supplies it.

   All but `destroy` are collective. A rank that fails between two calls just returns its status, and must then say so
   to the supplier, which makes the call that the others are waiting in fail too. Nothing is called on a single rank. */
#pragma once

#include "host/status.h"

typedef struct hm_halo hm_halo;

typedef enum {
  HM_FETCH,   /* from the owners' items to their copies */
  HM_DELIVER, /* the other way */
  HM_ADD_UP,  /* the other way, adding scalars in a fixed order */
} hm_halo_move;

/* Items are numbered through the ranks in order; this rank has `owned`. Arrays are on the device. */
typedef struct hm_ranks {
  int count;
  /* The sums of `mine` over the lower ranks, and over all. */
  hm_status (*sum)(struct hm_ranks *ranks, int64_t mine, int64_t *before, int64_t *all);
  /* Copy i stands for the item numbered ids[i]. */
  hm_status (*plan_copies)(struct hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids, hm_halo **halo);
  /* Parcel i is for the owner of ids[i], who gets `*received` of them, in order of their senders. */
  hm_status (*plan_parcels)(struct hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids, int32_t *received,
                            hm_halo **halo);
  hm_status (*move)(struct hm_ranks *ranks, hm_halo *halo, hm_halo_move move, size_t item_bytes, const void *from,
                    void *to);
  void (*destroy)(hm_halo *halo);
} hm_ranks;
