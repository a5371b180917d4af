/* The Matrix Market reader. */
#pragma once

#include "csr.h"
#include "stream.h"

/* Symmetry is expanded, repeated entries are summed and the zeros of an array are dropped. A matrix whose rows and
   columns alone need more than `memory` bytes is refused. On failure `error` has the line and the cause. */
bool market_read(Stream *in, double memory, Csr *a, char error[ERROR_BYTES]);
