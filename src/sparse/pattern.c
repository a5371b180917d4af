#include "sparse/pattern.h"

#include "host/workers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

hm_status hm_check_size(int64_t rows, int64_t columns, int64_t entries)
{
  if (rows < INT32_MAX && columns < INT32_MAX && entries < INT32_MAX) return HM_OK;
  return hm_fail(HM_ERROR_TOO_LARGE,
                 "A block of %" PRId64 " x %" PRId64 " with %" PRId64
                 " stored entries is past the 2^31 that one rank's "
                 "32-bit device indices can address; use more ranks",
                 rows, columns, entries);
}

hm_status hm_derived_create(hm_index rows, hm_index columns, int64_t entries, hm_derived_pattern *derived)
{
  memset(derived, 0, sizeof *derived);
  HM_TRY(hm_check_size(rows, columns, entries));
  hm_status status = HM_HOST_NEW(rows + 1, &derived->start);
  if (status == HM_OK) status = HM_HOST_NEW(entries, &derived->column);
  if (status == HM_OK) status = HM_HOST_NEW(entries, &derived->source);
  derived->pattern = (hm_pattern){rows, columns, derived->start, derived->column};
  if (status != HM_OK) hm_derived_free(derived);
  return status;
}

void hm_derived_free(hm_derived_pattern *derived)
{
  free(derived->start);
  free(derived->column);
  free(derived->source);
  memset(derived, 0, sizeof *derived);
}

/* The two halves of a bucket sort. The length of row i is counted into start[i + 1]; open_rows() turns that into the
   row's first place, and each append() moves it on, so that it ends as the start of the next row. */
static void open_rows(hm_derived_pattern *d)
{
  hm_index place = 0;
  for (hm_index i = 0; i < d->pattern.rows; i++) {
    const hm_index length = d->start[i + 1];
    d->start[i + 1] = place;
    place += length;
  }
}

static inline void append(hm_derived_pattern *d, hm_index row, hm_index column, hm_index source)
{
  const hm_index place = d->start[row + 1]++;
  d->column[place] = column;
  d->source[place] = (int32_t)source;
}

/* Each band of columns is sorted into its own rows of the transpose, by one thread that reads the whole pattern. */
typedef struct {
  const hm_pattern *a;
  const hm_index *order;
  const int32_t *source;
  hm_derived_pattern *t;
  int bands;
} transposition;

enum { ENTRIES_PER_BAND = 1 << 17 };

static hm_index band_start(const transposition *job, int band)
{
  return (hm_index)((int64_t)job->a->columns * band / job->bands);
}

static hm_status count_band(void *context, int band)
{
  const transposition *job = context;
  const hm_index *column = job->a->column, entries = hm_entries(job->a);
  const hm_index low = band_start(job, band), high = band_start(job, band + 1);
  hm_index *length = job->t->start + 1;
  for (hm_index p = 0; p < entries; p++)
    if (column[p] >= low && column[p] < high) length[column[p]]++;
  return HM_OK;
}

static hm_status fill_band(void *context, int band)
{
  const transposition job = *(transposition *)context;
  const hm_pattern a = *job.a;
  const hm_index low = band_start(&job, band), high = band_start(&job, band + 1);
  for (hm_index i = 0; i < a.rows; i++) {
    const hm_index row = job.order ? job.order[i] : i, end = a.start[row + 1];
    for (hm_index p = a.start[row]; p < end; p++)
      if (a.column[p] >= low && a.column[p] < high) append(job.t, a.column[p], i, job.source ? job.source[p] : p);
  }
  return HM_OK;
}

/* The transpose with its columns renumbered: doing this twice permutes both sides and leaves the rows sorted. */
static hm_status transpose_in_order(const hm_pattern *a, const hm_index *order, const int32_t *source,
                                    hm_derived_pattern *t)
{
  HM_TRY(hm_derived_create(a->columns, a->rows, hm_entries(a), t));
  const int worthwhile = (int)(hm_entries(a) / ENTRIES_PER_BAND) + 1;
  transposition job = {a, order, source, t, worthwhile < hm_workers() ? worthwhile : hm_workers()};
  HM_TRY(hm_share_pieces(job.bands, count_band, &job));
  open_rows(t);
  return hm_share_pieces(job.bands, fill_band, &job);
}

hm_status hm_transpose(const hm_pattern *a, hm_derived_pattern *transposed)
{
  return transpose_in_order(a, NULL, NULL, transposed);
}

hm_status hm_permute(const hm_pattern *a, const hm_index *row_order, const hm_index *column_order,
                     hm_derived_pattern *permuted)
{
  hm_derived_pattern half;
  HM_TRY(transpose_in_order(a, row_order, NULL, &half));
  const hm_status status = transpose_in_order(&half.pattern, column_order, half.source, permuted);
  hm_derived_free(&half);
  return status;
}

hm_status hm_mirror_upper(const hm_pattern *a, hm_derived_pattern *symmetric)
{
  int64_t entries = 0;
  for (hm_index i = 0; i < a->rows; i++)
    for (hm_index p = a->start[i]; p < a->start[i + 1]; p++) entries += (a->column[p] >= i) + (a->column[p] > i);
  HM_TRY(hm_derived_create(a->rows, a->rows, entries, symmetric));
  for (hm_index i = 0; i < a->rows; i++) {
    for (hm_index p = a->start[i]; p < a->start[i + 1]; p++) {
      symmetric->start[i + 1] += a->column[p] >= i;
      symmetric->start[a->column[p] + 1] += a->column[p] > i;
    }
  }
  open_rows(symmetric);
  for (hm_index i = 0; i < a->rows; i++) {
    for (hm_index p = a->start[i]; p < a->start[i + 1]; p++) {
      if (a->column[p] >= i) append(symmetric, i, a->column[p], p);
      if (a->column[p] > i) append(symmetric, a->column[p], i, p);
    }
  }
  return HM_OK;
}
