/* Hands bytes to the Matrix Market reader as a file. */
#pragma once

#include "expect.h"
#include "market.h"

#include <sys/mman.h>
#include <unistd.h>

enum { ERROR_SIZE = 320, MEMORY_LIMIT = 1 << 24 };

static inline bool read_from_memory(const void *bytes, size_t size, Csr *a, char error[ERROR_SIZE])
{
  const int file = memfd_create("matrix", 0);
  EXPECT(file >= 0 && pwrite(file, bytes, size, 0) == (ssize_t)size, "a file in memory");
  return market_read(file, MEMORY_LIMIT, a, error, ERROR_SIZE);
}
