#include "sparse/finish.hpp"

#include "device/arena.h"

namespace hm
{
namespace
{
constexpr int terms_in_flight = 8;

/* Each block adds up `span` terms. */
template <class Term>
__global__ void __launch_bounds__(1024)
    sum_terms(EarlierWork earlier, int64_t count, int64_t span, Term term, hm_scalar *sums)
{
  await(earlier);
  const int64_t first = blockIdx.x * span, end = smaller(first + span, count), step = blockDim.x;
  hm_scalar sum = zero(), t[terms_in_flight];
  for (int64_t i = first + threadIdx.x; i < end; i += terms_in_flight * step) {
    HM_UNROLL for (int u = 0; u < terms_in_flight; u++) t[u] = term(smaller(i + u * step, end - 1));
    HM_UNROLL for (int u = 0; u < terms_in_flight; u++) sum = i + u * step < end ? sum + t[u] : sum;
  }
  store_block_sum(sum, sums + blockIdx.x);
}

struct Part {
  const hm_scalar *parts;
  HM_DEVICE hm_scalar operator()(int64_t i) const { return parts[i]; }
};

struct Product {
  const hm_scalar *x, *y;
  HM_DEVICE hm_scalar operator()(int64_t i) const { return conjugate(x[i]) * y[i]; }
};
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_start_from_addend(const hm_multiply *m, int64_t rows)
{
  const size_t bytes = (size_t)rows * sizeof *m->y;
  return m->addend ? hm_copy(m->y, m->addend, bytes) : hm_set_bytes(m->y, 0, bytes);
}

static hm_status relax(const hm_multiply *operands, int32_t rows, const hm_scalar *r)
{
  const hm_multiply m = *operands;
  return for_each(
      "relaxation", rows, HM_LAMBDA(int32_t i) { m.y[i] = relaxed_row(m, i).of(r[i]); });
}

hm_status hm_sum_parts(int64_t count, const hm_scalar *parts, hm_scalar *sum)
{
  const int threads = count > (int64_t)default_block * terms_in_flight ? 1024 : default_block;
  return launch_early("sum of parts", {1, threads}, sum_terms<Part>, count, count, Part{parts}, sum);
}

hm_status hm_finish_dot(const hm_multiply *m, int32_t rows)
{
  HM_ARENA(arena);
  constexpr int64_t span = (int64_t)default_block * terms_in_flight;
  const int64_t blocks = pieces(rows, span);
  hm_scalar *parts;
  HM_TRY(HM_TEMPORARY(&arena, blocks, &parts));
  HM_TRY(launch_early("dot after a multiply", {blocks}, sum_terms<Product>, rows, span, Product{m->x, m->y}, parts));
  return hm_sum_parts(blocks, parts, m->dot);
}

hm_status hm_multiply_in_steps(hm_plain_multiply plain, const void *matrix, int32_t rows, const hm_multiply *m)
{
  HM_ARENA(arena);
  hm_multiply first = *m;
  first.relax = {};
  first.dot = nullptr;
  if (m->relax.scale) HM_TRY(HM_TEMPORARY(&arena, rows, &first.y));

  HM_TRY(plain(matrix, &first));
  if (m->relax.scale) HM_TRY(relax(m, rows, first.y));
  return m->dot ? hm_finish_dot(m, rows) : HM_OK;
}
