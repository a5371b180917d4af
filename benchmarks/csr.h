/* A host matrix in compressed rows, sorted and without repeats. Its types match PETSc's, but it needs no PETSc. */
#pragma once

#include "host/scalar.h"

#include <stdlib.h>

#define CSR_INDEX_MAX (HM_INDEX64 ? INT64_MAX : INT32_MAX)

/* What the benchmark needs for each row and each column, whatever the number of entries. */
enum { BYTES_PER_LINE = 4 * (sizeof(hm_scalar) + sizeof(hm_index)) };

typedef struct {
  hm_index rows, columns, *start, *column;
  hm_scalar *value;
} Csr;

static inline hm_index csr_entries(const Csr *a) { return a->start[a->rows]; }
static inline hm_index csr_length(const Csr *a, int64_t row) { return a->start[row + 1] - a->start[row]; }

static inline void csr_free(Csr *a)
{
  free(a->start);
  free(a->column);
  free(a->value);
  *a = (Csr){0};
}

/* With 32-bit indices. */
static inline double csr_device_bytes(const Csr *a)
{
  return (double)csr_entries(a) * (sizeof(hm_scalar) + 4) + 4 * ((double)a->rows + 1);
}
