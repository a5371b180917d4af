#include "host/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGE_PAGE_BYTES = 1 << 21 };

static _Thread_local char error_text[HM_ERROR_TEXT_BYTES];

void hm_set_error_text(const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error_text, sizeof error_text, format, arguments);
  va_end(arguments);
}

const char *hm_error_text(void) { return error_text; }

void hm_prefer_large_pages(void *block, size_t bytes)
{
  const size_t skipped = -(uintptr_t)block % LARGE_PAGE_BYTES;
  /* Only advice: a system without large pages refuses it. */
  if (block && bytes >= skipped + 2 * (size_t)LARGE_PAGE_BYTES)
    (void)madvise((char *)block + skipped, (bytes - skipped) / LARGE_PAGE_BYTES * LARGE_PAGE_BYTES, MADV_HUGEPAGE);
}

hm_status hm_host_alloc(size_t count, size_t size, void *pointer)
{
  void *block = calloc(count ? count : 1, size);
  hm_prefer_large_pages(block, count * size);
  memcpy(pointer, &block, sizeof block);
  return block ? HM_OK : hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory: wanted %zu bytes", count * size);
}
