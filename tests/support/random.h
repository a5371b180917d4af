/* A seeded generator that gives the same numbers on every platform and rank. */
#pragma once

#include <stdint.h>

/* A number from 0 to count - 1. The high bits of a linear congruential step are the good ones. */
static inline int random_below(uint64_t *state, int count)
{
  *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((*state >> 32) * (uint64_t)count >> 32);
}
