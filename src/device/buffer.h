/* Bytes that may be on the host, on the device or on both. Only this type says which copy is current. */
#pragma once

#include "host/status.h"

#include <stdbool.h>

typedef enum { HM_ON_HOST = 1, HM_ON_DEVICE = 2 } hm_side;
typedef enum { HM_READ = 1, HM_WRITE = 2, HM_READ_WRITE = 3 } hm_access;

/* Others may read the fields, but only these functions change them. */
typedef struct {
  size_t bytes;
  char *host;     /* the owner's; it must be set before the host's side is asked for */
  char *device;   /* allocated on first use, unless the owner gave one */
  char *own;      /* the device block to free */
  unsigned sides; /* those that are current. With none, the contents are zeros that nobody has stored yet */
  int holds, read_holds;
  uint64_t version;  /* rises whenever the contents may have changed, and is never zero */
  uint64_t checksum; /* while checking: of the host's array, when it need not equal the device's; else zero */
} hm_buffer;

typedef struct {
  size_t offset, bytes;
} hm_range;

static inline hm_range hm_whole(const hm_buffer *buffer)
{
  const hm_range range = {0, buffer->bytes};
  return range;
}

HM_API hm_buffer hm_buffer_of_zeros(size_t bytes);
HM_API hm_status hm_buffer_destroy(hm_buffer *buffer);

/* Gives a side an array that stays the caller's. With `has_contents` it becomes the only current copy. */
HM_API void hm_buffer_set_array(hm_buffer *buffer, hm_side side, void *array, bool has_contents);
/* Gives the device's side its memory, without contents. */
HM_API hm_status hm_buffer_reserve(hm_buffer *buffer);
/* Frees the device's copy, if the host's is current. */
HM_API hm_status hm_buffer_free_device(hm_buffer *buffer);
/* Frees its own device block, once it has been given another array there for good. */
HM_API hm_status hm_buffer_free_unused(hm_buffer *buffer);

HM_API bool hm_buffer_is_current(const hm_buffer *buffer, hm_side side);
/* Whether something that was made from the contents at `version` still agrees with them. */
HM_API bool hm_buffer_unchanged_since(const hm_buffer *buffer, uint64_t version);

/* Sets the pointer at `pointer` to the range on that side, with the contents there unless all are to be overwritten.
   A write must be followed by hm_buffer_written() or hm_buffer_write_failed(). */
HM_API hm_status hm_buffer_acquire(hm_buffer *buffer, hm_side side, hm_access access, hm_range range, void *pointer);
HM_API hm_status hm_buffer_written(hm_buffer *buffer, hm_side side, hm_range range);
/* Goes back to the host's copy, if that is current. */
HM_API void hm_buffer_write_failed(hm_buffer *buffer);
/* Makes the contents zeros without storing any, if only its own memory holds them. Else it returns false. */
HM_API bool hm_buffer_become_zeros(hm_buffer *buffer);
/* The same change has been made to every current copy. Acquire all of them before changing any. */
HM_API void hm_buffer_changed_everywhere(hm_buffer *buffer);
/* The device's array has been given the current contents in some other way. */
HM_API void hm_buffer_filled_device(hm_buffer *buffer);
/* Copies the contents to other device memory, without giving the buffer a device copy of its own. */
HM_API hm_status hm_buffer_copy_to_device(const hm_buffer *buffer, void *device);

/* While the host's array is held, somebody may read and write it at any time. It then stays current, and each use on
   the device copies its range in and out. Holds are counted; take one only while the host's side is current. */
HM_API void hm_buffer_hold(hm_buffer *buffer);
HM_API void hm_buffer_end_hold(hm_buffer *buffer);
/* The same for an array that is only read. Writes on the device are copied out at once, but nothing is copied in. */
HM_API void hm_buffer_hold_for_reading(hm_buffer *buffer);
HM_API void hm_buffer_end_hold_for_reading(hm_buffer *buffer);

/* While this is on, each use of a device copy first makes sure that nobody has written to the host's array unseen,
   and fails with HM_ERROR_COPIES_DIFFER otherwise. The bytes that it reads are not counted. */
HM_API void hm_buffer_set_checking(bool on);
HM_API bool hm_buffer_is_checking(void);
