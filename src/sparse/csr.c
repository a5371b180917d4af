#include "sparse/csr.h"

#include "device/device.h"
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

hm_status hm_gather(int32_t count, const int32_t *map, const hm_scalar *from, hm_scalar *to)
{
  return hm_scatter(&(hm_scatter_map){.targets = count, .source = (int32_t *)map}, HM_REPLACE, from, to);
}
