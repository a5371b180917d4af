/* The rows that are not long are taken a window at a time. Each window is laid out as it is, or sorted by length if
   that saves bytes; a sorted window may then give its longest rows up to be long ones. */
#include "sparse/sell/divide.hpp"

#include "primitives/reduce.hpp"

namespace hm
{
namespace
{
constexpr int64_t value_bytes = sizeof(hm_scalar);
constexpr int64_t entry_bytes = value_bytes + 3; /* with an index between the narrow and the full */
/* What a sorted row costs: its place in the map, and about as much again for scattering y and the gathers. */
constexpr int64_t sorted_row_bytes = 5;
/* What a short row costs as a segment: the descriptor, and a wavefront that is mostly idle. */
constexpr int64_t segment_bytes = 96;

struct Window {
  int64_t slots; /* that its rows take as they are, with padding */
  int32_t first, count, split_off;
  bool sorted, has_diagonals;
};

/* No window reaches over the end of a band of rows, so that a slice's row map can span it. */
struct Windows {
  RowRanges a;
  hm_sell_choice choice;
  int32_t size, per_band, count;
  Window *window;
  int32_t *rows, *sorted_rows, row_count; /* those that are not long */
};

/* Marks as sorted the windows whose padding is more than sorting costs, and counts them. */
hm_status measure_windows(Windows w, Tally<1> *worth_sorting)
{
  return tally(
      "windows of rows", w.count, worth_sorting, HM_LAMBDA(int32_t number, Tally<1> & t) {
        const int64_t band_rows = (int64_t)w.per_band * w.size, band = number / w.per_band * band_rows;
        const int32_t band_first = lower_bound(w.rows, 0, w.row_count, (int32_t)band);
        const int32_t band_end =
            lower_bound(w.rows, 0, w.row_count, (int32_t)smaller<int64_t>(band + band_rows, w.a.rows));
        Window window = {};
        window.first = band_first + smaller(number % w.per_band * w.size, band_end - band_first);
        window.count = smaller(w.size, band_end - window.first);

        int64_t entries = 0;
        for (int32_t slice = 0; slice < window.count; slice += w.choice.height) {
          int32_t width = 0;
          for (int32_t r = slice; r < smaller(slice + w.choice.height, window.count); r++) {
            const int32_t length = w.a.length(w.rows[window.first + r]);
            entries += length;
            width = larger(width, length);
          }
          window.slots += (int64_t)width * w.choice.height;
        }

        window.sorted =
            w.choice.sort_window > 1 && (window.slots - entries) * entry_bytes > window.count * sorted_row_bytes;
        w.window[number] = window;
        t.sum[0] += window.sorted;
      });
}

/* Longest first inside each window. The sort is stable, so the rows of one node stay together. */
hm_status sort_windows(Windows w)
{
  HM_ARENA(arena);
  const int length_bits = bits_below((int64_t)w.choice.long_row + 1);
  uint64_t *keys, *sorted_keys;
  HM_TRY(HM_TEMPORARY(&arena, w.row_count, &keys));
  HM_TRY(HM_TEMPORARY(&arena, w.row_count, &sorted_keys));

  HM_TRY(for_each_by_wave(
      "keys of rows", w.count, HM_LAMBDA(int32_t number) {
        const Window window = w.window[number];
        for (int64_t p = (int64_t)window.first + lane(); p < window.first + window.count; p += wave_size())
          keys[p] = (uint64_t)number << length_bits | (uint64_t)(w.choice.long_row - w.a.length(w.rows[p]));
        if (!window.sorted) return;

        const SliceRows first(w.a, w.rows + window.first, smaller(window.count, w.choice.height), w.choice.height);
        const bool has_diagonals = first.count_diagonals() >= 0;
        if (lane() == 0) w.window[number].has_diagonals = has_diagonals;
      }));
  HM_TRY(hm_sort_wide(w.row_count, keys, bits_below(w.count) + length_bits, sorted_keys, w.sorted_rows));
  return for_each(
      "sorted rows", w.row_count, HM_LAMBDA(int32_t p) { w.sorted_rows[p] = w.rows[w.sorted_rows[p]]; });
}

/* The bytes of a sorted window, when the best number of its longest rows are split off. */
HM_DEVICE int64_t sorted_bytes(const Windows &w, Window *window)
{
  const int32_t *rows = w.sorted_rows + window->first, height = w.choice.height;
  const int candidates = w.choice.long_row == HM_MAX_WIDTH ? 1 : smaller(height, window->count + 1);
  int64_t least = INT64_MAX, segments = 0;

  for (int skipped = 0; skipped < candidates; skipped++) {
    if (skipped) segments += segment_bytes + w.a.length(rows[skipped - 1]) * entry_bytes;
    int64_t bytes = segments;
    for (int r = skipped; r < window->count; r += height) bytes += w.a.length(rows[r]) * entry_bytes * height;
    if (bytes >= least) continue;

    least = bytes;
    window->split_off = skipped;
  }
  return least + window->count * sorted_row_bytes;
}

hm_status count_slices(Windows w, uint8_t *is_long, int32_t *slice_start)
{
  return for_each(
      "slices of windows", w.count, HM_LAMBDA(int32_t number) {
        Window window = w.window[number];
        const int64_t plain_bytes = window.slots * (window.has_diagonals ? value_bytes : entry_bytes);
        window.sorted = window.sorted && sorted_bytes(w, &window) < plain_bytes;
        if (!window.sorted) window.split_off = 0;

        for (int r = 0; r < window.split_off; r++) is_long[w.sorted_rows[window.first + r]] = 1;
        slice_start[number] = (window.count - window.split_off + w.choice.height - 1) / w.choice.height;
        w.window[number] = window;
      });
}

hm_status list_slices(Windows w, const int32_t *slice_start, int32_t count, SliceMembers *slices)
{
  return for_each(
      "rows of slices", count, HM_LAMBDA(int32_t slice) {
        const int32_t number = range_holding(slice_start, w.count, slice);
        const Window window = w.window[number];
        const int32_t before = window.split_off + (slice - slice_start[number]) * w.choice.height;
        slices[slice] = {(window.sorted ? w.sorted_rows : w.rows) + window.first + before,
                         smaller(window.count - before, w.choice.height), window.sorted};
      });
}

hm_status set_long_rows_aside(Windows *w, bool skips_empty_rows, uint8_t *is_long)
{
  const RowRanges a = w->a;
  const int32_t long_row = w->choice.long_row;
  return select_if(
      "short rows", a.rows, w->rows, &w->row_count, HM_LAMBDA(int32_t i) {
        is_long[i] = a.length(i) > long_row;
        return !is_long[i] && (a.length(i) || !skips_empty_rows);
      });
}
} // namespace

hm_status divide_rows(const RowRanges &a, const hm_sell_choice &choice, bool skips_empty_rows, hm_arena *arena,
                      Division *d)
{
  Windows w = {};
  w.a = a;
  w.choice = choice;
  w.size = (int32_t)pieces(choice.sort_window, choice.height) * choice.height;
  w.per_band = HM_NO_OFFSET / w.size;
  w.count = (int32_t)pieces(a.rows, w.size);

  uint8_t *is_long;
  int32_t *slice_start;
  HM_TRY(HM_TEMPORARY(arena, a.rows, &is_long));
  HM_TRY(HM_TEMPORARY(arena, a.rows, &w.rows));
  HM_TRY(HM_TEMPORARY(arena, w.count, &w.window));
  HM_TRY(HM_TEMPORARY(arena, w.count + 1, &slice_start));
  HM_TRY(set_long_rows_aside(&w, skips_empty_rows, is_long));

  Tally<1> worth_sorting;
  HM_TRY(measure_windows(w, &worth_sorting));
  if (worth_sorting.sum[0]) {
    HM_TRY(HM_TEMPORARY(arena, w.row_count, &w.sorted_rows));
    HM_TRY(sort_windows(w));
  }

  HM_TRY(count_slices(w, is_long, slice_start));
  HM_TRY(hm_counts_to_offsets(w.count, slice_start, &d->slice_count));
  HM_TRY(HM_TEMPORARY(arena, d->slice_count, &d->slices));
  HM_TRY(list_slices(w, slice_start, d->slice_count, d->slices));

  d->long_row_count = 0;
  if (w.row_count == a.rows && !worth_sorting.sum[0]) return HM_OK;
  HM_TRY(HM_TEMPORARY(arena, a.rows, &d->long_rows));
  return hm_select(a.rows, is_long, d->long_rows, &d->long_row_count);
}
} // namespace hm
