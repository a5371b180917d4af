/* The index words of a layout. A block that is already there is not stored again, which leaves a structured matrix
   with a few blocks that stay in cache. */
#pragma once

#include "host/status.h"

#include <stdbool.h>

typedef struct {
  uint32_t hash, start, words;
} hm_known_block;

typedef struct {
  uint32_t *word;
  size_t used, capacity;
  hm_known_block *known; /* the latest block with each hash */
  size_t known_count;    /* a power of two */
} hm_index_pool;

/* `expected_blocks` sizes the table of known blocks. */
hm_status hm_pool_create(size_t expected_blocks, hm_index_pool *pool);
/* Room for the next block, which may be written until hm_pool_commit(). */
hm_status hm_pool_reserve(hm_index_pool *pool, size_t words, uint32_t **block);
/* Returns where the block starts. */
uint32_t hm_pool_commit(hm_index_pool *pool, size_t words, bool may_repeat);
void hm_pool_free(hm_index_pool *pool);

/* Makes room for `needed` items in a malloc'd array. `array` is the address of the pointer. */
hm_status hm_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes);
