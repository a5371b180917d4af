/* What the choice of layout knows about a matrix. */
#pragma once

#include "device/tuning.h"
#include "sparse/csr.h"

typedef struct {
  int64_t rows, columns, entries, empty_rows, longest_row;
  double mean_row, row_deviation; /* over the rows that are not empty */
  /* From a sample of the rows: */
  double scattered; /* the share of entries that read a part of x which nearby rows neither read nor approach */
  double distant;   /* the same, with the reach of a compute unit's own cache in place of the last level's */
  double repeated;  /* the share of entries in rows that repeat the row before, as it is or moved by one column */
} hm_row_statistics;

HM_API hm_status hm_measure_rows(const hm_csr *a, const hm_target *target, hm_row_statistics *statistics);
