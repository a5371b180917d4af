/* A group of lanes works on each row of C. Loops run as long as any group of the wavefront needs, so that all
   lanes reach every shuffle and barrier. */
#include "sparse/spgemm.h"

#include "device/grid.hpp"

namespace hm
{
namespace
{
constexpr int32_t exhausted = INT32_MAX;
constexpr int64_t most_steps_per_lane = 1 << 23;

/* The row of C is the merge of the rows of B that A's row names; each step takes the smallest of their heads. */
__global__ void merge_rows(hm_csr a, hm_csr b, hm_csr c, int32_t *head, int32_t *cursor, int lanes)
{
  const int64_t row = thread_in_grid() / lanes;
  const int member = lane() & (lanes - 1);
  const int64_t begin = row < a.rows ? (int64_t)a.start[row] + member : 0, end = row < a.rows ? a.start[row + 1] : 0;
  const auto move = [&](int64_t e, int32_t p) {
    cursor[e] = p;
    return head[e] = p < b.start[a.column[e] + 1] ? b.column[p] : exhausted;
  };
  int32_t smallest = exhausted, length = 0;
  for (int64_t e = begin; e < end; e += lanes) smallest = smaller(smallest, move(e, b.start[a.column[e]]));
  const int64_t lists_per_lane = (end - begin + member + lanes - 1) / lanes;
  for (;;) {
    const int32_t column = [&] {
      int v = smallest;
      for (int m = 1; m < lanes; m *= 2) v = smaller(v, shuffle_xor(v, m));
      return v;
    }();
    int32_t lowest = column;
    for (int mask = lanes; mask < wave_size(); mask *= 2) lowest = smaller(lowest, shuffle_xor(lowest, mask));
    if (lowest == exhausted) break;
    const bool running = column != exhausted;
    if (running && c.column && member == 0) c.column[c.start[row] + length] = column;
    if (running && ++length * lists_per_lane > most_steps_per_lane) {
      length = HM_ROW_TOO_COSTLY;
      smallest = exhausted;
    } else if (running && smallest == column) {
      smallest = exhausted;
      for (int64_t e = begin; e < end; e += lanes)
        smallest = smaller(smallest, head[e] == column ? move(e, cursor[e] + 1) : head[e]);
    }
  }
  if (!c.column && row < a.rows && member == 0) c.start[row] = length;
}

/* The lanes share one row of B at a time. Its columns differ, so no two lanes add to the same entry. */
__global__ void accumulate_rows(hm_csr a, hm_csr b, hm_csr c, int lanes)
{
  const int64_t row = thread_in_grid() / lanes;
  const bool real = row < a.rows;
  const int32_t first = real ? a.start[row] : 0, length = real ? a.start[row + 1] - first : 0;
  const int32_t c_begin = real ? c.start[row] : 0, c_end = real ? c.start[row + 1] : 0;
  const int32_t longest = wave_max(length);
  for (int32_t e = 0; e < longest; e++) {
    if (e < length) {
      const int32_t k = a.column[first + e];
      const hm_scalar factor = a.value[first + e];
      int32_t p = c_begin;
      for (int64_t q = (int64_t)b.start[k] + (lane() & (lanes - 1)), end = b.start[k + 1]; q < end; q += lanes) {
        p = lower_bound(c.column, p, c_end, b.column[q]);
        c.value[p] = c.value[p] + factor * b.value[q];
      }
    }
    wave_barrier();
  }
}

__global__ void count_terms(hm_csr a, hm_csr b, int64_t *of_wave)
{
  int64_t terms = 0;
  for (int64_t e = thread_in_grid(); e < a.entries; e += (int64_t)gridDim.x * blockDim.x)
    terms += b.start[a.column[e] + 1] - b.start[a.column[e]];
  for (int mask = 1; mask < wave_size(); mask *= 2) terms += shuffle_xor((long long)terms, mask);
  if (lane() == 0) of_wave[thread_in_grid() / wave_size()] = terms;
}

int lanes_for_rows_of(const hm_csr &a)
{
  int lanes = 1;
  while (lanes < hm_device()->wavefront && (int64_t)lanes * a.rows < a.entries) lanes *= 2;
  return lanes;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_spgemm_pattern(const hm_csr *a, const hm_csr *b, const hm_csr *c, int32_t *scratch)
{
  const int lanes = lanes_for_rows_of(*a);
  int32_t *cursor = scratch ? scratch + a->entries : nullptr;
  return launch("sparse product pattern", threads_for((int64_t)a->rows * lanes), merge_rows, *a, *b, *c, scratch,
                cursor, lanes);
}

hm_status hm_spgemm_values(const hm_csr *a, const hm_csr *b, const hm_csr *c)
{
  const int lanes = lanes_for_rows_of(*b);
  if (!c->entries) return HM_OK;
  HM_TRY(hm_set_bytes(c->value, 0, (size_t)c->entries * sizeof *c->value));
  return launch("sparse product", threads_for((int64_t)a->rows * lanes), accumulate_rows, *a, *b, *c, lanes);
}

hm_status hm_spgemm_count_terms(const hm_csr *a, const hm_csr *b, int64_t *terms)
{
  constexpr int most_waves = 4096;
  int64_t parts[most_waves], *device_parts;
  const Grid grid = waves_for(a->entries / default_block < most_waves ? a->entries / default_block + 1 : most_waves);
  const int64_t waves = grid.blocks * grid.threads / hm_device()->wavefront;
  HM_TRY(HM_NEW(waves, &device_parts));
  hm_status status = launch("sparse product size", grid, count_terms, *a, *b, device_parts);
  if (status == HM_OK) status = hm_download(parts, device_parts, (size_t)waves * sizeof *parts);
  *terms = 0;
  for (int64_t w = 0; status == HM_OK && w < waves; w++) *terms += parts[w];
  return hm_first_failure(status, hm_free(&device_parts));
}
