#include "sparse/sell/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
  SAMPLES = 64,
  SAMPLE_ROWS = 64,
  SAMPLE_ENTRIES = 2048, /* a sample ends after the row that passes this */
  LINE_BITS = 4,         /* columns in a cache line, near enough */
  SEEN_BITS = 12,
};

typedef struct {
  int64_t entries, scattered, repeated;
} tally;

static bool repeats_previous(const hm_pattern *a, hm_index i)
{
  const hm_index length = a->start[i + 1] - a->start[i], *column = a->column + a->start[i];
  if (!i || !length || a->start[i] - a->start[i - 1] != length) return false;
  const hm_index shift = column[0] - column[-length];
  for (hm_index k = 1; k < length; k++)
    if (column[k] - column[k - length] != shift) return false;
  return shift == 0 || shift == 1;
}

static void sample(const hm_pattern *a, hm_index first, hm_index end, int64_t nearby_columns, tally *total)
{
  hm_index seen[1 << SEEN_BITS] = {0};
  for (hm_index i = first; i < end && a->start[i] - a->start[first] < SAMPLE_ENTRIES; i++) {
    const hm_index length = a->start[i + 1] - a->start[i];
    const hm_index counted = length < SAMPLE_ENTRIES ? length : SAMPLE_ENTRIES;
    const int64_t diagonal = (int64_t)i * a->columns / a->rows;
    for (hm_index p = a->start[i]; p < a->start[i] + counted; p++) {
      const hm_index line = (a->column[p] >> LINE_BITS) + 1;
      hm_index *slot = seen + ((uint32_t)line * 2654435761U >> (32 - SEEN_BITS));
      total->scattered += *slot != line && llabs(a->column[p] - diagonal) > nearby_columns;
      *slot = line;
    }
    total->entries += counted;
    total->repeated += repeats_previous(a, i) ? counted : 0;
  }
}

hm_row_statistics hm_measure_rows(const hm_pattern *a, int64_t nearby_columns)
{
  hm_row_statistics s = {.rows = a->rows, .columns = a->columns, .entries = hm_entries(a)};
  int64_t squares = 0;
  for (hm_index i = 0; i < a->rows; i++) {
    const int64_t length = a->start[i + 1] - a->start[i];
    s.empty_rows += !length;
    s.longest_row = length > s.longest_row ? length : s.longest_row;
    squares += length * length;
  }
  if (!s.entries) return s;
  s.mean_row = (double)s.entries / (double)(s.rows - s.empty_rows);
  s.row_deviation = sqrt(fmax(0, (double)squares / (double)(s.rows - s.empty_rows) - s.mean_row * s.mean_row));

  tally total = {0};
  const int64_t spacing = s.rows / SAMPLES > SAMPLE_ROWS ? s.rows / SAMPLES : SAMPLE_ROWS;
  for (int64_t first = 0; first < s.rows; first += spacing)
    sample(a, (hm_index)first, (hm_index)(first + SAMPLE_ROWS < s.rows ? first + SAMPLE_ROWS : s.rows), nearby_columns,
           &total);
  if (total.entries) {
    s.scattered = (double)total.scattered / (double)total.entries;
    s.repeated = (double)total.repeated / (double)total.entries;
  }
  return s;
}
