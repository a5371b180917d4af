/* A value that is its own flag: memory with all bits set stands for a result that is still to come. Handing it to
   another block, or to the host, then costs one store and no fence.

   The order that it needs: the value is written by store_fresh() and polled by load_fresh(), which are relaxed
   atomics at the scope of the device. LLVM's AMDGPU memory model makes them pass every cache that another compute unit
   or die cannot see. It orders nothing else, so the value must guard no other data, and each part of a complex number
   is awaited by itself. The marker is put in place by an earlier launch, whose end is a release. */
#pragma once

#include "device/arithmetic.hpp"

#include <type_traits>

namespace hm
{
using Bits = std::conditional_t<sizeof(hm_real) == 8, uint64_t, uint32_t>;

HM_DEVICE bool all_bits_set(hm_real part)
{
  Bits bits;
  memcpy(&bits, &part, sizeof bits);
  return bits == ~Bits(0);
}

HM_DEVICE bool pending(hm_scalar value)
{
  return any_part(value, [](hm_real part) { return all_bits_set(part); });
}

/* The marker is a NaN, and the input may hold that very one. */
HM_DEVICE hm_scalar never_pending(hm_scalar value)
{
  return each_part(value, [](hm_real part) { return all_bits_set(part) ? (hm_real)NAN : part; });
}

HM_DEVICE void make_pending(hm_scalar *address)
{
  const Bits bits = ~Bits(0);
  hm_real marker;
  memcpy(&marker, &bits, sizeof marker);
  *address = each_part(zero(), [marker](hm_real) { return marker; });
}
} // namespace hm
