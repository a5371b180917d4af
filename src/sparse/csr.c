#include "sparse/csr.h"

#include "device/device.h"
#include "sparse/spgemm.h"
#include "vector/scatter_map.h"

#include <stdlib.h>

hm_status hm_csr_release(hm_csr *csr) { return HM_RELEASE_ALL(&csr->start, &csr->column, &csr->value); }

hm_status hm_csr_upload(const hm_pattern *pattern, hm_csr *csr)
{
  HM_TRY(hm_check_size(pattern->rows, pattern->columns, hm_entries(pattern)));
  *csr = (hm_csr){
      .rows = (int32_t)pattern->rows, .columns = (int32_t)pattern->columns, .entries = (int32_t)hm_entries(pattern)};
  HM_TRY(hm_clone_indices(pattern->start, (size_t)csr->rows + 1, &csr->start));
  const hm_status status = hm_clone_indices(pattern->column, (size_t)csr->entries, &csr->column);
  if (status != HM_OK) (void)hm_csr_release(csr);
  return status;
}

hm_status hm_download_indices(hm_index *host, const int32_t *device, size_t count)
{
  int32_t *narrow;
  if (!HM_INDEX64) return hm_download(host, device, count * sizeof *device);
  HM_TRY(HM_HOST_NEW(count, &narrow));
  const hm_status status = hm_download(narrow, device, count * sizeof *device);
  for (size_t i = 0; i < count; i++) host[i] = narrow[i];
  free(narrow);
  return status;
}

hm_status hm_csr_download(const hm_csr *csr, hm_derived_pattern *pattern)
{
  HM_TRY(hm_derived_create(csr->rows, csr->columns, csr->entries, pattern));
  hm_status status = hm_download_indices(pattern->start, csr->start, (size_t)csr->rows + 1);
  if (status == HM_OK) status = hm_download_indices(pattern->column, csr->column, (size_t)csr->entries);
  if (status != HM_OK) hm_derived_free(pattern);
  return status;
}

static hm_status product_pattern(const hm_csr *a, const hm_csr *b, hm_csr *c, int32_t *start, int32_t **scratch)
{
  const size_t rows = (size_t)c->rows;
  int64_t entries = 0;
  HM_TRY(HM_NEW(2 * (size_t)a->entries, scratch));
  HM_TRY(HM_NEW(rows + 1, &c->start));
  HM_TRY(hm_spgemm_pattern(a, b, c, *scratch));
  HM_TRY(hm_download(start + 1, c->start, rows * sizeof *start));
  for (size_t i = 1; i <= rows; i++) {
    if (start[i] == HM_ROW_TOO_COSTLY)
      return hm_fail(HM_ERROR_TOO_LARGE, "Row %zu of a product is too long for one wavefront", i - 1);
    entries += start[i];
    start[i] = (int32_t)entries;
  }
  HM_TRY(hm_check_size(c->rows, c->columns, entries));
  c->entries = (int32_t)entries;
  HM_TRY(hm_upload(c->start, start, (rows + 1) * sizeof *start));
  HM_TRY(HM_NEW(entries, &c->column));
  return entries ? hm_spgemm_pattern(a, b, c, *scratch) : HM_OK;
}

hm_status hm_csr_product_pattern(const hm_csr *a, const hm_csr *b, hm_csr *c)
{
  int32_t *start, *scratch = NULL;
  *c = (hm_csr){.rows = a->rows, .columns = b->columns};
  HM_TRY(HM_HOST_NEW((size_t)a->rows + 1, &start));
  const hm_status status = product_pattern(a, b, c, start, &scratch);
  free(start);
  if (status != HM_OK) (void)hm_csr_release(c);
  return hm_first_failure(status, hm_release(&scratch));
}

hm_status hm_gather(int32_t count, const int32_t *map, const hm_scalar *from, hm_scalar *to)
{
  return hm_scatter(&(hm_scatter_map){.targets = count, .source = (int32_t *)map}, HM_REPLACE, from, to);
}
