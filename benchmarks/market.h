/* The Matrix Market reader. */
#pragma once

#include "csr.h"

#include <stdbool.h>

/* Reads a plain or gzip file from `descriptor`, and closes it. Symmetry is expanded, repeated entries are summed and
   the zeros of an array are dropped. A matrix whose rows and columns alone need more than `memory` bytes is refused.
   On failure `error` has the line and the cause. */
bool market_read(int descriptor, double memory, Csr *a, char *error, size_t size);

/* What the benchmark needs for each row and each column, whatever the number of entries. */
enum { BYTES_PER_LINE = 4 * (sizeof(hm_scalar) + sizeof(hm_index)) };
