#include "sparse/sell/panel.h"

#include "primitives/reduce.hpp"
#include "sparse/sell/encode.hpp"

namespace hm
{
namespace
{
/* Each row is cut where its columns pass a panel's limit. In an unsorted row any cuts will do that keep their order. */
hm_status cut_rows(hm_csr a, int panels, int number, hm_arena *arena, RowRanges *ranges)
{
  int32_t *begin, *end;
  *ranges = {a.rows, a.start, a.start + 1, a.column};
  if (panels == 1) return HM_OK;

  HM_TRY(HM_TEMPORARY(arena, a.rows, &begin));
  HM_TRY(HM_TEMPORARY(arena, a.rows, &end));
  *ranges = {a.rows, begin, end, a.column};
  return for_each(
      "ends of a panel", a.rows, HM_LAMBDA(int32_t i) {
        int32_t from = a.start[i], to = from;
        for (int64_t panel = 0; panel <= number; panel++) {
          from = to;
          to = lower_bound(a.column, from, a.start[i + 1], (int32_t)(a.columns * (panel + 1) / panels));
        }
        begin[i] = from;
        end[i] = to;
      });
}

/* Skipping costs a row map, and unless the multiply only adds, a pass that clears y. */
hm_status choose_to_skip(RowRanges a, bool only_adds, bool *skips)
{
  Tally<1> empty;
  HM_TRY(tally(
      "empty rows", a.rows, &empty, HM_LAMBDA(int32_t i, Tally<1> & t) { t.sum[0] += !a.length(i); }));
  *skips = 4 * (int64_t)empty.sum[0] > (only_adds ? 1 : 3) * (int64_t)a.rows;
  return HM_OK;
}

constexpr int hash_bits = 31;

HM_DEVICE int64_t words_of(IndexBlocks blocks, int32_t b)
{
  return (int64_t)(blocks.start[b + 1] - blocks.start[b]) * HM_INDEX_ALIGNMENT;
}

hm_status hash_blocks(int32_t count, IndexBlocks blocks, int32_t *hashes)
{
  HM_TRY(hm_set_bytes(hashes, 0, (size_t)count * sizeof *hashes));
  return for_each_by_wave(
      "hashes of indices", count, HM_LAMBDA(int32_t b) {
        uint32_t sum = 0;
        for (int64_t w = lane(); w < words_of(blocks, b); w += wave_size()) {
          const uint64_t mixed = ((uint64_t)w << 32 | blocks[b][w]) * 0x9e3779b97f4a7c15U;
          sum += (uint32_t)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 32);
        }
        if (sum) atomicXor(hashes + b, (int32_t)(sum >> (32 - hash_bits)));
      });
}

/* original[b] is the first block with the same hash if it has the same words, else b. */
hm_status find_originals(int32_t count, IndexBlocks blocks, int32_t *original, int32_t *kept_units)
{
  HM_ARENA(arena);
  int32_t *hashes, *sorted, *order;
  HM_TRY(HM_TEMPORARY(&arena, count, &hashes));
  HM_TRY(HM_TEMPORARY(&arena, count, &sorted));
  HM_TRY(HM_TEMPORARY(&arena, count, &order));
  HM_TRY(hash_blocks(count, blocks, hashes));
  HM_TRY(hm_sort(count, hashes, hash_bits, sorted, order));

  return for_each_by_wave(
      "repeated indices", count, HM_LAMBDA(int32_t b) {
        const int32_t first = order[lower_bound(sorted, 0, count, hashes[b])];
        bool differs = first == b || words_of(blocks, first) != words_of(blocks, b);
        for (int64_t w = lane(); !differs && w < words_of(blocks, b); w += wave_size())
          differs = blocks[first][w] != blocks[b][w];

        const bool kept = ballot(differs) != 0;
        if (lane()) return;
        original[b] = kept ? b : first;
        kept_units[b] = kept ? blocks.start[b + 1] - blocks.start[b] : 0;
      });
}

/* A block that is already there is not stored again, which leaves a structured matrix with a few that stay in cache. */
hm_status store_indices(IndexBlocks blocks, hm_sell *sell, int64_t *words)
{
  HM_ARENA(arena);
  const int32_t count = sell->slice_count + sell->segment_count;
  IndexBlocks kept;
  int32_t *original, units;
  HM_TRY(HM_TEMPORARY(&arena, count, &original));
  HM_TRY(HM_TEMPORARY(&arena, count + 1, &kept.start));
  HM_TRY(find_originals(count, blocks, original, kept.start));
  HM_TRY(hm_counts_to_offsets(count, kept.start, &units));

  *words = (int64_t)units * HM_INDEX_ALIGNMENT;
  if (*words > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The SELL layout needs more than 2^32 index words on one rank; use more ranks");
  HM_TRY(HM_NEW(*words, &sell->index));
  kept.word = sell->index;

  const hm_sell s = *sell;
  return for_each_by_wave(
      "kept indices", count, HM_LAMBDA(int32_t b) {
        for (int64_t w = lane(); w < words_of(kept, b); w += wave_size()) kept[b][w] = blocks[b][w];
        uint32_t *index = b < s.slice_count ? &s.slices[b].index : &s.segments[b - s.slice_count].index;
        if (lane() == 0) *index = (uint32_t)kept.start[original[b]] * HM_INDEX_ALIGNMENT;
      });
}

/* The index blocks of the slices come first, then those of the segments. */
hm_status encode(const RowRanges &a, const Division &d, const hm_sell_choice &choice, hm_panel *panel,
                 hm_sell_totals *totals)
{
  HM_ARENA(arena);
  hm_sell *sell = &panel->sell;
  int32_t *first_part = nullptr, units;
  sell->slice_count = d.slice_count;
  HM_TRY(count_segments(a, d, choice.segment_length, &arena, sell, &first_part));
  HM_TRY(HM_NEW(sell->slice_count, &sell->slices));
  HM_TRY(HM_NEW(sell->segment_count, &sell->segments));

  IndexBlocks blocks;
  const int32_t count = sell->slice_count + sell->segment_count;
  HM_TRY(HM_TEMPORARY(&arena, count + 1, &blocks.start));
  HM_TRY(plan_slices(a, d, sell, blocks.start, totals));
  HM_TRY(plan_segments(a, d, first_part, sell, blocks.start + d.slice_count, &panel->segment_values));
  HM_TRY(hm_counts_to_offsets(count, blocks.start, &units));

  int64_t words = (int64_t)units * HM_INDEX_ALIGNMENT;
  HM_TRY(HM_TEMPORARY(&arena, words, &blocks.word));
  HM_TRY(hm_set_bytes(blocks.word, 0, (size_t)words * sizeof *blocks.word));
  HM_TRY(write_slices(a, d, *sell, blocks));
  HM_TRY(write_segments(a, *sell, {blocks.start + d.slice_count, blocks.word}));
  HM_TRY(store_indices(blocks, sell, &words));

  panel->slice_values = (size_t)sell->slice_columns * (size_t)sell->height;
  totals->long_rows += d.long_row_count;
  totals->segments += sell->segment_count;
  totals->stored_values += (int64_t)(panel->slice_values + panel->segment_values);
  totals->index_words += words;
  return HM_OK;
}

hm_status allocate_partial_sums(const hm_sell_choice &choice, hm_panel *panel)
{
  hm_sell *sell = &panel->sell;
  HM_TRY(HM_NEW(sell->segment_count, &sell->partial));
  HM_TRY(HM_NEW(sell->segment_count, &sell->arrived));
  HM_TRY(hm_set_bytes(sell->partial, 0xff, (size_t)sell->segment_count * sizeof *sell->partial));
  HM_TRY(hm_set_bytes(sell->arrived, 0, (size_t)sell->segment_count * sizeof *sell->arrived));
  if (choice.kernel != HM_KERNEL_EQUAL_CHUNKS) return HM_OK;

  const int64_t chunks = pieces(sell->slice_columns, choice.chunk_columns);
  panel->chunks = {(uint32_t)choice.chunk_columns, (int32_t)chunks, choice.chunks_per_block, nullptr};
  return HM_NEW(2 * chunks * sell->height, &panel->chunks.carry);
}

hm_status cut_tiles(hm_csr a, hm_panel *panel, hm_sell_totals *totals)
{
  hm_tiles *t = &panel->tiles;
  const int32_t count = (int32_t)pieces(a.entries, HM_TILE_ENTRIES);
  const size_t starts = (size_t)a.rows + 1, parts = 2 * (size_t)count;
  *t = {count, a.rows, a.entries, nullptr, nullptr, nullptr, nullptr, nullptr};
  HM_TRY(HM_NEW(starts, &t->start));
  HM_TRY(HM_NEW(a.entries, &t->column));
  HM_TRY(HM_NEW(count + 1, &t->first_row));
  HM_TRY(HM_NEW(parts, &t->parts));
  HM_TRY(HM_NEW(count, &t->arrived));

  HM_TRY(hm_copy(t->start, a.start, starts * sizeof *a.start));
  HM_TRY(hm_copy(t->column, a.column, (size_t)a.entries * sizeof *a.column));
  HM_TRY(hm_set_bytes(t->parts, 0xff, parts * sizeof *t->parts));
  HM_TRY(hm_set_bytes(t->arrived, 0, (size_t)count * sizeof *t->arrived));

  Tally<1> rows;
  int32_t *first_row = t->first_row;
  HM_TRY(tally(
      "rows of tiles", count, &rows, HM_LAMBDA(int32_t k, Tally<1> & seen) {
        const bool last = k + 1 == count;
        first_row[k] = lower_bound(a.start, 0, a.rows, k * HM_TILE_ENTRIES);
        if (last) first_row[count] = a.rows;
        const int32_t end = last ? a.rows : lower_bound(a.start, 0, a.rows, (k + 1) * HM_TILE_ENTRIES);
        seen.most = larger(seen.most, end - first_row[k]);
      }));

  panel->slice_values = (size_t)a.entries;
  totals->tiles = count;
  totals->most_tile_rows = rows.most;
  totals->stored_values = a.entries;
  totals->index_words = (int64_t)a.entries + a.rows + count;
  return HM_OK;
}
} // namespace
} // namespace hm

hm_status hm_panel_pack(const hm_csr *a, const hm_sell_choice *choice, int number, hm_panel *panel,
                        hm_sell_totals *totals)
{
  using namespace hm;
  HM_ARENA(arena);
  RowRanges ranges;
  Division division = {};
  *panel = {};
  panel->sell.height = choice->height;

  if (choice->kernel == HM_KERNEL_TILES) return cut_tiles(*a, panel, totals);

  HM_TRY(cut_rows(*a, choice->panels, number, &arena, &ranges));
  HM_TRY(choose_to_skip(ranges, number > 0, &panel->skips_empty_rows));
  HM_TRY(divide_rows(ranges, *choice, panel->skips_empty_rows, &arena, &division));
  HM_TRY(encode(ranges, division, *choice, panel, totals));
  return allocate_partial_sums(*choice, panel);
}

hm_status hm_panel_destroy(hm_panel *panel)
{
  hm_sell *s = &panel->sell;
  hm_tiles *t = &panel->tiles;
  void *const arrays[] = {&s->slices, &s->segments, &s->index,     &s->partial, &s->arrived, &panel->chunks.carry,
                          &t->start,  &t->column,   &t->first_row, &t->parts,   &t->arrived, nullptr};
  return hm_release_all(arrays);
}
