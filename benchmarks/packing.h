/* A matrix in the vendor's sliced and block formats, on the host. Indices have 32 bits, which are its faster ones. */
#pragma once

#include "csr.h"

#include <stdbool.h>

enum { SLICE = 32 };

typedef struct {
  int64_t lines, indices, values; /* slices or block rows, and the lengths of `column` and `value` */
  int32_t *start, *column;
  hm_scalar *value;
  int32_t *row; /* of a sliced matrix with sorted rows: the original row at each place */
} Packed;

/* Those that return bool fail only for lack of memory. */
/* Sets the sizes of the sliced form. If `sorted`, rows go by length, in the smallest window that leaves little
   padding: a larger one would scatter the reads of x for nothing. */
bool plan_slices(const Csr *a, bool sorted, Packed *p);
/* After the plan, if its values can be counted in 32 bits. Padding has the column -1. */
bool pack_slices(const Csr *a, Packed *p);

/* The largest size, up to 8, of the full square blocks that the matrix consists of; 1 if there are none. */
int find_block_size(const Csr *a);
/* Each block is stored by rows. */
bool pack_blocks(const Csr *a, int size, Packed *p);

void packed_free(Packed *p);
