/* Successive over-relaxation, row by row or node by node. The matrix needs no host copy. Vectors are on the device,
   and b is never x. */
#pragma once

#include "sparse/matrix.h"
#include "sparse/triangular/node_blocks.h"

typedef struct hm_sor hm_sor;

typedef struct {
  hm_relaxation relaxation; /* 1 and 0 where nodes have several rows */
  int node_limit;
} hm_sor_settings;

typedef enum { HM_SOR_READY, HM_SOR_NO_TRIANGLES, HM_SOR_SINGULAR } hm_sor_state;

/* Makes *sor, which may be NULL or left from any other call, fit the matrix as it is now. It keeps a reference to the
   matrix, and does no work if nothing has changed. Only with HM_SOR_READY may the functions below be called. */
HM_API hm_status hm_sor_prepare(hm_sor **sor, hm_matrix *matrix, hm_sor_settings settings, hm_sor_state *state);
/* Whether that would do no work. If so, `state` is what it would give. */
HM_API bool hm_sor_is_prepared(const hm_sor *sor, hm_matrix *matrix, hm_sor_settings settings, hm_sor_state *state);
/* Accepts NULL, and sets it. */
HM_API hm_status hm_sor_destroy(hm_sor **sor);

typedef struct {
  bool forward, backward, zero_guess;
  int64_t count;
} hm_sor_sweeps;
HM_API hm_status hm_sor_relax(const hm_sor *sor, hm_sor_sweeps sweeps, const hm_scalar *b, hm_scalar *x);

/* With A = L + D + U and the relaxed diagonal E: */
/* x = (L + E)^-1 A (U + E)^-1 b, by Eisenstat's trick. */
HM_API hm_status hm_sor_eisenstat(const hm_sor *sor, const hm_scalar *b, hm_scalar *x);
/* y = alpha D x + z, where z may be NULL. */
HM_API hm_status hm_sor_multiply_diagonal(const hm_sor *sor, hm_real alpha, const hm_scalar *x, const hm_scalar *z,
                                          hm_scalar *y);
/* x = (U + (D + shift) / omega) b, for nodes of one row. */
HM_API hm_status hm_sor_multiply_upper(const hm_sor *sor, hm_real shift, const hm_scalar *b, hm_scalar *x);
