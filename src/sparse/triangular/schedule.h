/* The order in which the two triangles of a pattern are solved. It depends on the pattern alone, so a structure keeps
   it for SOR and ILU(0) alike. All arrays are on the device. */
#pragma once

#include "device/vendor_sparse.h"

#include <stdbool.h>

enum { HM_LOWER, HM_UPPER };
enum { HM_LARGEST_NODE = 5 }; /* PETSc's limit for an inode */

/* Rows are put in an order in which each follows those it needs; a row's number in it is its position.
   A task is a wavefront's work: rows at consecutive positions that do not need each other, with 2^lane_bits lanes
   each. Its entries are stored step by step, (rows << lane_bits) at a time. */
typedef struct __attribute__((aligned(16))) {
  uint32_t first_entry;
  int32_t first_position, steps;
  uint16_t rows, lane_bits;
} hm_task;

typedef struct {
  int32_t size, task_count, entries, levels;
  bool lower;
  int32_t *edge; /* by row: the place in the CSR arrays where the lower triangle ends, or the upper begins */
  hm_task *tasks;
  int32_t *row;      /* by position */
  int32_t *position; /* by row */
  int32_t *needs;    /* per entry: a position, or -1 for padding */
} hm_schedule;

HM_API hm_status hm_schedule_arrange(const hm_schedule *schedule, const int32_t *by_row, int32_t *by_position);

/* Neighbouring rows with the same columns are cut into nodes of up to `node_limit` rows, as PETSc cuts its inodes.
   The triangles leave out each node's square block on the diagonal. */
typedef struct {
  int node_limit;
  int32_t nodes;
  bool exist;       /* false, with no arrays, unless the pattern is square and every row lists its lower triangle,
                       then its node's whole block in order, then its upper triangle */
  uint8_t *in_node; /* by row: the rows before it in its node. NULL for a limit of one */
  hm_schedule side[2];
  int32_t *lower_position; /* by position in the upper triangle */
} hm_triangles;

/* Destroy them after a failure too. */
HM_API hm_status hm_triangles_create(const hm_csr *pattern, int node_limit, hm_triangles *triangles);
HM_API hm_status hm_triangles_destroy(hm_triangles *triangles);
