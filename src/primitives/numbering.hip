/* Apart from primitives.hip, which then holds only the vendors' kernels. */
#include "primitives/numbering.h"

#include "device/grid.hpp"

hm_status hm_number_places(int32_t count, int32_t *places)
{
  return hm::for_each(
      "numbering", count, HM_LAMBDA(int32_t i) { places[i] = i; });
}
