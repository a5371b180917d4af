/* Rows are taken a window at a time. Each window is laid out as it is, or sorted by length if that saves bytes. */
#include "sparse/sell/pack_rows.h"

#include <stdlib.h>

enum {
  VALUE_BYTES = sizeof(hm_scalar),
  ENTRY_BYTES = VALUE_BYTES + 3, /* with an index between the narrow and the full */
  /* What a sorted row costs: its place in the map, and about as much again for scattering y and the gathers. */
  SORTED_ROW_BYTES = 5,
  /* What a short row costs as a segment: the descriptor, and a wavefront that is mostly idle. */
  SEGMENT_BYTES = 96,
  SEGMENT_ALIGNMENT = 32 / VALUE_BYTES,
  RADIX_BITS = 8,
};

typedef struct {
  const hm_pattern *a;
  const hm_sell_choice *choice;
  hm_packed *out;
  hm_sell_totals *totals;
  hm_row *window, *sorted, *spare;
} packer;

static hm_status add_long_row(packer *p, const hm_row *row)
{
  hm_packed *out = p->out;
  const int64_t parts = ((int64_t)row->length + p->choice->segment_length - 1) / p->choice->segment_length;
  const int64_t each = ((row->length + parts - 1) / parts + HM_SEGMENT_GROUP - 1) / HM_SEGMENT_GROUP * HM_SEGMENT_GROUP;
  const int32_t first_part = (int32_t)out->segment_count, used_parts = (int32_t)((row->length + each - 1) / each);
  HM_TRY(hm_grow(&out->segments, &out->segment_capacity, out->segment_count + (size_t)parts, sizeof *out->segments));
  for (int64_t done = 0; done < row->length; done += each) {
    hm_segment *segment = out->segments + out->segment_count++;
    *segment = (hm_segment){.value = (uint32_t)out->segment_values,
                            .length = (int32_t)(row->length - done < each ? row->length - done : each),
                            .row = row->row,
                            .first_part = first_part,
                            .parts = used_parts,
                            .source = (int32_t)(row->column + done - p->a->column)};
    HM_TRY(hm_encode_segment(&out->encoder, row->column + done, segment));
    out->segment_values += ((uint64_t)segment->length + SEGMENT_ALIGNMENT - 1) / SEGMENT_ALIGNMENT * SEGMENT_ALIGNMENT;
  }
  p->totals->long_rows++;
  return HM_OK;
}

static hm_status add_slices(packer *p, const hm_row *rows, int count, bool sorted)
{
  hm_packed *out = p->out;
  hm_sell_totals *totals = p->totals;
  const int height = p->choice->height;
  HM_TRY(hm_grow(&out->slices, &out->slice_capacity, out->slice_count + (size_t)(count / height) + 1,
                 sizeof *out->slices));
  for (int first = 0; first < count; first += height) {
    hm_slice *slice = out->slices + out->slice_count++;
    HM_TRY(hm_encode_slice(&out->encoder, rows + first, count - first < height ? count - first : height, slice));
    const int64_t width = slice->shape >> HM_SHAPE_WIDTH_SHIFT;
    slice->first_column = (uint32_t)out->slice_columns;
    out->slice_columns += (uint64_t)width;
    totals->slices_by_encoding[slice->shape & HM_SHAPE_ENCODING]++;
    totals->shared_slices += (slice->shape & HM_SHAPE_SHARED) != 0;
    totals->sorted_slices += sorted;
    totals->squared_slice_columns += (double)(width * width);
    if (width > totals->widest_slice) totals->widest_slice = width;
  }
  return HM_OK;
}

/* Longest first. The sort is stable, so the rows of one node stay together. */
static const hm_row *sort_window(packer *p, int count, int32_t longest)
{
  const hm_row *from = p->window;
  for (int shift = 0; longest >> shift; shift += RADIX_BITS) {
    hm_row *to = from == p->sorted ? p->spare : p->sorted;
    int place[(1 << RADIX_BITS) + 1] = {0};
    for (int r = 0; r < count; r++) place[((longest - from[r].length) >> shift & ((1 << RADIX_BITS) - 1)) + 1]++;
    for (int digit = 1; digit < 1 << RADIX_BITS; digit++) place[digit] += place[digit - 1];
    for (int r = 0; r < count; r++)
      to[place[(longest - from[r].length) >> shift & ((1 << RADIX_BITS) - 1)]++] = from[r];
    from = to;
  }
  return from;
}

/* The bytes of sorted rows, when the best number of the longest are split off. */
static int64_t sorted_bytes(const packer *p, const hm_row *rows, int count, int *split_off)
{
  const int height = p->choice->height;
  const int candidates = p->choice->long_row == HM_MAX_WIDTH ? 1 : height < count ? height : count + 1;
  int64_t least = INT64_MAX, segments = 0;
  for (int skipped = 0; skipped < candidates; skipped++) {
    if (skipped) segments += SEGMENT_BYTES + (int64_t)rows[skipped - 1].length * ENTRY_BYTES;
    int64_t bytes = segments;
    for (int r = skipped; r < count; r += height) bytes += (int64_t)rows[r].length * height * ENTRY_BYTES;
    if (bytes >= least) continue;
    least = bytes;
    *split_off = skipped;
  }
  return least;
}

static hm_status add_window(packer *p, int count)
{
  const int height = p->choice->height;
  int64_t entries = 0, slots = 0;
  int32_t longest = 0;
  for (int first = 0; first < count; first += height) {
    int32_t width = 0;
    for (int r = first; r < first + height && r < count; r++) {
      entries += p->window[r].length;
      width = p->window[r].length > width ? p->window[r].length : width;
    }
    slots += (int64_t)width * height;
    longest = width > longest ? width : longest;
  }
  const int64_t sorting = (int64_t)count * SORTED_ROW_BYTES;
  if (p->choice->sort_window == 1 || slots * ENTRY_BYTES <= entries * ENTRY_BYTES + sorting)
    return add_slices(p, p->window, count, false);

  bool diagonals;
  int split_off = 0;
  HM_TRY(hm_has_diagonals(&p->out->encoder, p->window, count < height ? count : height, &diagonals));
  const hm_row *sorted = sort_window(p, count, longest);
  if (slots * (diagonals ? VALUE_BYTES : ENTRY_BYTES) <= sorted_bytes(p, sorted, count, &split_off) + sorting)
    return add_slices(p, p->window, count, false);
  for (int r = 0; r < split_off; r++) HM_TRY(add_long_row(p, sorted + r));
  return add_slices(p, sorted + split_off, count - split_off, true);
}

static hm_status add_rows(packer *p, const hm_row_range *range, int window_rows)
{
  int count = 0;
  for (hm_index i = range->first_row; i < range->end_row; i++) {
    const hm_row row = {p->a->column ? p->a->column + range->begin[i] : NULL, (int32_t)i,
                        (int32_t)(range->end[i] - range->begin[i])};
    if (row.length > p->choice->long_row) HM_TRY(add_long_row(p, &row));
    if (row.length > p->choice->long_row || (!row.length && p->out->skips_empty_rows)) continue;
    if (count == window_rows || (count && row.row - p->window[0].row >= HM_NO_OFFSET)) {
      HM_TRY(add_window(p, count));
      count = 0;
    }
    p->window[count++] = row;
  }
  return count ? add_window(p, count) : HM_OK;
}

hm_status hm_pack_rows(const hm_pattern *a, const hm_row_range *range, const hm_sell_choice *choice, hm_packed *packed,
                       hm_sell_totals *totals)
{
  const int window_rows = hm_window_rows(choice);
  packer p = {a, choice, packed, totals, NULL, NULL, NULL};
  packed->encoder.height = choice->height;
  HM_TRY(hm_pool_create((size_t)((range->end_row - range->first_row) / choice->height), &packed->encoder.pool));
  HM_TRY(HM_HOST_NEW(3 * window_rows, &p.window));
  p.sorted = p.window + window_rows;
  p.spare = p.sorted + window_rows;
  const hm_status status = add_rows(&p, range, window_rows);
  free(p.window);
  return status;
}
