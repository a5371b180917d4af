#pragma once

#include "device/grid.hpp"

namespace hm
{
/* Bits that look random, and are the same for one number on every rank and run. */
HM_DEVICE uint32_t scramble(int64_t number)
{
  uint64_t bits = ((uint64_t)number + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return (uint32_t)(bits >> 32);
}
} // namespace hm
