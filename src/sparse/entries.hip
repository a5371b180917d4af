#include "sparse/entries.h"

#include "sparse/sell/segment.hpp"

namespace hm
{
namespace
{
struct Visitor {
  hm_entry_op visit;
  hm_scalar factor;

  explicit Visitor(const hm_entry_op &v) : visit(v), factor(v.factor ? from_host(v.factor) : hm_scalar()) {}

  HM_DEVICE void operator()(int32_t i, int32_t j, int64_t place, hm_scalar *value) const
  {
    switch (visit.kind) {
    case HM_LOAD: *value = visit.in[visit.map ? visit.map[place] : place]; break;
    case HM_EXTRACT: visit.out[place] = *value; break;
    case HM_ADD_SCALED: *value = *value + factor * visit.in[place]; break;
    case HM_SCALE: *value = *value * factor; break;
    case HM_SHIFT:
      if (i == j) *value = *value + factor;
      break;
    case HM_SCALE_SIDES:
      if (visit.in) *value = *value * visit.in[i];
      if (visit.right) *value = *value * visit.right[j];
      break;
    case HM_READ_DIAGONAL:
      if (i == j) visit.out[i] = *value;
      break;
    }
  }
};

/* A thread per entry, which looks up its row if it needs it, so that long rows cost no more than short ones. */
__global__ void visit_csr(hm_csr a, Visitor visitor)
{
  const int64_t p = thread_in_grid();
  if (p >= a.entries) return;
  const bool located = visitor.visit.kind >= HM_SHIFT;
  const int32_t row = located ? lower_bound(a.start, 0, a.rows, (int32_t)p + 1) - 1 : 0;
  visitor(row, located ? a.column[p] : 0, p, a.value + p);
}

__global__ void visit_slices(hm_sell a, Visitor visitor, int32_t *place, bool advance)
{
  const SliceRow r(a, a.height, thread_in_grid() / a.height, (int)(thread_in_grid() % a.height));
  if (r.row < 0) return;
  int32_t p = place ? place[r.row] : 0;
  for (int k = 0; k < r.width; k++) {
    const int32_t j = r.encoding == HM_DIAGONALS ? r.column<HM_DIAGONALS>(a.height, k)
                      : r.encoding == HM_OFFSETS ? r.column<HM_OFFSETS>(a.height, k)
                                                 : r.column<HM_FULL>(a.height, k);
    if (j >= 0) visitor(r.row, j, p++, r.value + (size_t)k * a.height);
  }
  if (advance) place[r.row] = p;
}

__global__ void visit_segments(hm_sell a, Visitor visitor, int32_t *place, bool advance)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= a.segment_count) return;
  const hm_segment s = a.segments[number];
  const uint32_t *index = a.index + s.index;
  for (int k = lane(); k < s.length; k += wave_size()) {
    const int32_t j = s.encoding == HM_DIAGONALS ? segment_column<HM_DIAGONALS>(index, s.length, k)
                      : s.encoding == HM_OFFSETS ? segment_column<HM_OFFSETS>(index, s.length, k)
                                                 : segment_column<HM_FULL>(index, s.length, k);
    visitor(s.row, j, s.source + k, a.segment_values + s.value + k);
  }
  if (advance && lane() == 0 && number == s.first_part + s.parts - 1) place[s.row] = s.source + s.length;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_csr_apply(const hm_csr *a, const hm_entry_op *visit)
{
  return launch("CSR entries", threads_for(a->entries), visit_csr, *a, Visitor(*visit));
}

hm_status hm_sell_apply(const hm_sell *a, const hm_entry_op *visit, int32_t *place, bool advance)
{
  const Visitor visitor(*visit);
  HM_TRY(launch("SELL entries", threads_for((int64_t)a->slice_count * a->height), visit_slices, *a, visitor, place,
                advance));
  return launch("long-row entries", waves_for(a->segment_count), visit_segments, *a, visitor, place, advance);
}
