#include "amg/fields.h"

#include "amg/scramble.hpp"

using namespace hm;

hm_status hm_amg_constant_modes(int32_t rows, int count, hm_scalar *modes)
{
  return for_each(
      "constant modes", rows, HM_LAMBDA(int32_t i) {
        for (int m = 0; m < count; m++) modes[(size_t)i * count + m] = from_real(i % count == m ? 1 : 0);
      });
}

hm_status hm_amg_set_mode(int32_t rows, int count, int mode, const hm_scalar *vector, hm_scalar *modes)
{
  return for_each(
      "one mode", rows,
      HM_LAMBDA(int32_t i) { modes[(size_t)i * count + mode] = from_real(vector ? real_part(vector[i]) : 1); });
}

hm_status hm_amg_noise(int32_t rows, int64_t first_row, hm_scalar *vector)
{
  return for_each(
      "noise", rows,
      HM_LAMBDA(int32_t i) { vector[i] = from_real((hm_real)(scramble(~(first_row + i)) * 0x1p-31 - 1)); });
}
