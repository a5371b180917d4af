#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char error_text[512];

hm_status hm_fail(hm_status status, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error_text, sizeof error_text, format, arguments);
  va_end(arguments);
  return status;
}

const char *hm_error_text(void) { return error_text; }

hm_status hm_host_alloc(size_t count, size_t size, void *pointer)
{
  void *block = calloc(count ? count : 1, size);
  memcpy(pointer, &block, sizeof block);
  return block ? HM_OK : hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory: wanted %zu bytes", count * size);
}
