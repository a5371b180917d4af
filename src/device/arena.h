/* Device temporaries that end with a scope. They are cut from large blocks, so any size is quick to get.

     HM_ARENA(arena);
     HM_TRY(HM_TEMPORARY(&arena, count, &array));

   However the scope is left, its temporaries are then free for later work on the compute stream. */
#pragma once

#include "host/status.h"

typedef struct {
  struct hm_arena_piece *pieces;
} hm_arena;

/* `pointer` is the address of a pointer of any type. Zero bytes give NULL. */
HM_API hm_status hm_arena_alloc(hm_arena *arena, size_t bytes, void *pointer);
/* Leaves the arena empty and ready for more. */
HM_API void hm_arena_end(hm_arena *arena);

#define HM_ARENA(name) __attribute__((cleanup(hm_arena_end))) hm_arena name = {NULL}
#define HM_TEMPORARY(arena, count, pointer)                                                                            \
  hm_arena_alloc((arena), (size_t)(count) * sizeof **(pointer), (void *)(pointer))
