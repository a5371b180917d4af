/* A matrix in SELL form on the device. */
#pragma once

#include "sparse/entry_op.h"
#include "sparse/sell/pack.h"

typedef struct hm_sell_matrix hm_sell_matrix;

/* The values start as zero. */
hm_status hm_sell_create(const hm_pattern *a, const hm_sell_request *request, hm_sell_matrix **matrix);
hm_status hm_sell_destroy(hm_sell_matrix **matrix);
const hm_sell_info *hm_sell_describe(const hm_sell_matrix *matrix);
hm_status hm_sell_zero(hm_sell_matrix *matrix);
hm_status hm_sell_matrix_visit(hm_sell_matrix *matrix, const hm_entry_op *visit);
hm_status hm_sell_multiply(const hm_sell_matrix *matrix, const hm_multiply *m);
