/* Vector kernels in which each output entry is computed on its own. */
#include "device/grid.hpp"
#include "vector/vector.h"

namespace hm
{
namespace
{
/* All of a thread's entries are loaded before the first is stored, as the output may alias an input. */
template <int Entries, class Formula>
__global__ void assign(EarlierWork earlier, int64_t n, Formula formula, hm_scalar *y)
{
  await(earlier);
  const int64_t first = (int64_t)blockIdx.x * Entries * default_block + threadIdx.x;
  hm_scalar value[Entries];
  if (first + (int64_t)(Entries - 1) * default_block < n) {
    HM_UNROLL for (int64_t e = 0; e < Entries; e++) value[e] = formula(first + e * default_block);
    HM_UNROLL for (int64_t e = 0; e < Entries; e++) y[first + e * default_block] = value[e];
  } else {
    for (int64_t i = first; i < n; i += default_block) y[i] = formula(i);
  }
}

/* Four entries a thread keep enough loads in flight; short vectors gain more from having many threads. */
template <class Formula>
hm_status run(const char *name, int64_t n, const Formula &formula, hm_scalar *y)
{
  const hm_device_info &device = *hm_device();
  if (n < (int64_t)device.compute_units * device.threads_per_unit)
    return launch_early(name, threads_for(n), assign<1, Formula>, n, formula, y);
  return launch_early(name, threads_for(pieces(n, 4)), assign<4, Formula>, n, formula, y);
}

struct Constant {
  hm_scalar value;
  HM_DEVICE hm_scalar operator()(int64_t /*i*/) const { return value; }
};

struct Shifted {
  hm_scalar shift;
  const hm_scalar *x;
  HM_DEVICE hm_scalar operator()(int64_t i) const { return x[i] + shift; }
};

/* Up to three terms are counted at compile time. */
template <int Capacity>
struct Combination {
  hm_scalar factor[Capacity];
  const hm_scalar *x[Capacity];
  int terms;

  Combination(int count, const hm_scalar *factors, const hm_scalar *const *vectors) : factor(), x(), terms(count)
  {
    for (int j = 0; j < count; j++) {
      factor[j] = from_host(factors + j);
      x[j] = vectors[j];
    }
  }

  HM_DEVICE hm_scalar operator()(int64_t i) const
  {
    hm_scalar loaded[Capacity];
    HM_UNROLL for (int j = 0; j < Capacity; j++) loaded[j] = has(j) ? x[j][i] : zero();
    hm_scalar sum = scaled(factor[0], loaded[0]);
    HM_UNROLL for (int j = 1; j < Capacity; j++) sum = has(j) ? sum + scaled(factor[j], loaded[j]) : sum;
    return sum;
  }

  HM_DEVICE bool has(int j) const { return Capacity <= 3 || j < terms; }
};

template <int Capacity>
hm_status combine(int64_t n, int terms, const hm_scalar *factor, const hm_scalar *const *x, hm_scalar *y)
{
  const Combination<Capacity> formula(terms, factor, x);
  if constexpr (Capacity <= 3) return run("vector combination", n, formula, y);
  else return launch_early("vector combination", threads_for(n), assign<1, Combination<Capacity>>, n, formula, y);
}

struct Product {
  const hm_scalar *a, *b;
  HM_DEVICE hm_scalar operator()(int64_t i) const { return a[i] * b[i]; }
};

struct WeightedProduct {
  hm_real weight;
  const hm_scalar *a, *b;
  HM_DEVICE hm_scalar operator()(int64_t i) const { return from_real(weight) * (a[i] * b[i]); }
};

struct Binary {
  hm_binary operation;
  const hm_scalar *left, *right;
  HM_DEVICE hm_scalar operator()(int64_t i) const
  {
    const hm_scalar a = left[i], b = right[i];
    switch (operation) {
    case HM_OVER: return b == zero() ? zero() : a / b;
    case HM_OVER_OR_ONE: return b == zero() ? from_real(a == zero()) : a / b;
    case HM_LARGER: return from_real(larger(real_part(a), real_part(b)));
    case HM_SMALLER: return from_real(smaller(real_part(b), real_part(a)));
    default: return from_real(larger(magnitude(a), magnitude(b)));
    }
  }
};

#if HM_COMPLEX
/* The modulus is applied in two halves, as it may overflow where neither part does. */
HM_DEVICE hm_scalar exponential(hm_scalar a)
{
  if (a.im == 0) return {exp(a.re), a.im};
  const hm_real half = exp(a.re / 2);
  if (half == 0) return zero();
  return {half * cos(a.im) * half, half * sin(a.im) * half};
}

HM_DEVICE hm_scalar logarithm(hm_scalar a) { return {log(magnitude(a)), atan2(a.im, a.re)}; }
#else
HM_DEVICE hm_scalar exponential(hm_scalar a) { return exp(a); }
HM_DEVICE hm_scalar logarithm(hm_scalar a) { return log(a); }
#endif

/* These need many registers, so the simpler ones have a kernel of their own. */
struct Transcendental {
  hm_unary operation;
  const hm_scalar *x;
  HM_DEVICE hm_scalar operator()(int64_t i) const
  {
    return operation == HM_EXPONENTIAL ? exponential(x[i]) : logarithm(x[i]);
  }
};

struct Unary {
  hm_unary operation;
  const hm_scalar *x;
  HM_DEVICE hm_scalar operator()(int64_t i) const
  {
    const hm_scalar a = x[i];
    switch (operation) {
    case HM_RECIPROCAL: return a == zero() ? zero() : from_real(1) / a;
    case HM_MAGNITUDE: return from_real(magnitude(a));
    case HM_ROOT_OF_MAGNITUDE: return from_real(sqrt(magnitude(a)));
    case HM_SIGN: return from_real((hm_real)((real_part(a) > 0) - (real_part(a) < 0)));
    case HM_SIGN_OR_SIGNED_ZERO: return from_real(copysign((hm_real)(real_part(a) != 0), real_part(a)));
    case HM_SIGN_BIT: return from_real(copysign((hm_real)1, real_part(a)));
    default: return conjugate(a);
    }
  }
};

struct BlockRow {
  int size, row_stride, column_stride;
  const hm_scalar *blocks, *x;
  HM_DEVICE hm_scalar operator()(int64_t i) const
  {
    const int64_t first = i / size * size;
    const hm_scalar *row = blocks + first * size + (i - first) * row_stride;
    hm_scalar sum = zero();
    for (int64_t j = 0; j < size; j++) sum = sum + row[j * column_stride] * x[first + j];
    return sum;
  }
};

__global__ void swap_entries(int64_t n, hm_scalar *x, hm_scalar *y)
{
  const int64_t i = thread_in_grid();
  if (i >= n) return;
  const hm_scalar kept = x[i];
  x[i] = y[i];
  y[i] = kept;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_vector_set(int64_t n, const hm_scalar *value, hm_scalar *y)
{
  return run("vector set", n, Constant{from_host(value)}, y);
}

hm_status hm_vector_combine(int64_t n, int terms, const hm_scalar *factor, const hm_scalar *const *x, hm_scalar *y)
{
  if (terms == 1) return combine<1>(n, terms, factor, x, y);
  if (terms == 2) return combine<2>(n, terms, factor, x, y);
  if (terms == 3) return combine<3>(n, terms, factor, x, y);
  if (terms <= 8) return combine<8>(n, terms, factor, x, y);
  if (terms <= 16) return combine<16>(n, terms, factor, x, y);
  return combine<HM_MAX_TERMS>(n, terms, factor, x, y);
}

hm_status hm_vector_shift(int64_t n, const hm_scalar *shift, hm_scalar *y)
{
  return run("vector shift", n, Shifted{from_host(shift), y}, y);
}

hm_status hm_vector_swap(int64_t n, hm_scalar *x, hm_scalar *y)
{
  return launch("vector swap", threads_for(n), swap_entries, n, x, y);
}

hm_status hm_vector_binary(int64_t n, hm_binary operation, const hm_scalar *a, const hm_scalar *b, hm_scalar *y)
{
  if (operation == HM_TIMES) return run("pointwise product", n, Product{a, b}, y);
  return run("pointwise", n, Binary{operation, a, b}, y);
}

hm_status hm_vector_weighted_product(int64_t n, hm_real weight, const hm_scalar *a, const hm_scalar *b, hm_scalar *y)
{
  return run("weighted product", n, WeightedProduct{weight, a, b}, y);
}

hm_status hm_vector_unary(int64_t n, hm_unary operation, const hm_scalar *x, hm_scalar *y)
{
  if (operation == HM_EXPONENTIAL || operation == HM_LOGARITHM)
    return launch_early("pointwise", threads_for(n), assign<1, Transcendental>, n, Transcendental{operation, x}, y);
  return run("pointwise", n, Unary{operation, x}, y);
}

hm_status hm_block_diagonal_multiply(int64_t n, int size, bool transposed, const hm_scalar *blocks, const hm_scalar *x,
                                     hm_scalar *y)
{
  const BlockRow formula{size, transposed ? size : 1, transposed ? 1 : size, blocks, x};
  return launch_early("block diagonal", threads_for(n), assign<1, BlockRow>, n, formula, y);
}
