#include "sparse/storage.h"

#include "vector/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t value_bytes(const hm_storage *s) { return (size_t)s->csr.entries * sizeof(hm_scalar); }

static hm_status drop_csr(hm_storage *s)
{
  HM_TRY(hm_vendor_spmv_destroy(&s->vendor));
  HM_TRY(HM_RELEASE_ALL(&s->filled_rows.target, &s->filled_start, &s->filled_y));
  return hm_csr_release(&s->csr);
}

hm_status hm_storage_destroy(hm_storage *s)
{
  HM_TRY(drop_csr(s));
  HM_TRY(hm_sell_destroy(&s->sell));
  memset(s, 0, sizeof *s);
  return HM_OK;
}

static hm_status compress_rows(hm_storage *s, const hm_pattern *a)
{
  int32_t filled = 0, *row;
  for (hm_index i = 0; i < a->rows; i++) filled += a->start[i + 1] > a->start[i];
  if (!filled || 5 * (int64_t)filled > 2 * (int64_t)a->rows) return HM_OK; /* the ratio at which PETSc's AIJ does it */
  HM_TRY(HM_HOST_NEW(2 * (size_t)filled + 1, &row));
  int32_t *start = row + filled, count = 0;
  for (hm_index i = 0; i < a->rows; i++) {
    if (a->start[i + 1] == a->start[i]) continue;
    row[count++] = (int32_t)i;
    start[count] = (int32_t)a->start[i + 1];
  }
  s->filled_rows.targets = filled;
  hm_status status = HM_CLONE(row, filled, &s->filled_rows.target);
  if (status == HM_OK) status = HM_CLONE(start, filled + 1, &s->filled_start);
  free(row);
  HM_TRY(status);
  return HM_NEW(filled, &s->filled_y);
}

hm_status hm_storage_add_csr(hm_storage *s, const hm_pattern *pattern)
{
  if (s->csr.start) return HM_OK;
  HM_TRY(hm_csr_upload(pattern, &s->csr));
  hm_status status = HM_NEW(s->csr.entries, &s->csr.value);
  if (status == HM_OK) status = compress_rows(s, pattern);
  if (status == HM_OK && s->sell)
    status = hm_sell_matrix_visit(s->sell, &(hm_entry_op){.kind = HM_EXTRACT, .out = s->csr.value});
  if (status != HM_OK) (void)drop_csr(s);
  return status;
}

static hm_status add_sell(hm_storage *s, const hm_pattern *pattern, const hm_sell_request *request)
{
  HM_TRY(hm_sell_create(pattern, request, &s->sell));
  s->csr.rows = (int32_t)pattern->rows;
  s->csr.columns = (int32_t)pattern->columns;
  s->csr.entries = (int32_t)hm_entries(pattern);
  const hm_status status =
      s->csr.start ? hm_sell_matrix_visit(s->sell, &(hm_entry_op){.kind = HM_LOAD, .in = s->csr.value}) : HM_OK;
  if (status != HM_OK) (void)hm_sell_destroy(&s->sell);
  return status;
}

hm_status hm_storage_add_multiply(hm_storage *s, const hm_pattern *pattern, const hm_format *format)
{
  if (hm_storage_multiplies(s)) return HM_OK;
  if (format->sell) return add_sell(s, pattern, &format->request);
  HM_TRY(hm_storage_add_csr(s, pattern));
  hm_csr seen = s->csr;
  if (s->filled_start) {
    seen.rows = s->filled_rows.targets;
    seen.start = s->filled_start;
  }
  s->spmm = format->spmm;
  return hm_vendor_spmv_create(&seen, format->spmv, &s->vendor);
}

hm_status hm_storage_visit(hm_storage *s, const hm_entry_op *visit)
{
  const bool only_reads = visit->kind == HM_EXTRACT || visit->kind == HM_READ_DIAGONAL;
  const bool loads_itself = visit->kind == HM_LOAD && visit->in == s->csr.value;
  if (s->sell) HM_TRY(hm_sell_matrix_visit(s->sell, visit));
  return s->csr.start && !loads_itself && !(only_reads && s->sell) ? hm_csr_apply(&s->csr, visit) : HM_OK;
}

hm_status hm_storage_upload(hm_storage *s, const hm_scalar *host_values)
{
  hm_scalar *temporary = NULL;
  HM_TRY(s->csr.start ? hm_upload(s->csr.value, host_values, value_bytes(s))
                      : hm_clone(host_values, value_bytes(s), &temporary));
  const hm_status status =
      hm_storage_visit(s, &(hm_entry_op){.kind = HM_LOAD, .in = temporary ? temporary : s->csr.value});
  return hm_first_failure(status, hm_release(&temporary));
}

hm_status hm_storage_zero(hm_storage *s)
{
  if (s->sell) HM_TRY(hm_sell_zero(s->sell));
  return s->csr.start ? hm_set_bytes(s->csr.value, 0, value_bytes(s)) : HM_OK;
}

hm_status hm_storage_values(hm_storage *s, hm_scalar **values, hm_scalar **temporary)
{
  *temporary = NULL;
  *values = s->csr.value;
  if (s->csr.start) return HM_OK;
  HM_TRY(HM_NEW(s->csr.entries, temporary));
  *values = *temporary;
  const hm_status status = hm_storage_visit(s, &(hm_entry_op){.kind = HM_EXTRACT, .out = *values});
  if (status != HM_OK) (void)hm_free(temporary);
  return status;
}

hm_status hm_storage_multiply(hm_storage *s, const hm_multiply *m)
{
  const hm_real sign = m->subtract ? -1 : 1;
  if (s->sell) return hm_sell_multiply(s->sell, m);
  if (m->addend || s->filled_start || !s->csr.entries) HM_TRY(hm_start_from_addend(m, s->csr.rows));
  if (!s->csr.entries) return HM_OK;
  if (!s->filled_start) return hm_vendor_spmv_apply(s->vendor, sign, m->x, m->addend ? 1 : 0, m->y);
  HM_TRY(hm_vendor_spmv_apply(s->vendor, sign, m->x, 0, s->filled_y));
  return hm_scatter(&s->filled_rows, HM_ADD, s->filled_y, m->y);
}

hm_status hm_storage_multiply_columns(hm_storage *s, int32_t count, const hm_scalar *x, hm_scalar *y)
{
  const size_t rows = (size_t)s->csr.rows, columns = (size_t)s->csr.columns;
  if (!s->csr.entries) return hm_set_bytes(y, 0, rows * (size_t)count * sizeof *y);
  if (s->vendor && count > 1) {
    hm_scalar size;
    HM_TRY(hm_vendor_spmm(&s->csr, s->spmm, count, x, y));
    /* The vendor's padding multiplies entries of x by zero, which carries an Inf or NaN into rows that lack them. */
    HM_TRY(hm_vector_reduce((int64_t)rows * count, HM_LARGEST_MAGNITUDE, y, &size));
    if (isfinite((hm_real)size)) return HM_OK;
  }
  for (size_t j = 0; j < (size_t)count; j++)
    HM_TRY(hm_storage_multiply(s, &(hm_multiply){.x = x + j * columns, .y = y + j * rows}));
  return HM_OK;
}
