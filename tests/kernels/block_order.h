/* Kernels that lean on the order of blocks, rightly or wrongly. Each runs ORDERED_BLOCKS blocks on as many numbers,
   and one more for a counter. */
#pragma once

#include "host/status.h"

enum { ORDERED_BLOCKS = 64 };

/* The blocks write their numbers in the order in which they start. */
HM_API hm_status list_starts(int32_t *numbers);

/* Number i becomes i: one more than the number before it, once that is there. */
typedef enum {
  CHAIN_BY_TURN,       /* right */
  CHAIN_BY_BLOCK,      /* takes the block before it to be running */
  CHAIN_WITHOUT_A_WAIT /* takes the turn before it to be over */
} chain_kind;
HM_API hm_status count_in_chain(chain_kind kind, int32_t *numbers);
