#include "packing.h"

#include "host/workers.h"

#include <string.h>

enum { LARGEST_BLOCK = 8, FIRST_WINDOW = 256, LAST_WINDOW = 65536, WINDOW_GROWTH = 16 };
static const double little_padding = 1.1;

typedef struct {
  const Csr *a;
  Packed *p;
  int64_t size; /* of a window or a block */
} Packing;

static int64_t row_at(const Packed *p, int64_t place) { return p->row ? p->row[place] : place; }

static int64_t slice_width(const Csr *a, const Packed *p, int64_t slice)
{
  int64_t width = 0;
  for (int64_t place = slice * SLICE; place < (slice + 1) * SLICE && place < a->rows; place++)
    if (csr_length(a, row_at(p, place)) > width) width = csr_length(a, row_at(p, place));
  return width;
}

static void count_padded(const Csr *a, Packed *p)
{
  p->values = 0;
  for (int64_t slice = 0; slice < p->lines; slice++) {
    p->values += SLICE * slice_width(a, p, slice);
    p->start[slice + 1] = (int32_t)(p->values < INT32_MAX ? p->values : INT32_MAX);
  }
  p->indices = p->values;
}

static int longer_first(const void *left, const void *right, void *matrix)
{
  const int32_t i = *(const int32_t *)left, j = *(const int32_t *)right;
  const hm_index difference = csr_length(matrix, j) - csr_length(matrix, i);
  return difference ? (int)difference : i - j;
}

static void sort_windows(void *context, int64_t begin, int64_t end)
{
  const Packing *job = context;
  for (int64_t first = begin * job->size; first < end * job->size; first += job->size) {
    const int64_t left = job->a->rows - first, count = left < job->size ? left : job->size;
    for (int64_t place = first; place < first + count; place++) job->p->row[place] = (int32_t)place;
    qsort_r(job->p->row + first, (size_t)count, sizeof *job->p->row, longer_first, (void *)job->a);
  }
}

bool plan_slices(const Csr *a, bool sorted, Packed *p)
{
  *p = (Packed){.lines = ((int64_t)a->rows + SLICE - 1) / SLICE};
  if (HM_HOST_NEW((size_t)p->lines + 1, &p->start)) return false;
  count_padded(a, p);
  if (!sorted) return true;

  if (HM_HOST_NEW((size_t)a->rows + 1, &p->row)) return false;
  for (int64_t window = FIRST_WINDOW; window <= LAST_WINDOW; window *= WINDOW_GROWTH) {
    hm_share_range((a->rows + window - 1) / window, csr_entries(a), sort_windows, &(Packing){a, p, window});
    count_padded(a, p);
    if ((double)p->values <= little_padding * (double)csr_entries(a)) break;
  }
  return true;
}

static void fill_slices(void *context, int64_t begin, int64_t end)
{
  const Csr *a = ((const Packing *)context)->a;
  const Packed *p = ((const Packing *)context)->p;

  for (int64_t place = begin * SLICE; place < end * SLICE; place++) {
    const int64_t slice = place / SLICE, row = place < a->rows ? row_at(p, place) : -1;
    const int64_t length = row < 0 ? 0 : csr_length(a, row);
    for (int64_t k = 0, at = p->start[slice] + place % SLICE; at < p->start[slice + 1]; k++, at += SLICE) {
      p->column[at] = k < length ? (int32_t)a->column[a->start[row] + k] : -1;
      p->value[at] = k < length ? a->value[a->start[row] + k] : 0;
    }
  }
}

static bool allocate_entries(Packed *p)
{
  return !HM_HOST_NEW((size_t)p->indices + 1, &p->column) && !HM_HOST_NEW((size_t)p->values + 1, &p->value);
}

bool pack_slices(const Csr *a, Packed *p)
{
  if (!allocate_entries(p)) return false;
  hm_share_range(p->lines, p->values, fill_slices, &(Packing){a, p, 0});
  return true;
}

static bool has_blocks(const Csr *a, int size)
{
  if (a->rows % size || a->columns % size) return false;

  for (int64_t row = 0; row < a->rows; row += size) {
    const hm_index length = csr_length(a, row), *column = a->column + a->start[row];
    if (length % size) return false;
    for (hm_index k = 0; k < length; k += size)
      if (column[k] % size || column[k + size - 1] != column[k] + size - 1) return false;
    for (int64_t next = row + 1; next < row + size; next++) {
      if (csr_length(a, next) != length) return false;
      if (memcmp(column, a->column + a->start[next], (size_t)length * sizeof *column) != 0) return false;
    }
  }
  return true;
}

int find_block_size(const Csr *a)
{
  int size = csr_entries(a) ? LARGEST_BLOCK : 1;
  while (size > 1 && !has_blocks(a, size)) size--;
  return size;
}

static void fill_blocks(void *context, int64_t begin, int64_t end)
{
  const Packing *job = context;
  const Csr *a = job->a;
  const Packed *p = job->p;
  const int64_t size = job->size;

  for (int64_t line = begin; line < end; line++) {
    const int64_t first = a->start[line * size] / (size * size), blocks = csr_length(a, line * size) / size;
    p->start[line + 1] = (int32_t)(first + blocks);
    for (int64_t b = 0; b < blocks; b++) {
      p->column[first + b] = (int32_t)(a->column[a->start[line * size] + b * size] / size);
      for (int64_t i = 0; i < size; i++)
        memcpy(p->value + ((first + b) * size + i) * size, a->value + a->start[line * size + i] + b * size,
               (size_t)size * sizeof *p->value);
    }
  }
}

bool pack_blocks(const Csr *a, int size, Packed *p)
{
  *p = (Packed){.lines = a->rows / size, .indices = csr_entries(a) / size / size, .values = csr_entries(a)};
  if (HM_HOST_NEW((size_t)p->lines + 1, &p->start) || !allocate_entries(p)) return false;
  hm_share_range(p->lines, p->values, fill_blocks, &(Packing){a, p, size});
  return true;
}

void packed_free(Packed *p)
{
  free(p->start);
  free(p->column);
  free(p->value);
  free(p->row);
  *p = (Packed){0};
}
