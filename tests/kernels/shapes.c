#include "shapes.h"

static int64_t *keys;
static size_t key_count, key_capacity;

void add_entry(int row, int column)
{
  if (key_count == key_capacity) keys = realloc(keys, (key_capacity = 2 * key_capacity + 1024) * sizeof *keys);
  CHECK(keys);
  keys[key_count++] = (int64_t)row << 32 | column;
}

void add_run(int row, int first, int count, int step)
{
  for (int k = 0; k < count; k++) add_entry(row, first + k * step);
}

void add_random(int row, int first, int span, int count)
{
  for (int k = 0; k < count; k++) add_entry(row, first + below(span));
}

static int by_key(const void *a, const void *b)
{
  const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

matrix finish_matrix(const char *name, int rows, int columns)
{
  hm_index *start, *column;
  size_t entries = 0;
  if (key_count) qsort(keys, key_count, sizeof *keys, by_key);
  OK(HM_HOST_NEW(rows + 1, &start));
  OK(HM_HOST_NEW(key_count, &column));
  for (size_t k = 0; k < key_count; k++) {
    if (k && keys[k] == keys[k - 1]) continue;
    CHECK(keys[k] >> 32 < rows && (int32_t)keys[k] < columns);
    start[(keys[k] >> 32) + 1]++;
    column[entries++] = (int32_t)keys[k];
  }
  for (int i = 0; i < rows; i++) start[i + 1] += start[i];
  key_count = 0;
  describe_case("%s", name);
  return (matrix){name, {rows, columns, start, column}, small_scalars(entries), (size_t)rows, (size_t)columns, entries};
}

void free_matrix(matrix *a)
{
  free((void *)a->pattern.start);
  free((void *)a->pattern.column);
  free(a->value);
}

matrix random_matrix(const char *name, int rows, int columns, int longest_row)
{
  for (int i = 0; i < rows; i++) add_random(i, 0, columns, below(longest_row + 1));
  return finish_matrix(name, rows, columns);
}

matrix stencil(int nx, int ny, int components)
{
  const int rows = nx * ny * components;
  for (int row = 0; row < rows; row++) {
    const int node = row / components, i = node % nx, j = node / nx;
    const int neighbours[] = {0, -(i > 0), i + 1 < nx, -(j > 0) * nx, (j + 1 < ny) * nx};
    for (int k = 0; k < LENGTH(neighbours); k++) add_run(row, (node + neighbours[k]) * components, components, 1);
  }
  return finish_matrix(components > 1 ? "block stencil" : "stencil", rows, rows);
}

matrix read_matrix(const char *folder, const char *name)
{
  char line[4096], *rest;
  (void)snprintf(line, sizeof line, "%s/%s", folder, name);
  describe_case("%s", line);
  FILE *file = fopen(line, "r");
  CHECK(file && fgets(line, sizeof line, file) && strstr(line, "coordinate"));
  const bool mirrored = !strstr(line, "general");
  while (line[0] == '%') CHECK(fgets(line, sizeof line, file));
  const long rows = strtol(line, &rest, 10), columns = strtol(rest, &rest, 10), entries = strtol(rest, NULL, 10);
  for (long k = 0; k < entries; k++) {
    CHECK(fgets(line, sizeof line, file));
    const int i = (int)strtol(line, &rest, 10) - 1, j = (int)strtol(rest, NULL, 10) - 1;
    add_entry(i, j);
    if (mirrored) add_entry(j, i);
  }
  CHECK(fclose(file) == 0);
  return finish_matrix(name, (int)rows, (int)columns);
}

/* Wider than 16-bit offsets can span. */
enum { FAR = 90000 };

static matrix shared_patterns(const char *name, int columns)
{
  enum { NODES = 31, COMPONENTS = 5 };
  for (int node = 0; node < NODES; node++) {
    for (int k = 0; k < 9; k++) {
      const int column = node % 2 ? below(100) : columns - 1 - below(100);
      for (int c = 0; c < COMPONENTS; c++) add_entry(node * COMPONENTS + c, column);
    }
  }
  return finish_matrix(name, NODES * COMPONENTS, columns);
}

static matrix long_rows(void)
{
  for (int i = 0; i < 99; i++) add_random(i, 0, 99, 2);
  add_run(99, 7, 1100, 1);
  add_random(41, 0, 9000, 1300);
  add_run(0, 200, 600, 2);
  add_run(0, FAR - 9, 9, 1);
  return finish_matrix("long rows", 100, FAR);
}

static matrix few_filled_rows(void)
{
  for (int i = 5; i < 700; i += 9) add_random(i, 0, 30, 3);
  return finish_matrix("mostly empty rows", 700, 30);
}

static matrix far_columns(void)
{
  for (int i = 0; i < 70; i++) add_random(i, i % 2 * (FAR - 500), 500, 1 + below(6));
  return finish_matrix("far columns", 70, FAR);
}

matrix awkward_shape(int number)
{
  switch (number) {
  case 0: return finish_matrix("0 x 0", 0, 0);
  case 1: return finish_matrix("m x 0", 37, 0);
  case 2: return finish_matrix("0 x n", 0, 37);
  case 3: return finish_matrix("no entries", 70, 70);
  case 4: return random_matrix("17 rows", 17, 17, 9);
  case 5: return random_matrix("ragged", 131, 211, 24);
  case 6: return stencil(13, 11, 1);
  case 7: return stencil(5, 5, 3);
  case 8: return shared_patterns("shared near patterns", 300);
  case 9: return shared_patterns("shared far patterns", FAR);
  case 10: return long_rows();
  case 11: return few_filled_rows();
  default: return far_columns();
  }
}

void reference_multiply(const matrix *a, int sign, const hm_scalar *x, hm_scalar *y)
{
  FOR_EACH_ENTRY(a, i, p) y[i] += (hm_real)sign * a->value[p] * x[a->pattern.column[p]];
}

hm_matrix *device_matrix(const matrix *a, const hm_format *format)
{
  hm_structure *structure;
  hm_matrix *m;
  OK(hm_structure_from_host(&a->pattern, &structure));
  OK(hm_matrix_create(structure, format, &m));
  OK(hm_structure_release(&structure));
  hm_buffer_set_array(hm_matrix_buffer(m), HM_ON_HOST, a->value, true);
  return m;
}
