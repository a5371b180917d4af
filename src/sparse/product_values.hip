/* The values of a product whose pattern is known. A group of lanes, or a whole block, has a row of C, and shares one
   row of B at a time. Its columns differ, so no two lanes add to the same number, and no atomics are needed. */
#include "device/grid.hpp"
#include "sparse/product.h"

namespace hm
{
namespace
{
struct Product {
  hm_csr a, b, c;
  hm_product_form form;
  int lanes;
};

/* Adds entry e of A times its row of B to the entries of C in [begin, end). */
HM_DEVICE void add_scalars(const Product &p, int32_t e, int32_t begin, int32_t end)
{
  const int32_t k = p.a.column[e];
  const hm_scalar factor = p.a.value[e];
  for (int64_t q = (int64_t)p.b.start[k] + (thread_in_block() & (p.lanes - 1)), last = p.b.start[k + 1]; q < last;
       q += p.lanes) {
    const int32_t place = lower_bound(p.c.column, begin, end, p.b.column[q]);
    p.c.value[place] = p.c.value[place] + factor * p.b.value[q];
  }
}

/* The same for blocks. A lane has one column of one block. */
HM_DEVICE void add_blocks(const Product &p, int32_t e, int32_t begin, int32_t end)
{
  const int height = p.form.height, inner = p.form.inner, width = p.form.width;
  const int32_t k = p.a.column[e], first = p.b.start[k];
  const uint32_t columns = (uint32_t)(p.b.start[k + 1] - first) * width;
  const hm_scalar *__restrict__ left = p.a.value + (size_t)e * height * inner;

  for (uint32_t t = thread_in_block() & (p.lanes - 1); t < columns; t += p.lanes) {
    const size_t q = first + t / width, place = lower_bound(p.c.column, begin, end, p.b.column[q]);
    const hm_scalar *__restrict__ right = p.b.value + q * inner * width + t % width;
    hm_scalar *__restrict__ result = p.c.value + place * height * width + t % width;
    for (ptrdiff_t r = 0; r < height; r++) {
      hm_scalar sum = result[r * width];
      for (ptrdiff_t s = 0; s < inner; s++) sum = sum + left[r * inner + s] * right[s * width];
      result[r * width] = sum;
    }
  }
}

/* The loop runs as long as any group of the wavefront needs, so that all lanes reach the barrier. */
template <bool Blocks>
__global__ void accumulate_rows(Product p)
{
  const int64_t row = thread_in_grid() / p.lanes;
  const bool active = row < p.a.rows;
  const int32_t first = active ? p.a.start[row] : 0, length = active ? p.a.start[row + 1] - first : 0;
  const int32_t begin = active ? p.c.start[row] : 0, end = active ? p.c.start[row + 1] : 0;

  for (int32_t e = 0, longest = wave_max(length); e < longest; e++) {
    if (e < length && Blocks) add_blocks(p, first + e, begin, end);
    if (e < length && !Blocks) add_scalars(p, first + e, begin, end);
    if (p.lanes == default_block) __syncthreads();
    else wave_barrier();
  }
}
} // namespace
} // namespace hm

hm_status hm_product_values(const hm_csr *a, const hm_csr *b, const hm_csr *c, hm_product_form form)
{
  using namespace hm;
  if (!c->entries) return HM_OK;

  /* The coarse levels of multigrid have so few and such long rows that a wavefront for each would leave the device
   * idle. */
  const double length = (double)b->entries * form.width / b->rows;
  const int lanes = form.repeats ? 1 : length > default_block / 2.0 ? default_block : lanes_for(length);
  const bool blocks = form.height * form.inner * form.width > 1;
  HM_TRY(hm_set_bytes(c->value, 0, (size_t)c->entries * form.height * form.width * sizeof *c->value));
  return launch("sparse product", threads_for((int64_t)a->rows * lanes),
                blocks ? accumulate_rows<true> : accumulate_rows<false>, Product{*a, *b, *c, form, lanes});
}
