/* ILU(0) with a wavefront per row, which waits for each earlier row as it comes to need it. */
#include "device/grid.hpp"
#include "sparse/triangular/ilu0.h"

namespace hm
{
namespace
{
constexpr unsigned finished = 0;

/* A row's state guards its values, at the scope of the device. The writer releases once, when the row is done,
   and the reader acquires when it has seen the state: in LLVM's AMDGPU memory model, two fences synchronise through a
   relaxed store after the one and a relaxed load before the other. The wave barriers order the other lanes' stores
   before the first lane's release, which so covers them too. */
HM_DEVICE void eliminate(const hm_csr &a, const int32_t *diagonal, const unsigned *row_state, int32_t row, int32_t p)
{
  const int32_t k = a.column[p], end = a.start[row + 1];
  while (load_fresh(row_state + k) != finished) pause();
  acquire_fence();

  const hm_scalar multiplier = a.value[p] * load_fresh(a.value + diagonal[k]);
  for (int64_t q = (int64_t)diagonal[k] + 1 + lane(); q < a.start[k + 1]; q += wave_size()) {
    const int32_t target = lower_bound(a.column, p + 1, end, a.column[q]);
    if (target < end && a.column[target] == a.column[q])
      a.value[target] = a.value[target] - multiplier * load_fresh(a.value + q);
  }
  wave_barrier();
  if (lane() == 0) a.value[p] = multiplier;
}

__global__ void factor_rows(hm_csr a, const int32_t *diagonal, const int32_t *order, hm_pivot_rule rule,
                            unsigned *state)
{
  const int64_t position = (int64_t)next_turn(state + a.rows) * waves_per_block() + wave_in_block();
  if (position >= a.rows) return;
  const int32_t row = order[position];
  for (int32_t p = a.start[row]; p < diagonal[row]; p++) eliminate(a, diagonal, state, row, p);
  if (lane()) return;

  hm_real rest = 0;
  for (int32_t p = a.start[row]; p < a.start[row + 1]; p++) rest += p == diagonal[row] ? 0 : magnitude(a.value[p]);
  const hm_scalar pivot = a.value[diagonal[row]];
  const hm_real size = rule.positive ? real_part(pivot) : magnitude(pivot);
  if (!(size > rule.tolerance * larger<hm_real>(1, rest))) store_fresh(state + a.rows + 1, 0U);
  a.value[diagonal[row]] = from_real(1) / pivot;
  release_fence();
  store_fresh(state + row, finished);
}
} // namespace
} // namespace hm

/* A launch must have fewer than 2^32 threads. The emulator takes few blocks, so that its tests need several launches.
 */
constexpr int64_t most_blocks = HM_BACKEND_EMU ? 16 : (int64_t(1) << 31) / hm::default_block;

hm_status hm_ilu0(const hm_csr *a, const hm_schedule *lower, const hm_pivot_rule *rule, unsigned *state)
{
  HM_TRY(hm_set_bytes(state, 0xff, ((size_t)a->rows + 2) * sizeof *state));

  /* Blocks take their rows from the counter, so a launch goes on where the one before it ended. */
  const int64_t blocks = hm::waves_for(a->rows).blocks;
  for (int64_t done = 0; done < blocks; done += most_blocks) {
    const hm::Grid grid = {blocks - done < most_blocks ? blocks - done : most_blocks};
    HM_TRY(hm::launch("ILU(0)", grid, hm::factor_rows, *a, lower->edge, lower->row, *rule, state));
  }
  return HM_OK;
}
