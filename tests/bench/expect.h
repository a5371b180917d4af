/* Checks for the tests of the benchmark's input, which need neither PETSc nor a device. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition, ...)                                                                                         \
  do {                                                                                                                 \
    if (condition) break;                                                                                              \
    (void)fprintf(stderr, "%s:%d: expected %s: ", __FILE__, __LINE__, #condition);                                     \
    (void)fprintf(stderr, __VA_ARGS__);                                                                                \
    (void)fputc('\n', stderr);                                                                                         \
    abort();                                                                                                           \
  } while (0)

#include "csr.h"

static inline void expect_valid_rows(const Csr *a, const char *name)
{
  EXPECT(a->start[0] == 0, "%s", name);
  for (hm_index i = 0; i < a->rows; i++) {
    EXPECT(csr_length(a, i) >= 0, "%s", name);
    for (hm_index k = a->start[i]; k < a->start[i + 1]; k++) {
      EXPECT(a->column[k] >= 0 && a->column[k] < a->columns, "%s, row %lld", name, (long long)i);
      EXPECT(k == a->start[i] || a->column[k] > a->column[k - 1], "%s, row %lld", name, (long long)i);
    }
  }
}
