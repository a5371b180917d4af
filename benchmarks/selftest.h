/* -mode selftest: every family of kernels beside the host, and the multiply's time beside the vendor's. */
#pragma once

#include "bench.h"

PetscErrorCode RunSelfTest(const Settings *settings, Report *report);
