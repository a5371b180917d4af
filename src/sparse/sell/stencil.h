/* A pattern in which each node of a few rows meets the nodes at the same few distances. Its values can be stored by
   distance, with no index at all: as codes, or for a symmetric matrix those of the distances from zero up. */
#pragma once

#include "sparse/csr.h"
#include "sparse/sell/statistics.h"

enum { HM_MAX_POINTS = 32, HM_MAX_NODE_ROWS = 4 };

typedef struct {
  int32_t nodes, node_rows;
  int32_t points;                  /* zero if the pattern is no stencil */
  int32_t distance[HM_MAX_POINTS]; /* ascending */
  bool balanced;                   /* the distances come in pairs, and both triangles have as many entries */
} hm_stencil;

HM_API hm_status hm_find_stencil(const hm_csr *a, const hm_row_statistics *rows, hm_stencil *stencil);

/* Each entry of a node's block at one distance has a plane of values, with a place for every node. The planes start on
   lines of the cache, an odd number apart so that they fall on different channels of the memory. */
#define HM_PLANE_LENGTH(nodes) ((((size_t)(nodes) + 31) / 32 | 1) * 32)

/* Codes are read in words of four, and the points are padded to fill whole words. */
#define HM_CODED_POINTS(s) ((s)->node_rows % 2 ? ((s)->points + 3) / 4 * 4 : (s)->points)

static inline size_t hm_stencil_code_bytes(const hm_stencil *s)
{
  return HM_PLANE_LENGTH(s->nodes) * (size_t)(HM_CODED_POINTS(s) * s->node_rows * s->node_rows);
}

static inline size_t hm_stencil_half_bytes(const hm_stencil *s)
{
  return HM_PLANE_LENGTH(s->nodes) * (size_t)((s->points + 1) / 2 * s->node_rows * s->node_rows) * sizeof(hm_scalar);
}
