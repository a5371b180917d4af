#include "device/buffer.h"

#include "device/device.h"

#include <string.h>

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
}

void hm_buffer_set_array(hm_buffer *buffer, hm_side side, void *array, bool has_contents)
{
  if (side == HM_ON_HOST) buffer->host = array;
  else buffer->device = array;
  if (has_contents) changed_on(buffer, side);
}

hm_status hm_buffer_free_device(hm_buffer *buffer)
{
  if (!hm_buffer_is_current(buffer, HM_ON_HOST)) return HM_OK;

  buffer->sides = HM_ON_HOST;
  buffer->device = NULL;
  return hm_free(&buffer->own);
}

bool hm_buffer_is_current(const hm_buffer *buffer, hm_side side) { return buffer->sides & side; }

bool hm_buffer_unchanged_since(const hm_buffer *buffer, uint64_t version)
{
  return !buffer->holds && buffer->version == version;
}

hm_status hm_buffer_copy_to_device(const hm_buffer *buffer, void *device)
{
  if (buffer->sides & HM_ON_DEVICE) return hm_copy(device, buffer->device, buffer->bytes);
  if (buffer->sides & HM_ON_HOST) return hm_upload(device, buffer->host, buffer->bytes);
  return hm_set_bytes(device, 0, buffer->bytes);
}

static hm_status bring_to_host(hm_buffer *buffer)
{
  if (buffer->sides == HM_ON_DEVICE) HM_TRY(hm_download(buffer->host, buffer->device, buffer->bytes));
  else if (!buffer->sides && buffer->bytes) memset(buffer->host, 0, buffer->bytes);

  buffer->sides |= HM_ON_HOST;
  return HM_OK;
}

static hm_status bring_to_device(hm_buffer *buffer, hm_access access, hm_range range)
{
  if (!buffer->device) {
    if (!buffer->own) HM_TRY(hm_alloc(buffer->bytes, &buffer->own));
    buffer->device = buffer->own;
  }

  if (buffer->holds) {
    if (!(access & HM_READ) || !range.bytes) return HM_OK;
    return hm_upload(buffer->device + range.offset, buffer->host + range.offset, range.bytes);
  }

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
  changed_on(buffer, buffer->holds ? HM_ON_HOST : side);
  if (!buffer->holds || side == HM_ON_HOST || !range.bytes) return HM_OK;
  return hm_download(buffer->host + range.offset, buffer->device + range.offset, range.bytes);
}

void hm_buffer_write_failed(hm_buffer *buffer)
{
  changed_on(buffer, buffer->sides & HM_ON_HOST ? HM_ON_HOST : buffer->sides);
}

void hm_buffer_changed_everywhere(hm_buffer *buffer) { buffer->version++; }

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
