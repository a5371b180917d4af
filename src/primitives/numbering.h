#pragma once

#include "host/status.h"

/* places[i] = i, on the device. */
HM_API hm_status hm_number_places(int32_t count, int32_t *places);
