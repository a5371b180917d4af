/* A wavefront per slice. sell.h describes the encodings. */
#include "sparse/sell/encode.hpp"

#include "primitives/reduce.hpp"

namespace hm
{
namespace
{
constexpr int per_lane = SliceRows::most_per_lane;

HM_DEVICE bool offsets_fit(const SliceRows &s)
{
  bool too_far = false;
  for (int32_t k = 0; k < s.width; k++) {
    const int32_t least = s.least_column(k);
    HM_UNROLL for (int r = 0; r < per_lane; r++) too_far |=
        s.stores(r) && k < s.length[r] && s.column[r][k] - least >= HM_NO_OFFSET;
  }
  return !ballot(too_far);
}

HM_DEVICE uint32_t map_words(int height) { return HM_INDEX_WORDS((height + 1) / 2); }

HM_DEVICE void plan_slice(const SliceRows &s, int count, hm_slice *slice, int32_t *columns, int32_t *units)
{
  const int32_t diagonals = s.count_diagonals();
  const uint32_t width = diagonals >= 0 ? diagonals : s.width;
  const bool shared = s.shared && diagonals < 0;
  hm_encoding encoding = HM_FULL;
  uint32_t words = HM_INDEX_WORDS(width * s.patterns);

  if (diagonals >= 0) {
    encoding = HM_DIAGONALS;
    words = HM_INDEX_WORDS(width * diagonal_words(s.height));
  } else if (s.patterns > 2 && offsets_fit(s)) {
    encoding = HM_OFFSETS;
    words = HM_INDEX_WORDS(width) + HM_INDEX_WORDS((width * s.patterns + 1) / 2);
  }
  if (lane()) return;

  words += (s.mapped ? map_words(s.height) : 0) + (shared ? HM_INDEX_ALIGNMENT : 0);
  *units = (int32_t)(words / HM_INDEX_ALIGNMENT);
  *columns = (int32_t)width;
  slice->row = s.base;
  slice->shape = (uint32_t)encoding | (s.mapped ? HM_SHAPE_MAPPED : 0) | (shared ? HM_SHAPE_SHARED : 0) |
                 (uint32_t)(count - 1) << HM_SHAPE_ROWS_SHIFT | width << HM_SHAPE_WIDTH_SHIFT;
}

HM_DEVICE void write_diagonals(const SliceRows &s, uint32_t *word)
{
  const size_t each = diagonal_words(s.height);
  s.merge_diagonals([=](int32_t k, int32_t distance, uint64_t mask) {
    if (lane()) return;
    word[k * each] = (uint32_t)distance;
    word[k * each + each / 2] = (uint32_t)mask;
    if (each == 4) word[k * each + 3] = (uint32_t)(mask >> 32);
  });
}

HM_DEVICE void write_offsets(const SliceRows &s, uint32_t *word)
{
  uint16_t *offsets = reinterpret_cast<uint16_t *>(word + (size_t)HM_INDEX_WORDS(s.width));
  for (int32_t k = 0; k < s.width; k++, offsets += s.patterns) {
    const int32_t least = s.least_column(k);
    if (lane() == 0) word[k] = (uint32_t)least - (uint32_t)s.base;
    HM_UNROLL for (int r = 0; r < per_lane; r++) if (s.stores(r)) offsets[s.pattern(r)] =
        (uint16_t)(k < s.length[r] ? s.column[r][k] - least : HM_NO_OFFSET);
  }
}

HM_DEVICE void write_full(const SliceRows &s, uint32_t *word)
{
  for (int32_t k = 0; k < s.width; k++, word += s.patterns) {
    HM_UNROLL for (int r = 0; r < per_lane; r++) if (s.stores(r)) word[s.pattern(r)] =
        (uint32_t)(k < s.length[r] ? s.column[r][k] : -1);
  }
}

HM_DEVICE void write_slice(const SliceRows &s, int count, uint32_t shape, uint32_t *word)
{
  if (shape & HM_SHAPE_MAPPED) {
    HM_UNROLL for (int r = 0; r < per_lane; r++) if (s.place(r) < count) reinterpret_cast<uint16_t *>(
        word)[s.place(r)] = (uint16_t)(s.row[r] - s.base);
    word += map_words(s.height);
  }
  if (shape & HM_SHAPE_SHARED) {
    if (lane() < 2) word[lane()] = (uint32_t)(s.leaders >> 32 * lane());
    word += HM_INDEX_ALIGNMENT;
  }

  switch (shape & HM_SHAPE_ENCODING) {
  case HM_DIAGONALS: return write_diagonals(s, word);
  case HM_OFFSETS: return write_offsets(s, word);
  default: return write_full(s, word);
  }
}

enum { SHARED = HM_FULL + 1, SORTED, SQUARES, SUMS }; /* after a sum for each encoding */

/* Also puts each slice's first column into its descriptor. */
hm_status add_to_totals(Division d, hm_sell sell, const int32_t *first_column, hm_sell_totals *totals)
{
  Tally<SUMS> found;
  HM_TRY(tally(
      "totals of slices", d.slice_count, &found, HM_LAMBDA(int32_t number, Tally<SUMS> & t) {
        const uint32_t shape = sell.slices[number].shape, width = shape >> HM_SHAPE_WIDTH_SHIFT;
        sell.slices[number].first_column = (uint32_t)first_column[number];
        HM_UNROLL for (uint32_t e = HM_DIAGONALS; e <= HM_FULL; e++) t.sum[e] += (shape & HM_SHAPE_ENCODING) == e;
        t.sum[SHARED] += (shape & HM_SHAPE_SHARED) != 0;
        t.sum[SORTED] += d.slices[number].sorted;
        t.sum[SQUARES] += (uint64_t)width * width;
        t.most = larger(t.most, (int)width);
      }));

  for (int e = HM_DIAGONALS; e <= HM_FULL; e++) totals->slices_by_encoding[e] += (int64_t)found.sum[e];
  totals->shared_slices += (int64_t)found.sum[SHARED];
  totals->sorted_slices += (int64_t)found.sum[SORTED];
  totals->squared_slice_columns += (double)found.sum[SQUARES];
  totals->slices += sell.slice_count;
  totals->slice_columns += sell.slice_columns;
  if (found.most > totals->widest_slice) totals->widest_slice = found.most;
  return HM_OK;
}
} // namespace

hm_status plan_slices(const RowRanges &a, const Division &d, hm_sell *sell, int32_t *units, hm_sell_totals *totals)
{
  HM_ARENA(arena);
  const int height = sell->height;
  hm_slice *slices = sell->slices;
  int32_t *first_column, columns;
  HM_TRY(HM_TEMPORARY(&arena, d.slice_count + 1, &first_column));

  HM_TRY(for_each_by_wave(
      "plan of slices", d.slice_count, HM_LAMBDA(int32_t number) {
        const SliceMembers members = d.slices[number];
        plan_slice(SliceRows(a, members.rows, members.count, height), members.count, slices + number,
                   first_column + number, units + number);
      }));
  HM_TRY(hm_counts_to_offsets(d.slice_count, first_column, &columns));
  sell->slice_columns = (uint32_t)columns;
  return add_to_totals(d, *sell, first_column, totals);
}

hm_status write_slices(const RowRanges &a, const Division &d, const hm_sell &sell, IndexBlocks blocks)
{
  return for_each_by_wave(
      "indices of slices", d.slice_count, HM_LAMBDA(int32_t number) {
        const SliceMembers members = d.slices[number];
        write_slice(SliceRows(a, members.rows, members.count, sell.height), members.count, sell.slices[number].shape,
                    blocks[number]);
      });
}
} // namespace hm
