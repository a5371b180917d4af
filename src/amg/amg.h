/* Smoothed aggregation on the device: one coarsening, from a matrix to its prolongator and its Galerkin product.
   Every step is collective, and gives the same bits on every run. */
#pragma once

#include "amg/ranks.h"
#include "sparse/matrix.h"

/* One rank's rows of a matrix. */
typedef struct {
  hm_matrix *block[2];    /* the columns that this rank owns, and the others; the second is NULL on a single rank */
  int64_t *ghost_columns; /* on the device: the global number of each column of the second block, ascending */
  int64_t first_column;
  int row_block, column_block; /* the unknowns of a node */
} hm_parallel_matrix;

HM_API hm_status hm_parallel_matrix_release(hm_parallel_matrix *matrix);

typedef struct {
  double threshold; /* of an edge's strength; with a negative one every stored entry is an edge */
  int distance;     /* the roots of aggregates are more than this many edges apart: 1 or 2 */
  int passes;       /* with more than one, the aggregates are aggregated in turn */
  bool by_degree;   /* nodes with few neighbours are the first to become roots */
  int modes;        /* of the near-null space, which is the unknowns of a coarse node */
  hm_format format; /* of the matrices that are made */
} hm_amg_settings;

typedef struct hm_amg hm_amg;

/* The steps, in this order. After a failure only hm_amg_destroy() may follow. The square matrix `a` must not be used
   in other ways until hm_amg_finish(). */
HM_API hm_status hm_amg_create(hm_ranks *ranks, const hm_parallel_matrix *a, const hm_amg_settings *settings,
                               hm_amg **created);
/* `aggregates` gets their number over all ranks. If that is zero, there is no coarse level. */
HM_API hm_status hm_amg_aggregate(hm_amg *amg, hm_ranks *ranks, int64_t *aggregates);
/* A near-null space has a row of `modes` numbers for each row of its matrix. The caller frees the coarse one. */
HM_API hm_status hm_amg_tentative(hm_amg *amg, hm_ranks *ranks, const hm_scalar *modes, hm_scalar **coarse_modes);
/* P = (I - weight D^-1 A) P, any number of times. */
HM_API hm_status hm_amg_smooth(hm_amg *amg, hm_ranks *ranks, hm_real weight);
/* Makes P and P^T A P, which the caller releases on failure too. */
HM_API hm_status hm_amg_galerkin(hm_amg *amg, hm_ranks *ranks, hm_parallel_matrix *p, hm_parallel_matrix *coarse);
/* Frees all but the patterns. */
HM_API void hm_amg_finish(hm_amg *amg);

/* New values for `coarse`, from matrices with the patterns of the first time. */
HM_API hm_status hm_amg_galerkin_again(hm_amg *amg, hm_ranks *ranks, const hm_parallel_matrix *a,
                                       const hm_parallel_matrix *p, const hm_parallel_matrix *coarse);
HM_API void hm_amg_destroy(hm_amg **amg);
