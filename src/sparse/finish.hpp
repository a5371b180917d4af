/* What a kernel does with a row's product. */
#pragma once

#include "device/grid.hpp"
#include "sparse/finish.h"

namespace hm
{
HM_DEVICE hm_scalar addend_of(const hm_multiply &m, int32_t row) { return m.addend ? m.addend[row] : zero(); }

/* A row's result is base + factor r. Both can be loaded before r is known. */
struct Relaxed {
  hm_scalar base, factor;

  HM_DEVICE hm_scalar of(hm_scalar r) const { return base + factor * r; }
};

HM_DEVICE Relaxed relaxed_row(const hm_multiply &m, int32_t row)
{
  const hm_smoothing_step &step = m.relax;
  const hm_scalar scale = step.scale[row];
  const hm_scalar own = step.own != 0 ? m.x[row] : zero(), older = step.older ? step.older[row] : zero();
  return {from_real(step.own) * own + from_real(step.older_weight) * older, from_real(step.weight) * scale};
}

HM_DEVICE hm_scalar store_row(const hm_multiply &m, int32_t row, hm_scalar addend, hm_scalar sum)
{
  const hm_scalar r = m.subtract ? addend - sum : addend + sum;
  return m.y[row] = m.relax.scale ? relaxed_row(m, row).of(r) : r;
}

/* A kernel for more columns than there are repeats the last, and drops what it gets for those. */
HM_DEVICE const hm_scalar *column_of(const hm_block_multiply &m, int c)
{
  return m.x + smaller(c, m.count - 1) * m.x_stride;
}

HM_DEVICE void store_in_column(const hm_block_multiply &m, int c, int32_t row, hm_scalar sum)
{
  if (c >= m.count) return;
  hm_scalar *y = m.y + c * m.y_stride + row;
  *y = m.adds ? *y + sum : sum;
}

/* Every thread of the block must call it. */
HM_DEVICE void store_block_sum(hm_scalar term, hm_scalar *sum)
{
  __shared__ hm_scalar of_wave[32];
  term = wave_sum(term, 1, wave_size());
  if (lane() == 0) of_wave[wave_in_block()] = term;
  __syncthreads();
  if (wave_in_block()) return;

  term = wave_sum(lane() < waves_per_block() ? of_wave[lane()] : zero(), 1, wave_size());
  if (lane() == 0) *sum = term;
}
} // namespace hm
