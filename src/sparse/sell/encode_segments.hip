/* A long row is cut into segments of about equal length, and a wavefront encodes each. */
#include "sparse/sell/encode.hpp"

#include "primitives/reduce.hpp"

namespace hm
{
namespace
{
/* A segment's values start on a sector of memory. */
constexpr int value_alignment = 32 / sizeof(hm_scalar);

HM_DEVICE int64_t quotient_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
HM_DEVICE uint32_t base_words(int32_t length)
{
  return HM_INDEX_WORDS((uint32_t)quotient_up(length, HM_SEGMENT_GROUP));
}

HM_DEVICE int64_t part_length(int64_t length, int64_t parts)
{
  return quotient_up(quotient_up(length, parts), HM_SEGMENT_GROUP) * HM_SEGMENT_GROUP;
}

/* AIJ's own multiply accepts a user's unsorted arrays, so nothing is inferred from a run's ends. */
HM_DEVICE hm_encoding encoding_of(const int32_t *column, int32_t length)
{
  bool gaps = false, too_far = false;
  for (int32_t k = lane(); k < length; k += wave_size()) {
    gaps |= column[k] - k != column[0];
    too_far |= (uint32_t)(column[k] - column[k - k % HM_SEGMENT_GROUP]) > UINT16_MAX;
  }
  if (!ballot(gaps)) return HM_DIAGONALS;
  return ballot(too_far) ? HM_FULL : HM_OFFSETS;
}

HM_DEVICE uint32_t words_of(const hm_segment &s)
{
  if (s.encoding == HM_DIAGONALS) return HM_INDEX_ALIGNMENT;
  return HM_INDEX_WORDS(s.encoding == HM_OFFSETS ? base_words(s.length) + (s.length + 1) / 2 : s.length);
}
} // namespace

hm_status count_segments(const RowRanges &a, const Division &d, int32_t segment_length, hm_arena *arena, hm_sell *sell,
                         int32_t **first_part)
{
  if (!d.long_row_count) return HM_OK;

  HM_TRY(HM_TEMPORARY(arena, d.long_row_count + 1, first_part));
  int32_t *parts = *first_part;
  HM_TRY(for_each(
      "parts of long rows", d.long_row_count, HM_LAMBDA(int32_t number) {
        const int32_t length = larger(a.length(d.long_rows[number]), 1);
        parts[number] = (int32_t)quotient_up(length, part_length(length, quotient_up(length, segment_length)));
      }));
  return hm_counts_to_offsets(d.long_row_count, parts, &sell->segment_count);
}

hm_status plan_segments(const RowRanges &a, const Division &d, const int32_t *first_part, hm_sell *sell, int32_t *units,
                        size_t *values)
{
  HM_ARENA(arena);
  hm_segment *segments = sell->segments;
  int32_t *first_sector, sectors;
  *values = 0;
  if (!sell->segment_count) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, sell->segment_count + 1, &first_sector));
  HM_TRY(for_each_by_wave(
      "plan of segments", sell->segment_count, HM_LAMBDA(int32_t number) {
        const int32_t which = range_holding(first_part, d.long_row_count, number);
        hm_segment s = {};
        s.row = d.long_rows[which];
        s.first_part = first_part[which];
        s.parts = first_part[which + 1] - s.first_part;

        const int64_t each = part_length(a.length(s.row), s.parts), done = (number - s.first_part) * each;
        s.length = (int32_t)smaller(each, a.length(s.row) - done);
        s.source = (int32_t)(a.begin[s.row] + done);
        s.encoding = encoding_of(a.column + s.source, s.length);
        if (lane()) return;

        segments[number] = s;
        units[number] = (int32_t)(words_of(s) / HM_INDEX_ALIGNMENT);
        first_sector[number] = (int32_t)quotient_up(s.length, value_alignment);
      }));

  HM_TRY(hm_counts_to_offsets(sell->segment_count, first_sector, &sectors));
  *values = (size_t)sectors * value_alignment;
  if (*values > UINT32_MAX)
    return hm_fail(HM_ERROR_TOO_LARGE, "The SELL layout needs offsets past 2^32 on one rank; use more ranks");
  return for_each(
      "values of segments", sell->segment_count,
      HM_LAMBDA(int32_t number) { segments[number].value = (uint32_t)first_sector[number] * value_alignment; });
}

hm_status write_segments(const RowRanges &a, const hm_sell &sell, IndexBlocks blocks)
{
  return for_each_by_wave(
      "indices of segments", sell.segment_count, HM_LAMBDA(int32_t number) {
        const hm_segment s = sell.segments[number];
        const int32_t *column = a.column + s.source,
                      stored = s.encoding == HM_DIAGONALS ? smaller(s.length, 1) : s.length;
        uint32_t *word = blocks[number];

        for (int32_t k = lane(); k < stored; k += wave_size()) {
          if (s.encoding != HM_OFFSETS) {
            word[k] = (uint32_t)column[k];
            continue;
          }
          const int32_t base = column[k - k % HM_SEGMENT_GROUP];
          if (k % HM_SEGMENT_GROUP == 0) word[k / HM_SEGMENT_GROUP] = (uint32_t)base;
          reinterpret_cast<uint16_t *>(word + base_words(s.length))[k] = (uint16_t)(column[k] - base);
        }
      });
}
} // namespace hm
