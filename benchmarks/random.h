/* Counter-based random numbers: the same for a seed on every machine, and a few cycles each. */
#pragma once

#include "host/scalar.h"

#if HM_COMPLEX
#include <complex.h>
#endif

/* The state after `draws` more numbers. */
static inline uint64_t random_skip(uint64_t state, uint64_t draws) { return state + draws * 0x9e3779b97f4a7c15U; }

static inline uint64_t random_bits(uint64_t *state)
{
  uint64_t z = *state = random_skip(*state, 1);
  z = (z ^ (z >> 32)) * 0xd6e8feb86659fd93U;
  z = (z ^ (z >> 32)) * 0xd6e8feb86659fd93U;
  return z ^ (z >> 32);
}

/* In [0, 1). */
static inline double random_unit(uint64_t *state) { return (double)(int64_t)(random_bits(state) >> 11) * 0x1p-53; }
static inline int64_t random_below(uint64_t *state, int64_t limit)
{
  return (int64_t)(random_unit(state) * (double)limit);
}

/* Scalar number `k` of the sequence that `key` starts. Its real and imaginary parts are in [-1, 1). */
static inline hm_scalar random_scalar(uint64_t key, uint64_t k)
{
  uint64_t state = random_skip(key, HM_COMPLEX ? 2 * k : k);
  hm_scalar value = (hm_real)(2 * random_unit(&state) - 1);
#if HM_COMPLEX
  value += (hm_real)(2 * random_unit(&state) - 1) * _Complex_I;
#endif
  return value;
}

static inline void random_fill(uint64_t seed, hm_scalar *value, int64_t count)
{
  const uint64_t key = random_bits(&seed);
  for (int64_t k = 0; k < count; k++) value[k] = random_scalar(key, (uint64_t)k);
}
