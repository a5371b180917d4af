/* Rows of a panel side by side, as a halo sends them. */
#include "dense/panel.h"
#include "device/grid.hpp"

using namespace hm;

hm_status hm_panel_pack_rows(hm_panel x, int32_t count, const int32_t *rows, hm_scalar *packed)
{
  return for_each(
      "pack rows", count, HM_LAMBDA(int32_t i) {
        const int32_t row = rows ? rows[i] : i;
        for (int32_t j = 0; j < x.columns; j++) packed[(int64_t)i * x.columns + j] = x.data[row + j * x.stride];
      });
}

hm_status hm_panel_unpack_rows(const hm_scalar *packed, int32_t count, const int32_t *rows, bool adds, hm_panel y)
{
  return for_each(
      "unpack rows", count, HM_LAMBDA(int32_t i) {
        const int32_t row = rows ? rows[i] : i;
        for (int32_t j = 0; j < y.columns; j++) {
          const hm_scalar entry = packed[(int64_t)i * y.columns + j];
          hm_scalar *to = y.data + row + j * y.stride;
          *to = adds ? *to + entry : entry;
        }
      });
}
