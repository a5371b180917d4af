#include "sparse/sell/layout.h"

#include "device/arena.h"
#include "sparse/finish.h"
#include "sparse/sell/panel.h"

#include <stdlib.h>

/* The device may hold this many times the bytes of CSR. */
static const double memory_budget = 1.25;
/* The values of slices and of segments each start on a line of the cache. */
enum { VALUE_ALIGNMENT = 128 / sizeof(hm_scalar) };

struct hm_sell_layout {
  hm_sell_info info;
  hm_panel panels[];
};

static bool fits_budget(const hm_sell_info *info, int64_t extra_bytes)
{
  const int64_t csr = info->rows.entries * (int64_t)(sizeof(hm_scalar) + 4) + (info->rows.rows + 1) * 4;
  const int64_t scratch = info->totals.segments * (int64_t)(sizeof(hm_scalar) + sizeof(unsigned));
  const int64_t alignment = (int64_t)sizeof(hm_scalar) * VALUE_ALIGNMENT * 2 * info->choice.panels;
  return (double)(info->streamed_bytes + scratch + alignment + extra_bytes) <= memory_budget * (double)csr;
}

bool hm_layout_lacks_room(const hm_sell_layout *layout, int64_t extra_bytes)
{
  return fits_budget(&layout->info, 0) && !fits_budget(&layout->info, extra_bytes);
}

/* Gives up one thing that costs memory, among those that the user left open. False if none is left. */
static bool economise(const hm_sell_info *info, const hm_sell_request *request, hm_sell_choice *c)
{
  if (request->height || request->long_row || request->sort_window || request->panels) return false;

  if (c->sort_window < HM_MAX_SORT_WINDOW && info->rows.rows > c->sort_window) c->sort_window = HM_MAX_SORT_WINDOW;
  else if (c->panels > 1) c->panels /= 2;
  else if (info->totals.long_rows && c->long_row < 8 * HM_SEGMENT_GROUP) c->long_row = 8 * HM_SEGMENT_GROUP;
  else return false;
  return true;
}

static hm_status pack(const hm_csr *a, const hm_row_statistics *rows, const hm_sell_choice *choice,
                      hm_sell_layout **layout)
{
  HM_TRY(hm_host_alloc(1, sizeof **layout + (size_t)choice->panels * sizeof(hm_panel), layout));
  hm_sell_info *info = &(*layout)->info;
  info->rows = *rows;
  info->choice = *choice;

  for (int p = 0; p < choice->panels; p++) HM_TRY(hm_panel_pack(a, choice, p, (*layout)->panels + p, &info->totals));

  const hm_sell_totals *t = &info->totals;
  info->streamed_bytes = t->stored_values * (int64_t)sizeof(hm_scalar) + t->index_words * 4 +
                         t->slices * (int64_t)sizeof(hm_slice) + t->segments * (int64_t)sizeof(hm_segment);
  return HM_OK;
}

hm_status hm_layout_create(const hm_csr *a, const hm_sell_request *request, hm_sell_layout **layout)
{
  const hm_target target = hm_target_of(hm_device());
  hm_row_statistics rows;
  *layout = NULL;
  HM_TRY(hm_measure_rows(a, &target, &rows));

  hm_sell_choice choice = hm_sell_choose(&rows, &target, request);
  hm_status status = pack(a, &rows, &choice, layout);
  while (status == HM_OK && !fits_budget(&(*layout)->info, 0) && economise(&(*layout)->info, request, &choice)) {
    status = hm_layout_destroy(layout);
    if (status == HM_OK) status = pack(a, &rows, &choice, layout);
  }

  if (status != HM_OK) (void)hm_layout_destroy(layout);
  return status;
}

hm_status hm_layout_destroy(hm_sell_layout **layout)
{
  hm_status status = HM_OK;
  for (int p = 0; *layout && p < (*layout)->info.choice.panels; p++)
    status = hm_first_failure(status, hm_panel_destroy((*layout)->panels + p));

  free(*layout);
  *layout = NULL;
  return status;
}

const hm_sell_info *hm_layout_info(const hm_sell_layout *layout) { return &layout->info; }

static size_t aligned(size_t values) { return (values + VALUE_ALIGNMENT - 1) / VALUE_ALIGNMENT * VALUE_ALIGNMENT; }
static size_t values_of(const hm_panel *p) { return aligned(p->slice_values) + aligned(p->segment_values); }

hm_status hm_layout_new_values(const hm_sell_layout *layout, hm_scalar **values)
{
  size_t count = 0;
  for (int p = 0; p < layout->info.choice.panels; p++) count += values_of(layout->panels + p);

  HM_TRY(HM_NEW(count, values));
  const hm_status status = hm_set_bytes(*values, 0, count * sizeof **values);
  if (status != HM_OK) (void)hm_release(values);
  return status;
}

/* The panel with its values, which start at `*first`; that moves on to the next panel's. */
static hm_sell with_values(const hm_panel *panel, const hm_scalar *values, size_t *first)
{
  hm_sell sell = panel->sell;
  if (!values) return sell;

  sell.slice_values = (hm_scalar *)values + *first;
  sell.segment_values = sell.slice_values + aligned(panel->slice_values);
  *first += values_of(panel);
  return sell;
}

hm_status hm_layout_apply(const hm_sell_layout *layout, hm_scalar *values, const int32_t *row_start,
                          const hm_entry_op *op)
{
  HM_ARENA(arena);
  const int panels = layout->info.choice.panels;
  const size_t rows = (size_t)layout->info.rows.rows;
  const bool advances = panels > 1 && hm_entry_op_needs_places(op);
  int32_t *place = (int32_t *)row_start;
  size_t first = 0;

  if (advances) {
    HM_TRY(HM_TEMPORARY(&arena, rows, &place));
    HM_TRY(hm_copy(place, row_start, rows * sizeof *place));
  }
  for (int p = 0; p < panels; p++) {
    const hm_sell sell = with_values(layout->panels + p, values, &first);
    HM_TRY(hm_sell_apply(&sell, op, place, advances));
  }
  return HM_OK;
}

hm_status hm_layout_multiply(const hm_sell_layout *layout, const hm_scalar *values, const hm_multiply *m)
{
  const hm_sell_choice *c = &layout->info.choice;
  hm_multiply step = *m;
  size_t first = 0;
  if (layout->panels[0].skips_empty_rows) {
    HM_TRY(hm_start_from_addend(m, layout->info.rows.rows));
    step.addend = m->y;
  }

  for (const hm_panel *p = layout->panels; p < layout->panels + c->panels; p++, step.addend = m->y) {
    const hm_sell sell = with_values(p, values, &first);
    if (c->kernel == HM_KERNEL_EQUAL_CHUNKS) HM_TRY(hm_spmv_chunk(&sell, &step, c->block_threads, &p->chunks));
    else if (c->threads_per_row > 1) HM_TRY(hm_spmv_team(&sell, &step, c->block_threads, c->threads_per_row));
    else HM_TRY(hm_spmv_row(&sell, &step, c->block_threads));
  }
  return HM_OK;
}
