#include "sparse/sell/statistics.h"

#include "primitives/reduce.hpp"

namespace hm
{
namespace
{
constexpr int samples = 64, sample_rows = 64;
constexpr int sample_entries = 2048; /* a sample ends with the row that passes this, and takes no more of that row */
constexpr int line_bits = 4;         /* columns in a cache line, near enough */
constexpr int seen_bits = 12;
constexpr int first_cache_columns = 8192;

struct Sampled {
  unsigned entries, scattered, distant, repeated;
};

HM_DEVICE bool repeats_previous(const hm_csr &a, int32_t i)
{
  const int32_t length = a.start[i + 1] - a.start[i], *column = a.column + a.start[i];
  if (!i || !length || a.start[i] - a.start[i - 1] != length) return false;

  const int32_t shift = column[0] - column[-length];
  for (int32_t k = 1; k < smaller(length, sample_entries); k++)
    if (column[k] - column[k - length] != shift) return false;
  return shift == 0 || shift == 1;
}

HM_DEVICE unsigned slot_of(int32_t column) { return (uint32_t)(column >> line_bits) * 2654435761U >> (32 - seen_bits); }

/* A block per sample. An entry is scattered if it is far from the diagonal, and no earlier one reads its line. */
__global__ void sample_rows_by_block(hm_csr a, int32_t spacing, int64_t nearby_columns, Sampled *total)
{
  __shared__ int32_t first_reader[1 << seen_bits];
  const int32_t first = (int32_t)blockIdx.x * spacing, begin = a.start[first];
  const int32_t limit = (int32_t)smaller<int64_t>((int64_t)begin + sample_entries, INT32_MAX);
  const int32_t last = lower_bound(a.start, first, first + smaller(sample_rows, a.rows - first), limit) - 1;
  const int32_t end = a.start[last] + smaller(a.start[last + 1] - a.start[last], sample_entries);

  for (int s = thread_in_block(); s < 1 << seen_bits; s += default_block) first_reader[s] = INT32_MAX;
  __syncthreads();
  for (int64_t p = (int64_t)begin + thread_in_block(); p < end; p += default_block)
    atomicMin(first_reader + slot_of(a.column[p]), (int32_t)p);
  __syncthreads();

  unsigned scattered = 0, distant = 0;
  for (int64_t p = (int64_t)begin + thread_in_block(); p < end; p += default_block) {
    const int32_t j = a.column[p], reader = first_reader[slot_of(j)];
    const int64_t row = lower_bound(a.start, first, last + 1, (int32_t)p + 1) - 1, away = j - row * a.columns / a.rows;
    const bool seen = reader < p && a.column[reader] >> line_bits == j >> line_bits;
    scattered += !seen && larger(away, -away) > nearby_columns;
    distant += !seen && larger(away, -away) > first_cache_columns;
  }
  if (scattered) atomicAdd(&total->scattered, scattered);
  if (distant) atomicAdd(&total->distant, distant);

  const int32_t row = first + smaller(thread_in_block(), last - first);
  if (thread_in_block() <= last - first && repeats_previous(a, row))
    atomicAdd(&total->repeated, (unsigned)smaller(a.start[row + 1] - a.start[row], sample_entries));
  if (thread_in_block() == 0) atomicAdd(&total->entries, (unsigned)(end - begin));
}

hm_status measure_lengths(hm_csr a, hm_row_statistics *s)
{
  Tally<2> lengths;
  HM_TRY(tally(
      "row lengths", a.rows, &lengths, HM_LAMBDA(int32_t i, Tally<2> & t) {
        const int32_t length = a.start[i + 1] - a.start[i];
        t.sum[0] += length > 0;
        t.sum[1] += (int64_t)length * length;
        t.most = larger(t.most, length);
      }));

  const double filled = (double)lengths.sum[0];
  s->empty_rows = a.rows - (int64_t)lengths.sum[0];
  s->longest_row = lengths.most;
  s->mean_row = a.entries / filled;
  s->row_deviation = sqrt(fmax(0, (double)lengths.sum[1] / filled - s->mean_row * s->mean_row));
  return HM_OK;
}
} // namespace
} // namespace hm

hm_status hm_measure_rows(const hm_csr *a, const hm_target *target, hm_row_statistics *s)
{
  using namespace hm;
  HM_ARENA(arena);
  const int32_t spacing = a->rows / samples > sample_rows ? a->rows / samples : sample_rows;
  const int64_t nearby_columns = target->x_cache_bytes / (int64_t)sizeof(hm_scalar) / 4;
  Sampled sampled, *total;
  *s = {a->rows, a->columns, a->entries, a->rows, 0, 0, 0, 0, 0, 0};
  if (!a->entries) return HM_OK;

  HM_TRY(HM_TEMPORARY(&arena, 1, &total));
  HM_TRY(hm_set_bytes(total, 0, sizeof *total));
  HM_TRY(launch("row samples", {pieces(a->rows, spacing)}, sample_rows_by_block, *a, spacing, nearby_columns, total));
  HM_TRY(measure_lengths(*a, s));
  HM_TRY(hm_download(&sampled, total, sizeof sampled));

  s->scattered = sampled.entries ? (double)sampled.scattered / sampled.entries : 0;
  s->distant = sampled.entries ? (double)sampled.distant / sampled.entries : 0;
  s->repeated = sampled.entries ? (double)sampled.repeated / sampled.entries : 0;
  return HM_OK;
}
