/* A sparsity pattern that never changes, counted by reference, with what is derived from it. Each derived part is
   built on the device when it is first asked for, and shared by all who use the structure. */
#pragma once

#include "device/arena.h"
#include "sparse/csr.h"
#include "sparse/sell/layout.h"
#include "sparse/triangular/schedule.h"

typedef struct hm_structure hm_structure;

/* The host's arrays are borrowed, and uploaded when needed. Before they change or go, call hm_structure_leave_host().
 */
HM_API hm_status hm_structure_from_host(const hm_pattern *pattern, hm_structure **structure);
/* Takes over the pattern's two arrays, on failure too. */
HM_API hm_status hm_structure_from_device(hm_csr *pattern, hm_structure **structure);
/* From now on, what needs a pattern that is not on the device fails. */
HM_API void hm_structure_leave_host(hm_structure *structure);

HM_API hm_structure *hm_structure_retain(hm_structure *structure);
/* Accepts NULL, and sets it. */
HM_API hm_status hm_structure_release(hm_structure **structure);

typedef struct {
  int32_t rows, columns, entries;
} hm_size;
HM_API hm_size hm_structure_size(const hm_structure *structure);

/* The pattern on the device, with NULL values. It stays there from now on. */
HM_API hm_status hm_structure_csr(hm_structure *structure, hm_csr *pattern);
/* Whether the columns of every row ascend strictly. Unless a layout was built, it puts the pattern on the device. */
HM_API hm_status hm_structure_is_sorted(hm_structure *structure, bool *sorted);
/* Entry p of the transpose, whose rows are sorted, is entry (*source)[p] of the structure. Not a new reference. */
HM_API hm_status hm_structure_transpose(hm_structure *structure, hm_structure **transpose, const int32_t **source);
/* The schedules of both triangles, for nodes of 1 to HM_LARGEST_NODE rows. It puts the pattern on the device. */
HM_API hm_status hm_structure_triangles(hm_structure *structure, int node_limit, const hm_triangles **triangles);
/* A layout does not keep the pattern on the device. It lasts until each who asked for it has released it. */
HM_API hm_status hm_structure_sell(hm_structure *structure, const hm_sell_request *request,
                                   const hm_sell_layout **layout);
HM_API hm_status hm_structure_release_sell(hm_structure *structure, const hm_sell_layout **layout);
/* Where each row starts, on the device; in the arena if the structure does not keep it there. */
HM_API hm_status hm_structure_row_starts(hm_structure *structure, hm_arena *arena, const int32_t **start);
