#include "sparse/structure.h"

#include <stdlib.h>
#include <string.h>

typedef struct shared_layout {
  hm_sell_request request;
  hm_sell_layout *layout;
  int users;
  struct shared_layout *next;
} shared_layout;

struct hm_structure {
  int references;
  hm_pattern host; /* its arrays are NULL if there is none */
  hm_csr csr;      /* until `resident`, at most the row starts are on the device */
  bool resident, order_known, sorted;

  hm_structure *transpose;
  int32_t *transpose_source;
  shared_layout *layouts;
  hm_triangles triangles[HM_LARGEST_NODE]; /* for each node limit; theirs is zero until they are built */
};

hm_status hm_structure_from_host(const hm_pattern *pattern, hm_structure **structure)
{
  *structure = NULL;
  HM_TRY(hm_check_size(pattern->rows, pattern->columns, hm_entries(pattern)));
  HM_TRY(HM_HOST_NEW(1, structure));

  const hm_csr sizes = {
      .rows = (int32_t)pattern->rows, .columns = (int32_t)pattern->columns, .entries = (int32_t)hm_entries(pattern)};
  **structure = (hm_structure){.references = 1, .host = *pattern, .csr = sizes};
  return HM_OK;
}

hm_status hm_structure_from_device(hm_csr *pattern, hm_structure **structure)
{
  hm_csr taken = *pattern;
  taken.value = NULL;
  pattern->start = pattern->column = NULL;

  const hm_status status = HM_HOST_NEW(1, structure);
  if (status != HM_OK) return hm_first_failure(status, hm_csr_release(&taken));
  **structure = (hm_structure){.references = 1, .csr = taken, .resident = true};
  return HM_OK;
}

void hm_structure_leave_host(hm_structure *structure) { structure->host.start = structure->host.column = NULL; }

hm_structure *hm_structure_retain(hm_structure *structure)
{
  structure->references++;
  return structure;
}

hm_status hm_structure_release(hm_structure **structure)
{
  hm_structure *s = *structure;
  *structure = NULL;
  if (!s || --s->references) return HM_OK;

  hm_status status = hm_structure_release(&s->transpose);
  for (int i = 0; i < HM_LARGEST_NODE; i++) status = hm_first_failure(status, hm_triangles_destroy(s->triangles + i));
  status = hm_first_failure(status, HM_RELEASE_ALL(&s->csr.start, &s->csr.column, &s->transpose_source));
  free(s);
  return status;
}

hm_size hm_structure_size(const hm_structure *s) { return (hm_size){s->csr.rows, s->csr.columns, s->csr.entries}; }

static hm_status check_host(const hm_structure *s)
{
  if (s->host.start) return HM_OK;
  return hm_fail(HM_ERROR_DEVICE, "A matrix is still in use whose pattern has since been changed or destroyed");
}

hm_status hm_structure_csr(hm_structure *s, hm_csr *pattern)
{
  if (!s->resident) {
    HM_TRY(check_host(s));
    if (!s->csr.start) HM_TRY(hm_clone_indices(s->host.start, (size_t)s->csr.rows + 1, &s->csr.start));
    HM_TRY(hm_clone_indices(s->host.column, (size_t)s->csr.entries, &s->csr.column));
    s->resident = true;
  }

  *pattern = s->csr;
  return HM_OK;
}

static hm_status upload_temporarily(const hm_index *host, size_t count, hm_arena *arena, int32_t **device)
{
  HM_TRY(HM_TEMPORARY(arena, count, device));
  return hm_upload_indices(*device, host, count);
}

hm_status hm_structure_row_starts(hm_structure *s, hm_arena *arena, const int32_t **start)
{
  *start = s->csr.start;
  if (*start) return HM_OK;

  HM_TRY(check_host(s));
  return upload_temporarily(s->host.start, (size_t)s->csr.rows + 1, arena, (int32_t **)start);
}

/* The pattern on the device, until the arena ends. */
static hm_status borrow_csr(hm_structure *s, hm_arena *arena, hm_csr *pattern)
{
  *pattern = s->csr;
  if (s->resident) return HM_OK;

  HM_TRY(check_host(s));
  HM_TRY(hm_structure_row_starts(s, arena, (const int32_t **)&pattern->start));
  return upload_temporarily(s->host.column, (size_t)s->csr.entries, arena, &pattern->column);
}

static hm_status learn_order(hm_structure *s, const hm_csr *pattern)
{
  if (!s->order_known) HM_TRY(hm_csr_is_sorted(pattern, &s->sorted));
  s->order_known = true;
  return HM_OK;
}

hm_status hm_structure_is_sorted(hm_structure *s, bool *sorted)
{
  hm_csr pattern;
  if (!s->order_known) HM_TRY(hm_structure_csr(s, &pattern));
  HM_TRY(learn_order(s, &pattern));
  *sorted = s->sorted;
  return HM_OK;
}

hm_status hm_structure_transpose(hm_structure *s, hm_structure **transpose, const int32_t **source)
{
  HM_ARENA(arena);
  hm_csr pattern, transposed;
  if (!s->transpose) {
    HM_TRY(hm_release(&s->transpose_source));
    HM_TRY(borrow_csr(s, &arena, &pattern));
    HM_TRY(hm_csr_transpose(&pattern, &transposed, &s->transpose_source));
    HM_TRY(hm_structure_from_device(&transposed, &s->transpose));
  }

  *transpose = s->transpose;
  *source = s->transpose_source;
  return HM_OK;
}

hm_status hm_structure_triangles(hm_structure *s, int node_limit, const hm_triangles **triangles)
{
  hm_triangles *kept = s->triangles + node_limit - 1, built;
  hm_csr pattern;
  *triangles = kept;
  if (kept->node_limit) return HM_OK;

  HM_TRY(hm_structure_csr(s, &pattern));
  const hm_status status = hm_triangles_create(&pattern, node_limit, &built);
  if (status == HM_OK) *kept = built;
  else (void)hm_triangles_destroy(&built);
  return status;
}

/* Each load of values needs the row starts, so they stay on the device unless that would break the memory budget. */
static hm_status create_layout(hm_structure *s, const hm_sell_request *request, hm_sell_layout **layout)
{
  HM_ARENA(arena);
  const size_t starts = (size_t)s->csr.rows + 1;
  hm_csr pattern;
  if (!s->csr.start) HM_TRY(check_host(s));
  if (!s->csr.start) HM_TRY(hm_clone_indices(s->host.start, starts, &s->csr.start));
  HM_TRY(borrow_csr(s, &arena, &pattern));
  HM_TRY(learn_order(s, &pattern)); /* while that needs no upload */
  HM_TRY(hm_layout_create(&pattern, request, layout));

  if (s->resident || !hm_layout_lacks_room(*layout, (int64_t)(starts * sizeof *s->csr.start))) return HM_OK;
  return hm_release(&s->csr.start);
}

hm_status hm_structure_sell(hm_structure *s, const hm_sell_request *request, const hm_sell_layout **layout)
{
  shared_layout *shared = s->layouts;
  while (shared && memcmp(&shared->request, request, sizeof *request) != 0) shared = shared->next;

  if (!shared) {
    HM_TRY(HM_HOST_NEW(1, &shared));
    *shared = (shared_layout){.request = *request, .next = s->layouts};
    const hm_status status = create_layout(s, request, &shared->layout);
    if (status != HM_OK) {
      (void)hm_layout_destroy(&shared->layout);
      free(shared);
      return status;
    }
    s->layouts = shared;
  }

  shared->users++;
  *layout = shared->layout;
  return HM_OK;
}

hm_status hm_structure_release_sell(hm_structure *s, const hm_sell_layout **layout)
{
  shared_layout **link = &s->layouts;
  while (*link && (*link)->layout != *layout) link = &(*link)->next;
  shared_layout *shared = *link;
  *layout = NULL;
  if (!shared || --shared->users) return HM_OK;

  *link = shared->next;
  const hm_status status = hm_layout_destroy(&shared->layout);
  free(shared);
  return status;
}
