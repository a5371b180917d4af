#include "sparse/sell/layout.h"

#include "device/arena.h"
#include "sparse/finish.h"
#include "sparse/sell/panel.h"

#include <stdlib.h>

/* The device may hold this many times the bytes of CSR. */
static const double memory_budget = 1.25;
/* The values of slices and of segments each start on a line of the cache. */
enum { VALUE_ALIGNMENT = 128 / sizeof(hm_scalar) };
/* A stencil's kernel has one thread for all rows of a node. With fewer nodes than this share of the threads that the
   device holds, the slices' kernels, which divide a row among several, are faster. */
static const double fewest_nodes = 0.125;
/* A block that has more rows than this in its tile, which are then mostly empty, outlasts the others. */
enum { MOST_TILE_ROWS = 4 * HM_TILE_ENTRIES };
/* With shorter rows than this, copying x to put its columns side by side costs more than it saves. */
enum { FEWEST_USES_OF_X = 4 };

struct hm_sell_layout {
  hm_sell_info info;
  bool automatic; /* the user chose neither kernel nor height */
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

static hm_status try_tiles(const hm_csr *a, const hm_row_statistics *rows, hm_sell_choice choice,
                           hm_sell_layout **layout)
{
  choice.kernel = HM_KERNEL_TILES;
  HM_TRY(pack(a, rows, &choice, layout));
  const hm_sell_info *info = &(*layout)->info;
  return info->totals.most_tile_rows <= MOST_TILE_ROWS && fits_budget(info, 0) ? HM_OK : hm_layout_destroy(layout);
}

static hm_status find_stencil(const hm_csr *a, const hm_target *target, hm_sell_layout *layout)
{
  hm_sell_info *info = &layout->info;
  if (!layout->automatic || info->choice.panels > 1 || info->totals.tiles) return HM_OK;

  hm_stencil stencil;
  HM_TRY(hm_find_stencil(a, &info->rows, &stencil));
  if (stencil.node_rows == 1 || stencil.nodes >= fewest_nodes * (double)target->resident_threads)
    info->stencil = stencil;
  return HM_OK;
}

hm_status hm_layout_create(const hm_csr *a, const hm_sell_request *request, hm_sell_layout **layout)
{
  const hm_target target = hm_target_of(hm_device());
  hm_row_statistics rows;
  *layout = NULL;
  HM_TRY(hm_measure_rows(a, &target, &rows));

  hm_sell_choice choice = hm_sell_choose(&rows, &target, request);
  hm_status status = hm_prefers_tiles(&rows, request, &choice) ? try_tiles(a, &rows, choice, layout) : HM_OK;
  if (status == HM_OK && !*layout) status = pack(a, &rows, &choice, layout);
  while (status == HM_OK && !fits_budget(&(*layout)->info, 0) && economise(&(*layout)->info, request, &choice)) {
    status = hm_layout_destroy(layout);
    if (status == HM_OK) status = pack(a, &rows, &choice, layout);
  }
  if (status == HM_OK) {
    (*layout)->automatic = !request->kernel && !request->height;
    status = find_stencil(a, &target, *layout);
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

size_t hm_layout_value_count(const hm_sell_layout *layout)
{
  size_t count = 0;
  for (int p = 0; p < layout->info.choice.panels; p++) count += values_of(layout->panels + p);
  return count;
}

bool hm_layout_reads_any_storage(const hm_sell_layout *layout) { return layout->automatic; }

/* The panel with its values, which start at `*first`; that moves on to the next panel's. */
static hm_sell with_values(const hm_panel *panel, hm_sell_source source, size_t *first)
{
  hm_sell sell = panel->sell;
  sell.storage = source.storage;
  sell.values = source.values;
  sell.dictionary = source.dictionary;
  sell.first_slice_value = *first;
  sell.first_segment_value = *first + aligned(panel->slice_values);
  *first += values_of(panel);
  return sell;
}

hm_sell hm_layout_first_panel(const hm_sell_layout *layout, hm_sell_source source)
{
  size_t first = 0;
  return with_values(layout->panels, source, &first);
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

  if (layout->info.totals.tiles) {
    const hm_tiles *t = &layout->panels[0].tiles;
    return hm_csr_apply(
        &(hm_csr){.rows = t->rows, .entries = t->entries, .start = t->start, .column = t->column, .value = values}, op);
  }
  if (advances) {
    HM_TRY(HM_TEMPORARY(&arena, rows, &place));
    HM_TRY(hm_copy(place, row_start, rows * sizeof *place));
  }
  for (int p = 0; p < panels; p++) {
    const hm_sell sell = with_values(layout->panels + p, (hm_sell_source){HM_FULL_VALUES, values, NULL}, &first);
    HM_TRY(hm_sell_apply(&sell, op, place, advances));
  }
  return HM_OK;
}

typedef struct {
  const hm_sell_layout *layout;
  hm_sell_source source;
} filled_layout;

/* A smoothing step that only adds to y can be taken panel by panel, and skip rows. */
static bool step_only_adds(const hm_multiply *m)
{
  return m->relax.scale && !m->addend && m->relax.own == 0 && m->relax.older == m->y && m->relax.older_weight == 1;
}

static hm_status multiply_panels(const void *matrix, const hm_multiply *m)
{
  const hm_sell_layout *layout = ((const filled_layout *)matrix)->layout;
  const hm_sell_choice *c = &layout->info.choice;
  const hm_scalar *so_far = step_only_adds(m) ? NULL : m->y;
  hm_multiply step = *m;
  size_t first = 0;
  if (layout->panels[0].skips_empty_rows && so_far) {
    HM_TRY(hm_start_from_addend(m, layout->info.rows.rows));
    step.addend = so_far;
  }

  for (const hm_panel *p = layout->panels; p < layout->panels + c->panels; p++, step.addend = so_far) {
    const hm_sell sell = with_values(p, ((const filled_layout *)matrix)->source, &first);
    if (c->kernel == HM_KERNEL_TILES) HM_TRY(hm_spmv_tile(&sell, &step, &p->tiles));
    else if (c->kernel == HM_KERNEL_EQUAL_CHUNKS) HM_TRY(hm_spmv_chunk(&sell, &step, c->block_threads, &p->chunks));
    else if (c->threads_per_row > 1) HM_TRY(hm_spmv_team(&sell, &step, c->block_threads, c->threads_per_row));
    else HM_TRY(hm_spmv_row(&sell, &step, c->block_threads));
  }
  return HM_OK;
}

static bool has_one_pass(const hm_sell_layout *layout)
{
  return layout->info.choice.panels == 1 && !layout->panels[0].skips_empty_rows;
}

hm_status hm_layout_multiply(const hm_sell_layout *layout, hm_sell_source source, const hm_multiply *m)
{
  const hm_sell_info *info = &layout->info;
  const filled_layout matrix = {layout, source};
  const bool by_rows =
      info->choice.kernel != HM_KERNEL_EQUAL_CHUNKS && !info->totals.tiles && info->choice.threads_per_row == 1;
  const bool takes_step = !m->relax.scale || has_one_pass(layout) || step_only_adds(m);
  const bool takes_dot = !m->dot || (has_one_pass(layout) && by_rows && !info->totals.long_rows);

  if (takes_step && takes_dot) return multiply_panels(&matrix, m);
  return hm_multiply_in_steps(multiply_panels, &matrix, (int32_t)info->rows.rows, m);
}

bool hm_layout_takes_columns(const hm_sell_layout *layout)
{
  return layout->info.choice.panels == 1 && !layout->info.totals.tiles;
}

hm_status hm_layout_multiply_columns(const hm_sell_layout *layout, hm_sell_source source, const hm_block_multiply *m)
{
  const hm_sell sell = hm_layout_first_panel(layout, source);
  for (int32_t c = 0; c < m->count && layout->panels[0].skips_empty_rows && !m->adds; c++) {
    const hm_multiply one = hm_one_column(m, c);
    HM_TRY(hm_start_from_addend(&one, layout->info.rows.rows));
  }

  /* Where neighbouring rows do not read neighbouring entries of x, a line of the cache had better hold one row of it.
   */
  const hm_row_statistics *rows = &layout->info.rows;
  const bool interleaves = rows->repeated < 0.5 && rows->entries >= FEWEST_USES_OF_X * rows->columns;
  return hm_spmv_columns(&sell, m, interleaves ? (int32_t)rows->columns : 0);
}
