#include "sparse/sell/index_pool.h"

#include <stdlib.h>
#include <string.h>

/* Blocks that repeat are few, and a small table stays in the host's cache. */
enum { MOST_KNOWN_BLOCKS = 1 << 16 };

hm_status hm_grow(void *array, size_t *capacity, size_t needed, size_t item_bytes)
{
  void *items;
  if (needed <= *capacity) return HM_OK;
  memcpy(&items, array, sizeof items);
  items = realloc(items, 2 * needed * item_bytes);
  if (!items) return hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory: wanted %zu bytes", 2 * needed * item_bytes);
  memcpy(array, &items, sizeof items);
  *capacity = 2 * needed;
  return HM_OK;
}

hm_status hm_pool_create(size_t expected_blocks, hm_index_pool *pool)
{
  *pool = (hm_index_pool){.known_count = 1};
  while (pool->known_count < 2 * expected_blocks && pool->known_count < MOST_KNOWN_BLOCKS) pool->known_count *= 2;
  return HM_HOST_NEW(pool->known_count, &pool->known);
}

hm_status hm_pool_reserve(hm_index_pool *pool, size_t words, uint32_t **block)
{
  if (pool->used + words > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The SELL layout needs more than 2^32 index words on one rank; use more ranks");
  HM_TRY(hm_grow(&pool->word, &pool->capacity, pool->used + words + 1, sizeof *pool->word));
  *block = pool->word + pool->used;
  return HM_OK;
}

/* Four independent sums, so that the compiler can use vector instructions. */
static uint32_t hash_of(const uint32_t *word, size_t words)
{
  uint32_t part[4] = {0};
  for (size_t i = 0; i < words; i += 4)
    for (size_t j = 0; j < 4; j++) part[j] = (part[j] << 5 | part[j] >> 27) + part[j] + word[i + j];
  uint64_t hash = words;
  for (int j = 0; j < 4; j++) hash = ((hash ^ hash >> 32) + part[j]) * 0x9e3779b97f4a7c15U;
  return (uint32_t)(hash >> 32);
}

uint32_t hm_pool_commit(hm_index_pool *pool, size_t words, bool may_repeat)
{
  const uint32_t start = (uint32_t)pool->used, *block = pool->word + start;
  if (may_repeat && words) {
    const uint32_t hash = hash_of(block, words);
    hm_known_block *known = pool->known + (hash & (pool->known_count - 1));
    if (known->hash == hash && known->words == words &&
        !memcmp(pool->word + known->start, block, words * sizeof *block))
      return known->start;
    *known = (hm_known_block){hash, start, (uint32_t)words};
  }
  pool->used += words;
  return start;
}

void hm_pool_free(hm_index_pool *pool)
{
  free(pool->word);
  free(pool->known);
  memset(pool, 0, sizeof *pool);
}
