/* A block is taken from the pool when no other has room, and goes back to it when its last piece has ended. Blocks
   come in few sizes, so the pool can reuse them. */
#include "device/arena.h"

#include "device/context.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

typedef struct block {
  char *data;
  size_t bytes;
  struct hm_arena_piece *pieces; /* in order of address */
  struct block *next;
} block;

typedef struct hm_arena_piece {
  block *home;
  size_t begin, end;
  struct hm_arena_piece *next_in_block, *next_in_arena;
} piece;

static block *blocks;

/* Sizes have three significant bits. The least is that of the cache, which is about a vector of a
   problem that keeps the device busy. */
static size_t block_bytes_for(size_t bytes)
{
  const size_t least = hm_context.info.cache_bytes;
  size_t step = ALIGNMENT;
  if (bytes < least) bytes = least;
  while (8 * step < bytes) step *= 2;
  return (bytes + step - 1) / step * step;
}

/* Links the piece into the block's first gap of that size, if it has one. */
static bool cut_from(block *home, size_t bytes, piece *cut)
{
  size_t begin = 0;
  piece **link = &home->pieces;
  for (; *link && (*link)->begin < begin + bytes; link = &(*link)->next_in_block)
    begin = ((*link)->end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (begin + bytes > home->bytes) return false;

  *cut = (piece){home, begin, begin + bytes, *link, NULL};
  *link = cut;
  return true;
}

/* On a device that is nearly full, the exact size may still fit. */
static hm_status add_block(size_t bytes)
{
  block *added;
  HM_TRY(HM_HOST_NEW(1, &added));

  added->bytes = hm_context.pool ? block_bytes_for(bytes) : bytes;
  hm_status status = hm_alloc(added->bytes, &added->data);
  if (status == HM_ERROR_DEVICE_MEMORY && added->bytes > bytes) status = hm_alloc(added->bytes = bytes, &added->data);
  if (status != HM_OK) {
    free(added);
    return status;
  }

  added->next = blocks;
  blocks = added;
  return HM_OK;
}

/* Without the pool each piece is a block of its own, so that a memory checker knows its bounds. */
static hm_status cut_piece(size_t bytes, piece *cut)
{
  for (block *home = blocks; home && hm_context.pool; home = home->next) {
    if (!cut_from(home, bytes, cut)) continue;
    HM_BACKEND_RECYCLE(home->data + cut->begin, bytes, hm_context.compute);
    return HM_OK;
  }

  HM_TRY(add_block(bytes));
  *cut = (piece){.home = blocks, .end = bytes};
  blocks->pieces = cut;
  return HM_OK;
}

hm_status hm_arena_alloc(hm_arena *arena, size_t bytes, void *pointer)
{
  piece *cut;
  memset(pointer, 0, sizeof(void *));
  if (!bytes) return HM_OK;

  HM_TRY(HM_HOST_NEW(1, &cut));
  const hm_status status = cut_piece(bytes, cut);
  if (status != HM_OK) {
    free(cut);
    return status;
  }

  cut->next_in_arena = arena->pieces;
  arena->pieces = cut;
  char *const data = cut->home->data + cut->begin;
  memcpy(pointer, &data, sizeof data);
  return HM_OK;
}

static void remove_block(block *empty)
{
  block **link = &blocks;
  while (*link != empty) link = &(*link)->next;
  *link = empty->next;

  hm_report_later(hm_free(&empty->data));
  free(empty);
}

void hm_arena_end(hm_arena *arena)
{
  while (arena->pieces) {
    piece *ended = arena->pieces, **link = &ended->home->pieces;
    while (*link != ended) link = &(*link)->next_in_block;
    *link = ended->next_in_block;

    if (!ended->home->pieces) remove_block(ended->home);
    arena->pieces = ended->next_in_arena;
    free(ended);
  }
}
