/* Kernels take the wavefront's size from the compiler's target, and the host takes it from the runtime. */
#pragma once

#include "host/status.h"

/* Runs a kernel, and fails unless the size that it was compiled for and the lanes that run it are both `reported`. */
HM_API hm_status hm_check_wave_size(int reported);
