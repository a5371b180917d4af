#include "triplets.h"

bool triplets_add(Triplets *list, Triplet entry)
{
  if (list->count == list->capacity) {
    const int64_t capacity = 2 * list->capacity + 64;
    Triplet *grown = realloc(list->entry, (size_t)capacity * sizeof *grown);
    if (!grown) return false;
    list->entry = grown;
    list->capacity = capacity;
  }
  list->entry[list->count++] = entry;
  return true;
}

/* The numbers of the entries, by rising column. */
static hm_index *order_by_column(const Triplets *list, hm_index columns)
{
  hm_index *next = calloc((size_t)columns + 1, sizeof *next);
  hm_index *order = next ? calloc((size_t)list->count + 1, sizeof *order) : NULL;
  if (order) {
    for (int64_t k = 0; k < list->count; k++) next[list->entry[k].column + 1]++;
    for (hm_index j = 0; j < columns; j++) next[j + 1] += next[j];
    for (int64_t k = 0; k < list->count; k++) order[next[list->entry[k].column]++] = (hm_index)k;
  }
  free(next);
  return order;
}

/* On entry start[i] is the end of row i. */
static void sum_repeats(Csr *a)
{
  hm_index kept = 0;
  for (hm_index i = 0, k = 0; i < a->rows; i++) {
    const hm_index end = a->start[i];
    for (a->start[i] = kept; k < end; k++) {
      if (kept > a->start[i] && a->column[kept - 1] == a->column[k]) a->value[kept - 1] += a->value[k];
      else {
        a->column[kept] = a->column[k];
        a->value[kept++] = a->value[k];
      }
    }
  }
  a->start[a->rows] = kept;
}

bool triplets_compress(const Triplets *list, Csr *a)
{
  hm_index *order = order_by_column(list, a->columns);
  a->start = calloc((size_t)a->rows + 1, sizeof *a->start);
  a->column = calloc((size_t)list->count + 1, sizeof *a->column);
  a->value = calloc((size_t)list->count + 1, sizeof *a->value);
  const bool fits = order && a->start && a->column && a->value;
  if (fits) {
    for (int64_t k = 0; k < list->count; k++) a->start[list->entry[k].row + 1]++;
    for (hm_index i = 0; i < a->rows; i++) a->start[i + 1] += a->start[i];
    for (int64_t k = 0; k < list->count; k++) {
      const Triplet *entry = &list->entry[order[k]];
      const hm_index at = a->start[entry->row]++;
      a->column[at] = entry->column;
      a->value[at] = entry->value;
    }
    sum_repeats(a);
  }
  free(order);
  return fits;
}
