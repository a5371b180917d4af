#include "device/buffer.h"

#include "device/context.h"

#include <stdlib.h>
#include <string.h>

enum { ON_BOTH = HM_ON_HOST | HM_ON_DEVICE };

static bool checking;

void hm_buffer_set_checking(bool on) { checking = on; }
bool hm_buffer_is_checking(void) { return checking; }

/* FNV-1a, and never zero. */
static uint64_t checksum_of_host(const hm_buffer *buffer)
{
  uint64_t sum = 0xcbf29ce484222325U;
  for (size_t i = 0; i < buffer->bytes; i++) sum = (sum ^ (unsigned char)buffer->host[i]) * 0x100000001b3U;
  return sum ? sum : 1;
}

static hm_status compare_copies(const hm_buffer *buffer)
{
  const hm_device_counters before = hm_context.counters;
  char *copy;
  HM_TRY(HM_HOST_NEW(buffer->bytes, &copy));
  const hm_status status = hm_download(copy, buffer->device, buffer->bytes);
  hm_context.counters = before;

  size_t at = 0;
  while (at < buffer->bytes && copy[at] == buffer->host[at]) at++;
  free(copy);
  if (status != HM_OK || at == buffer->bytes) return status;
  return hm_fail(HM_ERROR_COPIES_DIFFER, "The host's and the device's copies differ, first at entry %zu",
                 at / sizeof(hm_scalar));
}

static hm_status check(const hm_buffer *buffer)
{
  if (!checking || !buffer->bytes) return HM_OK;
  if (!buffer->checksum) return buffer->sides == ON_BOTH ? compare_copies(buffer) : HM_OK;
  if (buffer->checksum == checksum_of_host(buffer)) return HM_OK;
  return hm_fail(HM_ERROR_COPIES_DIFFER, "The host's array has been written to since the device took over from it");
}

hm_buffer hm_buffer_of_zeros(size_t bytes) { return (hm_buffer){.bytes = bytes, .version = 1}; }

hm_status hm_buffer_destroy(hm_buffer *buffer)
{
  char *own = buffer->own;
  *buffer = hm_buffer_of_zeros(0);
  return hm_free(&own);
}

static void changed_on(hm_buffer *buffer, unsigned sides)
{
  buffer->sides = sides;
  buffer->version++;
  if (sides != HM_ON_DEVICE) buffer->checksum = 0;
  else if (checking && buffer->host && !buffer->checksum) buffer->checksum = checksum_of_host(buffer);
}

void hm_buffer_set_array(hm_buffer *buffer, hm_side side, void *array, bool has_contents)
{
  if (side == HM_ON_HOST) buffer->host = array;
  else buffer->device = array;
  if (side == HM_ON_HOST) buffer->checksum = 0;
  if (has_contents) changed_on(buffer, side);
}

hm_status hm_buffer_free_device(hm_buffer *buffer)
{
  if (!hm_buffer_is_current(buffer, HM_ON_HOST)) return HM_OK;

  buffer->sides = HM_ON_HOST;
  buffer->device = NULL;
  buffer->checksum = 0;
  return hm_free(&buffer->own);
}

hm_status hm_buffer_free_unused(hm_buffer *buffer)
{
  return buffer->device == buffer->own ? HM_OK : hm_free(&buffer->own);
}

bool hm_buffer_is_current(const hm_buffer *buffer, hm_side side) { return buffer->sides & side; }

bool hm_buffer_unchanged_since(const hm_buffer *buffer, uint64_t version)
{
  return !buffer->holds && buffer->version == version;
}

hm_status hm_buffer_copy_to_device(const hm_buffer *buffer, void *device)
{
  HM_TRY(check(buffer));
  if (buffer->sides & HM_ON_DEVICE) return hm_copy(device, buffer->device, buffer->bytes);
  if (buffer->sides & HM_ON_HOST) return hm_upload(device, buffer->host, buffer->bytes);
  return hm_set_bytes(device, 0, buffer->bytes);
}

static hm_status bring_to_host(hm_buffer *buffer)
{
  if (buffer->sides == HM_ON_DEVICE) {
    HM_TRY(check(buffer));
    buffer->checksum = 0;
    HM_TRY(hm_download(buffer->host, buffer->device, buffer->bytes));
  } else if (!buffer->sides && buffer->bytes) {
    memset(buffer->host, 0, buffer->bytes);
  }

  buffer->sides |= HM_ON_HOST;
  return HM_OK;
}

hm_status hm_buffer_reserve(hm_buffer *buffer)
{
  if (buffer->device) return HM_OK;

  if (!buffer->own) HM_TRY(hm_alloc(buffer->bytes, &buffer->own));
  buffer->device = buffer->own;
  return HM_OK;
}

static hm_status bring_to_device(hm_buffer *buffer, hm_access access, hm_range range)
{
  HM_TRY(hm_buffer_reserve(buffer));

  if (buffer->holds) {
    if (!(access & HM_READ) || !range.bytes) return HM_OK;
    return hm_upload(buffer->device + range.offset, buffer->host + range.offset, range.bytes);
  }

  HM_TRY(check(buffer));
  const bool overwrites_all = access == HM_WRITE && range.bytes == buffer->bytes;
  if (overwrites_all || (buffer->sides & HM_ON_DEVICE)) return HM_OK;
  HM_TRY(hm_buffer_copy_to_device(buffer, buffer->device));
  buffer->sides |= HM_ON_DEVICE;
  return HM_OK;
}

hm_status hm_buffer_acquire(hm_buffer *buffer, hm_side side, hm_access access, hm_range range, void *pointer)
{
  HM_TRY(side == HM_ON_HOST ? bring_to_host(buffer) : bring_to_device(buffer, access, range));

  char *array = side == HM_ON_HOST ? buffer->host : buffer->device;
  if (range.offset) array += range.offset;
  memcpy(pointer, &array, sizeof array);
  return HM_OK;
}

hm_status hm_buffer_written(hm_buffer *buffer, hm_side side, hm_range range)
{
  const bool seen = buffer->holds || buffer->read_holds;
  changed_on(buffer, seen ? HM_ON_HOST : side);
  if (!seen || side == HM_ON_HOST) return HM_OK;

  if (range.bytes) HM_TRY(hm_download(buffer->host + range.offset, buffer->device + range.offset, range.bytes));
  if (!buffer->holds) buffer->sides = ON_BOTH;
  return HM_OK;
}

bool hm_buffer_become_zeros(hm_buffer *buffer)
{
  if (buffer->holds || buffer->read_holds || buffer->device != buffer->own) return false;
  changed_on(buffer, 0);
  return true;
}

void hm_buffer_write_failed(hm_buffer *buffer)
{
  changed_on(buffer, buffer->sides & HM_ON_HOST ? HM_ON_HOST : buffer->sides);
}

/* The two sides may round differently, so from here on their bytes cannot be compared. */
void hm_buffer_changed_everywhere(hm_buffer *buffer)
{
  buffer->version++;
  if (checking && buffer->sides == ON_BOTH) buffer->checksum = checksum_of_host(buffer);
}

void hm_buffer_filled_device(hm_buffer *buffer)
{
  if (!buffer->holds) buffer->sides |= HM_ON_DEVICE;
}

void hm_buffer_hold(hm_buffer *buffer)
{
  buffer->holds++;
  changed_on(buffer, HM_ON_HOST);
}

/* PETSc's own code restores arrays that it never got, so an end without a hold is allowed. */
void hm_buffer_end_hold(hm_buffer *buffer)
{
  if (buffer->holds) buffer->holds--;
  buffer->version++;
}

void hm_buffer_hold_for_reading(hm_buffer *buffer) { buffer->read_holds++; }

void hm_buffer_end_hold_for_reading(hm_buffer *buffer)
{
  if (buffer->read_holds) buffer->read_holds--;
}
