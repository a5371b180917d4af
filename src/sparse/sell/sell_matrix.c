#include "sparse/sell/sell_matrix.h"

#include "sparse/csr.h"

#include <stdlib.h>
#include <string.h>

/* The device may hold this many times the bytes of CSR. */
static const double memory_budget = 1.25;

typedef struct {
  hm_sell layout;
  hm_chunks chunks;
  size_t segment_values;
} panel;

struct hm_sell_matrix {
  hm_sell_info info;
  bool skips_rows;
  /* Where each row starts in CSR order. It stays on the host, and is sent for each use, if the budget is spent. */
  int32_t *row_start, *host_row_start;
  panel panels[];
};

typedef struct {
  hm_packed panels[HM_MAX_PANELS];
  hm_sell_info info;
} packing;

static void free_packing(packing *p)
{
  for (int i = 0; i < p->info.choice.panels; i++) hm_packed_free(p->panels + i);
}

static hm_status pack_panels(const hm_pattern *a, packing *p)
{
  const hm_sell_choice *choice = &p->info.choice;
  hm_sell_totals *totals = &p->info.totals;
  hm_index *bounds = NULL;
  hm_status status = choice->panels > 1 ? HM_HOST_NEW(2 * (size_t)a->rows, &bounds) : HM_OK;
  const hm_index *begin = a->start;
  memset(totals, 0, sizeof *totals);
  for (int i = 0; i < choice->panels && status == HM_OK; i++) {
    const hm_index *end = a->start + 1;
    if (bounds && i + 1 < choice->panels) {
      const hm_index limit = (hm_index)((int64_t)a->columns * (i + 1) / choice->panels);
      hm_index *cut = bounds + (size_t)(i % 2) * (size_t)a->rows;
      for (hm_index r = 0; r < a->rows; r++) {
        hm_index place = begin[r];
        while (place < end[r] && a->column[place] < limit) place++;
        cut[r] = place;
      }
      end = cut;
    }
    status = hm_pack(a, begin, end, choice, i > 0, p->panels + i, totals);
    begin = end;
  }
  free(bounds);
  p->info.streamed_bytes = totals->stored_values * (int64_t)sizeof(hm_scalar) + totals->index_words * 4 +
                           totals->slices * (int64_t)sizeof(hm_slice) + totals->segments * (int64_t)sizeof(hm_segment);
  return status;
}

static bool fits_budget(const hm_sell_info *info, int64_t extra_bytes)
{
  const int64_t csr = info->rows.entries * (int64_t)(sizeof(hm_scalar) + 4) + (info->rows.rows + 1) * 4;
  const int64_t scratch = info->totals.segments * (int64_t)(sizeof(hm_scalar) + sizeof(unsigned));
  return (double)(info->streamed_bytes + scratch + extra_bytes) <= memory_budget * (double)csr;
}

/* Gives up one thing that costs memory, among those that the user left open. False if none is left. */
static bool economise(hm_sell_info *info, const hm_sell_request *request)
{
  hm_sell_choice *c = &info->choice;
  if (request->height || request->long_row || request->sort_window || request->panels) return false;
  if (c->sort_window < HM_MAX_SORT_WINDOW && info->rows.rows > c->sort_window) c->sort_window = HM_MAX_SORT_WINDOW;
  else if (c->panels > 1) c->panels /= 2;
  else if (info->totals.long_rows && c->long_row < 8 * HM_SEGMENT_GROUP) c->long_row = 8 * HM_SEGMENT_GROUP;
  else return false;
  return true;
}

static hm_status upload_panel(const hm_packed *packed, const hm_sell_choice *choice, panel *p)
{
  hm_sell *d = &p->layout;
  d->height = choice->height;
  d->slice_count = (int32_t)packed->slice_count;
  d->segment_count = (int32_t)packed->segment_count;
  d->slice_columns = (uint32_t)packed->slice_columns;
  p->segment_values = packed->segment_values;
  HM_TRY(HM_CLONE(packed->slices, packed->slice_count, &d->slices));
  HM_TRY(HM_CLONE(packed->segments, packed->segment_count, &d->segments));
  HM_TRY(HM_CLONE(packed->encoder.pool.word, packed->encoder.pool.used, &d->index));
  HM_TRY(HM_NEW((size_t)d->slice_columns * (size_t)d->height, &d->slice_values));
  HM_TRY(HM_NEW(p->segment_values, &d->segment_values));
  HM_TRY(HM_NEW(d->segment_count, &d->partial));
  HM_TRY(HM_NEW(d->segment_count, &d->arrived));
  HM_TRY(hm_set_bytes(d->arrived, 0, packed->segment_count * sizeof *d->arrived));
  if (choice->kernel != HM_KERNEL_EQUAL_CHUNKS) return HM_OK;
  const uint32_t columns = (uint32_t)choice->chunk_columns;
  p->chunks =
      (hm_chunks){columns, (int32_t)((packed->slice_columns + columns - 1) / columns), choice->chunks_per_block, NULL};
  return HM_NEW(2 * (size_t)p->chunks.count * (size_t)d->height, &p->chunks.carry);
}

static hm_status upload(const hm_pattern *a, const packing *p, hm_sell_matrix *matrix)
{
  matrix->info = p->info;
  matrix->skips_rows = p->panels[0].skips_empty_rows;
  for (int i = 0; i < p->info.choice.panels; i++)
    HM_TRY(upload_panel(p->panels + i, &p->info.choice, matrix->panels + i));
  HM_TRY(hm_sell_zero(matrix));
  if (fits_budget(&p->info, (int64_t)a->rows * 4) || !fits_budget(&p->info, 0))
    return hm_clone_indices(a->start, (size_t)a->rows, &matrix->row_start);
  HM_TRY(HM_HOST_NEW(a->rows, &matrix->host_row_start));
  for (hm_index i = 0; i < a->rows; i++) matrix->host_row_start[i] = (int32_t)a->start[i];
  return HM_OK;
}

hm_status hm_sell_create(const hm_pattern *a, const hm_sell_request *request, hm_sell_matrix **matrix)
{
  const hm_target target = hm_target_of(hm_device());
  packing p = {0};
  *matrix = NULL;
  HM_TRY(hm_check_size(a->rows, a->columns, hm_entries(a)));
  hm_csr on_device;
  HM_TRY(hm_csr_upload(a, &on_device));
  const hm_status measured = hm_measure_rows(&on_device, &target, &p.info.rows);
  HM_TRY(hm_first_failure(measured, hm_csr_release(&on_device)));
  p.info.choice = hm_sell_choose(&p.info.rows, &target, request);
  hm_status status = pack_panels(a, &p);
  for (hm_sell_info next = p.info; status == HM_OK && !fits_budget(&p.info, 0) && economise(&next, request);
       next = p.info) {
    free_packing(&p);
    p.info = next;
    status = pack_panels(a, &p);
  }
  if (status == HM_OK)
    status = hm_host_alloc(1, sizeof **matrix + (size_t)p.info.choice.panels * sizeof(panel), matrix);
  if (status == HM_OK) status = upload(a, &p, *matrix);
  free_packing(&p);
  if (status != HM_OK) (void)hm_sell_destroy(matrix);
  return status;
}

hm_status hm_sell_destroy(hm_sell_matrix **matrix)
{
  hm_sell_matrix *m = *matrix;
  if (!m) return HM_OK;
  for (panel *p = m->panels; p < m->panels + m->info.choice.panels; p++) {
    hm_sell *d = &p->layout;
    HM_TRY(HM_RELEASE_ALL(&d->slices, &d->segments, &d->index, &d->slice_values, &d->segment_values, &d->partial,
                          &d->arrived, &p->chunks.carry));
  }
  HM_TRY(hm_release(&m->row_start));
  free(m->host_row_start);
  free(m);
  *matrix = NULL;
  return HM_OK;
}

const hm_sell_info *hm_sell_describe(const hm_sell_matrix *matrix) { return &matrix->info; }

hm_status hm_sell_zero(hm_sell_matrix *matrix)
{
  for (const panel *p = matrix->panels; p < matrix->panels + matrix->info.choice.panels; p++) {
    const hm_sell *d = &p->layout;
    HM_TRY(hm_set_bytes(d->slice_values, 0, (size_t)d->slice_columns * (size_t)d->height * sizeof(hm_scalar)));
    HM_TRY(hm_set_bytes(d->segment_values, 0, p->segment_values * sizeof(hm_scalar)));
  }
  return HM_OK;
}

hm_status hm_sell_matrix_visit(hm_sell_matrix *matrix, const hm_entry_op *visit)
{
  const int panels = matrix->info.choice.panels;
  const size_t rows = (size_t)matrix->info.rows.rows;
  const bool places = hm_entry_op_needs_places(visit);
  int32_t *copy = NULL;
  hm_status status = HM_OK;
  if (places && matrix->host_row_start) status = HM_CLONE(matrix->host_row_start, rows, &copy);
  else if (places && panels > 1 && (status = HM_NEW(rows, &copy)) == HM_OK)
    status = hm_copy(copy, matrix->row_start, rows * sizeof *copy);
  int32_t *place = copy ? copy : places ? matrix->row_start : NULL;
  for (int i = 0; i < panels && status == HM_OK; i++)
    status = hm_sell_apply(&matrix->panels[i].layout, visit, place, copy != NULL);
  return hm_first_failure(status, hm_release(&copy));
}

hm_status hm_sell_multiply(const hm_sell_matrix *matrix, const hm_multiply *m)
{
  const hm_sell_choice *c = &matrix->info.choice;
  hm_multiply step = *m;
  if (matrix->skips_rows) {
    HM_TRY(hm_start_from_addend(m, matrix->info.rows.rows));
    step.addend = m->y;
  }
  for (const panel *p = matrix->panels; p < matrix->panels + c->panels; p++, step.addend = m->y) {
    if (c->kernel == HM_KERNEL_EQUAL_CHUNKS) HM_TRY(hm_spmv_chunk(&p->layout, &step, c->block_threads, &p->chunks));
    else if (c->threads_per_row > 1) HM_TRY(hm_spmv_team(&p->layout, &step, c->block_threads, c->threads_per_row));
    else HM_TRY(hm_spmv_row(&p->layout, &step, c->block_threads));
  }
  return HM_OK;
}
