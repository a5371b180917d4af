/* A large pattern is cut into ranges of rows, which the host threads pack side by side and then join. The cuts
   depend on the pattern alone, so any number of threads gives the same layout. */
#include "host/workers.h"
#include "sparse/sell/pack_rows.h"

#include <stdlib.h>
#include <string.h>

enum { ENTRIES_PER_PART = 1 << 19, MOST_PARTS = 32 };

typedef struct {
  hm_row_range range;
  hm_packed packed;
  hm_sell_totals totals;
  hm_packed before; /* the sizes of all earlier parts */
} part;

typedef struct {
  const hm_pattern *a;
  const hm_sell_choice *choice;
  hm_packed *whole;
  int count;
  part parts[MOST_PARTS];
} division;

/* Parts of about equal entries, and of whole windows. */
static void divide(division *d, const hm_index *begin, const hm_index *end)
{
  const hm_pattern *a = d->a;
  const int64_t entries = hm_entries(a), window = hm_window_rows(d->choice);
  const int64_t wanted = entries / ENTRIES_PER_PART < MOST_PARTS ? entries / ENTRIES_PER_PART + 1 : MOST_PARTS;
  hm_index first = 0;
  for (int64_t i = 1; i <= wanted; i++) {
    const hm_index even = hm_find_column(a->start, 0, a->rows, (hm_index)(entries * i / wanted));
    const hm_index cut = i < wanted ? (hm_index)(even / window * window) : a->rows;
    if (cut == first && i < wanted) continue;
    d->parts[d->count++] =
        (part){.range = {first, cut, begin, end}, .packed.skips_empty_rows = d->whole->skips_empty_rows};
    first = cut;
  }
}

static hm_status pack_part(void *context, int i)
{
  division *d = context;
  part mine = d->parts[i]; /* neighbouring parts share cache lines */
  const hm_status status = hm_pack_rows(d->a, &mine.range, d->choice, &mine.packed, &mine.totals);
  d->parts[i] = mine;
  return status;
}

static hm_status join_part(void *context, int i)
{
  division *d = context;
  hm_packed *from = &d->parts[i].packed;
  const hm_packed *before = &d->parts[i].before;
  const size_t words_before = before->encoder.pool.used;
  for (size_t s = 0; s < from->slice_count; s++) {
    hm_slice *slice = d->whole->slices + before->slice_count + s;
    *slice = from->slices[s];
    slice->first_column += (uint32_t)before->slice_columns;
    slice->index += (uint32_t)words_before;
  }
  for (size_t s = 0; s < from->segment_count; s++) {
    hm_segment *segment = d->whole->segments + before->segment_count + s;
    *segment = from->segments[s];
    segment->value += (uint32_t)before->segment_values;
    segment->index += (uint32_t)words_before;
    segment->first_part += (int32_t)before->segment_count;
  }
  const hm_index_pool *pool = &from->encoder.pool;
  if (pool->used) memcpy(d->whole->encoder.pool.word + words_before, pool->word, pool->used * sizeof *pool->word);
  hm_packed_free(from);
  return HM_OK;
}

static hm_status join(division *d)
{
  hm_packed *whole = d->whole;
  for (part *p = d->parts; p < d->parts + d->count; p++) {
    p->before = *whole;
    whole->slice_count += p->packed.slice_count;
    whole->segment_count += p->packed.segment_count;
    whole->slice_columns += p->packed.slice_columns;
    whole->segment_values += p->packed.segment_values;
    whole->encoder.pool.used += p->packed.encoder.pool.used;
  }
  if (whole->slice_columns > UINT32_MAX || whole->segment_values > UINT32_MAX || whole->encoder.pool.used > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The SELL layout needs offsets past 2^32 on one rank; use more ranks");
  HM_TRY(HM_HOST_NEW(whole->slice_count, &whole->slices));
  HM_TRY(HM_HOST_NEW(whole->segment_count, &whole->segments));
  HM_TRY(HM_HOST_NEW(whole->encoder.pool.used, &whole->encoder.pool.word));
  return hm_share_pieces(d->count, join_part, d);
}

static void add_totals(const division *d, hm_sell_totals *totals)
{
  const hm_packed *whole = d->whole;
  for (const part *p = d->parts; p < d->parts + d->count; p++) {
    for (int e = HM_DIAGONALS; e <= HM_FULL; e++) totals->slices_by_encoding[e] += p->totals.slices_by_encoding[e];
    totals->shared_slices += p->totals.shared_slices;
    totals->sorted_slices += p->totals.sorted_slices;
    totals->long_rows += p->totals.long_rows;
    totals->squared_slice_columns += p->totals.squared_slice_columns;
    if (p->totals.widest_slice > totals->widest_slice) totals->widest_slice = p->totals.widest_slice;
  }
  totals->slices += (int64_t)whole->slice_count;
  totals->segments += (int64_t)whole->segment_count;
  totals->slice_columns += (int64_t)whole->slice_columns;
  totals->stored_values += (int64_t)(whole->slice_columns * (uint64_t)d->choice->height + whole->segment_values);
  totals->index_words += (int64_t)whole->encoder.pool.used;
}

hm_status hm_pack(const hm_pattern *a, const hm_index *begin, const hm_index *end, const hm_sell_choice *choice,
                  bool only_adds, hm_packed *packed, hm_sell_totals *totals)
{
  division d = {.a = a, .choice = choice, .whole = packed};
  int64_t empty = 0;
  for (hm_index i = 0; i < a->rows; i++) empty += begin[i] == end[i];
  /* Skipping costs a row map, and unless the multiply only adds, a pass that clears y. */
  *packed = (hm_packed){.skips_empty_rows = only_adds ? 4 * empty > a->rows : 4 * empty > 3 * (int64_t)a->rows};
  divide(&d, begin, end);
  hm_status status = hm_share_pieces(d.count, pack_part, &d);
  if (status == HM_OK) status = join(&d);
  if (status == HM_OK) add_totals(&d, totals);
  for (int i = 0; i < d.count; i++) hm_packed_free(&d.parts[i].packed);
  return status;
}

void hm_packed_free(hm_packed *packed)
{
  free(packed->slices);
  free(packed->segments);
  hm_encoder_free(&packed->encoder);
  memset(packed, 0, sizeof *packed);
}
