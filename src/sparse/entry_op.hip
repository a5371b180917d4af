#include "sparse/entry_op.h"

#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
struct EntryOp {
  hm_entry_op op;
  hm_scalar factor;

  explicit EntryOp(const hm_entry_op &v) : op(v), factor(v.factor ? from_host(v.factor) : hm_scalar()) {}

  HM_DEVICE void operator()(int32_t i, int32_t j, int64_t place, hm_scalar *value) const
  {
    switch (op.kind) {
    case HM_LOAD: *value = op.in[op.map ? op.map[place] : place]; break;
    case HM_EXTRACT: op.out[place] = *value; break;
    case HM_ADD_SCALED: *value = *value + factor * op.in[place]; break;
    case HM_ZERO: *value = zero(); break;
    case HM_SCALE: *value = *value * factor; break;
    case HM_SHIFT:
      if (i == j) *value = *value + factor;
      break;
    case HM_SCALE_SIDES:
      if (op.in) *value = *value * op.in[i];
      if (op.right) *value = *value * op.right[j];
      break;
    case HM_READ_DIAGONAL:
      if (i == j) op.out[i] = *value;
      break;
    }
  }
};

/* A thread per entry, which looks up its row if it needs it, so that long rows cost no more than short ones. */
__global__ void apply_to_csr(hm_csr a, EntryOp apply)
{
  const int64_t p = thread_in_grid();
  if (p >= a.entries) return;
  const bool located = apply.op.kind >= HM_SHIFT;
  const int32_t row = located ? range_holding(a.start, a.rows, (int32_t)p) : 0;
  apply(row, located ? a.column[p] : 0, p, a.value + p);
}

__global__ void apply_to_slices(hm_sell a, EntryOp apply, int32_t *place, bool advance)
{
  const SliceRow r(a, a.height, thread_in_grid() / a.height, (int)(thread_in_grid() % a.height));
  if (r.row < 0) return;
  int32_t p = place ? place[r.row] : 0;
  for (int k = 0; k < r.width; k++) {
    const int32_t j = r.encoding == HM_DIAGONALS ? r.column<HM_DIAGONALS>(a.height, k)
                      : r.encoding == HM_OFFSETS ? r.column<HM_OFFSETS>(a.height, k)
                                                 : r.column<HM_FULL>(a.height, k);
    if (j >= 0) apply(r.row, j, p++, r.value + (size_t)k * a.height);
  }
  if (place && advance) place[r.row] = p;
}

__global__ void apply_to_segments(hm_sell a, EntryOp apply, int32_t *place, bool advance)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= a.segment_count) return;
  const hm_segment s = a.segments[number];
  const uint32_t *index = a.index + s.index;
  for (int k = lane(); k < s.length; k += wave_size()) {
    const int32_t j = s.encoding == HM_DIAGONALS ? segment_column<HM_DIAGONALS>(index, s.length, k)
                      : s.encoding == HM_OFFSETS ? segment_column<HM_OFFSETS>(index, s.length, k)
                                                 : segment_column<HM_FULL>(index, s.length, k);
    apply(s.row, j, s.source + k, a.segment_values + s.value + k);
  }
  if (advance && lane() == 0 && number == s.first_part + s.parts - 1) place[s.row] = s.source + s.length;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_csr_apply(const hm_csr *a, const hm_entry_op *op)
{
  return launch("CSR entries", threads_for(a->entries), apply_to_csr, *a, EntryOp(*op));
}

hm_status hm_sell_apply(const hm_sell *a, const hm_entry_op *op, int32_t *place, bool advance)
{
  const EntryOp apply(*op);
  HM_TRY(launch("SELL entries", threads_for((int64_t)a->slice_count * a->height), apply_to_slices, *a, apply, place,
                advance));
  return launch("long-row entries", waves_for(a->segment_count), apply_to_segments, *a, apply, place, advance);
}
