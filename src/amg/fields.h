/* Filling the dense arrays that a coarsening starts from. */
#pragma once

#include "host/status.h"

/* A near-null space of `count` modes, each constant in one unknown of every node. */
HM_API hm_status hm_amg_constant_modes(int32_t rows, int count, hm_scalar *modes);
/* Sets one of `count` modes to the real parts of a vector, or to ones if that is NULL. */
HM_API hm_status hm_amg_set_mode(int32_t rows, int count, int mode, const hm_scalar *vector, hm_scalar *modes);
/* Numbers between -1 and 1 that depend on the global row alone, to start an estimate of eigenvalues from. */
HM_API hm_status hm_amg_noise(int32_t rows, int64_t first_row, hm_scalar *vector);
