#include "block_order.h"

#include "device/grid.hpp"

using namespace hm;

namespace
{
__global__ void note_start(int32_t *numbers)
{
  if (thread_in_block() == 0) numbers[atomicAdd(numbers + ORDERED_BLOCKS, 1) + 1] = (int32_t)blockIdx.x;
}

/* The place passes through both kinds of shared memory, which a block must find again after another has run. */
__global__ void extend_chain(chain_kind kind, int32_t *numbers)
{
  unsigned *place = static_cast<unsigned *>(dynamic_shared());
  const unsigned turn = next_turn(reinterpret_cast<unsigned *>(numbers + ORDERED_BLOCKS));
  if (thread_in_block() == 1) *place = kind == CHAIN_BY_BLOCK ? blockIdx.x : turn;
  __syncthreads();
  if (thread_in_block()) return;

  while (kind != CHAIN_WITHOUT_A_WAIT && *place && load_fresh(numbers + *place - 1) < 0) pause();
  store_fresh(numbers + *place, *place ? load_fresh(numbers + *place - 1) + 1 : 0);
}

hm_status clear(int32_t *numbers) { return hm_set_bytes(numbers, 0xff, (ORDERED_BLOCKS + 1) * sizeof *numbers); }
} // namespace

hm_status list_starts(int32_t *numbers)
{
  HM_TRY(clear(numbers));
  return launch("starts", {ORDERED_BLOCKS}, note_start, numbers);
}

hm_status count_in_chain(chain_kind kind, int32_t *numbers)
{
  HM_TRY(clear(numbers));
  return launch("chain", {ORDERED_BLOCKS, default_block, sizeof(unsigned)}, extend_chain, kind, numbers);
}
