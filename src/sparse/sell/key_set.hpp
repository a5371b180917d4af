/* A small set of 64-bit keys that all threads fill together, and that gives up when it has too many. */
#pragma once

#include "device/grid.hpp"

namespace hm
{
HM_DEVICE uint64_t mix_bits(uint64_t bits) { return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U; }

/* It starts with all bits set. Each key gets a number from zero up, in no fixed order. */
template <int Limit>
struct KeySet {
  static constexpr unsigned slots = 4 * Limit;
  static constexpr unsigned long long free_slot = ~0ULL;
  unsigned long long key[slots];
  int number[slots];
  int last_number;

  HM_DEVICE static unsigned first_slot(uint64_t k) { return (unsigned)(mix_bits(k) >> 40) % slots; }

  /* It is full from Limit keys on; then some may be missing. */
  HM_DEVICE bool is_full() const { return load_fresh(&last_number) >= Limit - 1; }
  HM_DEVICE void give_up() { atomicMax(&last_number, 2 * (int)slots); }

  /* The key's number if this call added it, else a negative one. A slot changes only once, from free, so a stale load
     from the cache can only send the thread to the atomic. */
  HM_DEVICE int insert(uint64_t k)
  {
    unsigned slot = first_slot(k);
    for (unsigned tries = 0; tries < slots && k != free_slot; tries++, slot = (slot + 1) % slots) {
      unsigned long long there = key[slot];
      if (there == free_slot) {
        if (is_full()) return -1;
        there = atomicCAS(key + slot, free_slot, (unsigned long long)k);
      }
      if (there == free_slot) return number[slot] = atomicAdd(&last_number, 1) + 1;
      if (there == k || (tries >= 8 && is_full())) return -1;
    }
    if (k == free_slot) give_up();
    return -1;
  }

  /* In a later kernel, for a key that is in the set. */
  HM_DEVICE int find(uint64_t k) const
  {
    unsigned slot = first_slot(k);
    while (key[slot] != k) slot = (slot + 1) % slots;
    return number[slot];
  }
};
} // namespace hm
