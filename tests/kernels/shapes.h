/* Host matrices for the kernel tests. */
#pragma once

#include "harness.h"
#include "sparse/matrix.h"

typedef struct {
  const char *name;
  hm_pattern pattern;
  hm_scalar *value;
  size_t rows, columns, entries;
} matrix;

/* Entries may be added in any order and more than once. finish_matrix() takes all that were added since the last. */
void add_entry(int row, int column);
void add_run(int row, int first, int count, int step);
void add_random(int row, int first, int span, int count);
matrix finish_matrix(const char *name, int rows, int columns);
void free_matrix(matrix *a);

matrix random_matrix(const char *name, int rows, int columns, int longest_row);
/* Five points, each a full block of `components` squared. */
matrix stencil(int nx, int ny, int components);
/* The pattern of a Matrix Market file in coordinate form. */
matrix read_matrix(const char *folder, const char *name);

enum { AWKWARD_SHAPES = 13 };
matrix awkward_shape(int number);

#define FOR_EACH_ENTRY(a, i, p)                                                                                        \
  for (hm_index i = 0; i < (a)->pattern.rows; i++)                                                                     \
    for (hm_index p = (a)->pattern.start[i]; p < (a)->pattern.start[(i) + 1]; p++)

/* y += sign A x */
void reference_multiply(const matrix *a, int sign, const hm_scalar *x, hm_scalar *y);

/* It borrows the pattern and the values. */
hm_matrix *device_matrix(const matrix *a, const hm_format *format);
