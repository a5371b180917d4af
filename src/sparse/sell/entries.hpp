/* Visiting every entry of a layout. */
#pragma once

#include "sparse/sell/segment.hpp"

namespace hm
{
struct Entry {
  int32_t row, column;
  int32_t place; /* in CSR order, if the visit was given the rows' places */
  size_t value;  /* among the layout's */
};

template <class Visit>
__global__ void visit_slices(hm_sell a, Visit visit, int32_t *place, bool advance)
{
  const SliceRow r(a, a.height, thread_in_grid() / a.height, (int)(thread_in_grid() % a.height));
  if (r.row < 0) return;

  int32_t p = place ? place[r.row] : 0;
  for (int k = 0; k < r.width; k++) {
    const int32_t j = r.any_column(a.height, k);
    if (j >= 0) visit(Entry{r.row, j, p++, r.first_value + (size_t)k * a.height});
  }
  if (place && advance) place[r.row] = p;
}

template <class Visit>
__global__ void visit_segments(hm_sell a, Visit visit, int32_t *place, bool advance)
{
  const int64_t number = thread_in_grid() / wave_size();
  if (number >= a.segment_count) return;

  const hm_segment s = a.segments[number];
  for (int k = lane(); k < s.length; k += wave_size())
    visit(Entry{s.row, any_segment_column(a, s, k), s.source + k, a.first_segment_value + s.value + k});
  if (advance && lane() == 0 && number == s.first_part + s.parts - 1) place[s.row] = s.source + s.length;
}

/* Calls visit(entry). hm_sell_apply() describes `place` and `advance`. */
template <class Visit>
hm_status for_each_entry(const char *name, const hm_sell &a, Visit visit, int32_t *place = nullptr,
                         bool advance = false)
{
  HM_TRY(launch(name, threads_for((int64_t)a.slice_count * a.height), visit_slices<Visit>, a, visit, place, advance));
  return launch(name, waves_for(a.segment_count), visit_segments<Visit>, a, visit, place, advance);
}
} // namespace hm
