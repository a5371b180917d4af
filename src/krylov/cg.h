/* The vector steps of the conjugate gradient method, which take their scalars from the device.

   Iteration k has a residual r, its preconditioned form z, a direction p and w = A p. No call waits except
   hm_cg_get(). The sums of the last few iterations are kept. */
#pragma once

#include "device/device.h"

typedef struct hm_cg hm_cg;

/* The sums of z[i] r[i], of the squared magnitudes of r or z, and of w[i] p[i]. If the method is Hermitian, r and p
   are conjugated. */
typedef enum { HM_CG_RZ, HM_CG_SQUARES, HM_CG_CURVATURE, HM_CG_SUMS } hm_cg_sum;

HM_API hm_status hm_cg_create(hm_cg **cg);
/* Accepts NULL, and sets it. */
HM_API hm_status hm_cg_destroy(hm_cg **cg);
/* Begins a solve with vectors of n entries. */
HM_API void hm_cg_start(hm_cg *cg, int64_t n, bool hermitian);

/* Waits for a sum that has been asked for. */
HM_API hm_status hm_cg_get(hm_cg *cg, int64_t k, hm_cg_sum sum, hm_scalar *value);
/* Replaces one that has been got, as by the total of all ranks. */
HM_API void hm_cg_set(hm_cg *cg, int64_t k, hm_cg_sum sum, const hm_scalar *value);

/* z is the array if there is one, else `scale` times r if there is that, else r. */
typedef struct {
  hm_scalar *r;
  const hm_scalar *z, *scale;
} hm_cg_residual;

/* The sums that a pass over the residual is to take. */
typedef struct {
  bool rz, squares;
  bool of_z; /* the squares */
} hm_cg_wanted;

HM_API hm_status hm_cg_measure(hm_cg *cg, int64_t k, const hm_cg_residual *residual, hm_cg_wanted wanted);
/* Where on the device a multiply is to leave the curvature. */
HM_API hm_status hm_cg_expect_curvature(hm_cg *cg, int64_t k, hm_scalar **address);
/* Takes it from the vectors instead. */
HM_API hm_status hm_cg_measure_curvature(hm_cg *cg, int64_t k, const hm_scalar *p, const hm_scalar *w);

/* r -= alpha w, and the sums of iteration k + 1. If the method has broken down, alpha is zero and r stays as it is:
   when rz or the curvature is zero or not finite, or has the other sign than in the iteration before. The sign of a
   complex rz is not looked at. */
HM_API hm_status hm_cg_step(hm_cg *cg, int64_t k, const hm_scalar *w, const hm_cg_residual *residual,
                            hm_cg_wanted wanted);
/* x += alpha p with the last step's alpha, unless x is NULL; then p = z + beta p, unless the residual is NULL. */
HM_API hm_status hm_cg_advance(hm_cg *cg, int64_t k, const hm_cg_residual *residual, hm_scalar *p, hm_scalar *x);
