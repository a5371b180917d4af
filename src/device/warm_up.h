/* Loading the GPU's driver and creating its context, a third of a second, on a thread beside the program. */
#pragma once

#include "host/status.h"

/* For device `place` modulo the number of devices. It touches nothing but the vendor's runtime and reports no error,
   since hm_device_start() meets the same one. It does nothing in the emulator, or while a warm-up is under way. */
HM_API void hm_warm_up_begin(int place);
/* Waits for that thread, if there is one. */
HM_API void hm_warm_up_end(void);
