/* Entries in any order, and their conversion to compressed rows. Both functions return false when memory runs out. */
#pragma once

#include "csr.h"

#include <stdbool.h>

typedef struct {
  hm_index row, column;
  hm_scalar value;
} Triplet;

typedef struct {
  Triplet *entry;
  int64_t count, capacity;
} Triplets;

bool triplets_add(Triplets *list, Triplet entry);
/* Sorts, and sums repeated entries, in linear time. `a` comes with its sizes set. */
bool triplets_compress(const Triplets *list, Csr *a);
