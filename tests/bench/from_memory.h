/* Hands bytes to the reader as a file. */
#pragma once

#include "expect.h"
#include "input/matrix_file.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 1 << 24 };

static inline bool read_from_memory(const void *bytes, size_t size, Csr *a, char error[ERROR_BYTES])
{
  const int file = memfd_create("matrix", 0);
  EXPECT(file >= 0 && pwrite(file, bytes, size, 0) == (ssize_t)size, "a file in memory");

  char path[32], member[NAME_MAX + 1];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  const bool done = matrix_file_read(path, MEMORY_LIMIT, a, member, error);
  (void)close(file);
  return done;
}
