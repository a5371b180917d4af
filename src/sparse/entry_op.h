/* An operation on every stored entry of a matrix on the device, in either format. */
#pragma once

#include "device/vendor_sparse.h"
#include "sparse/sell/sell.h"

/* For the entry at (i, j), with value v, whose place in CSR order is p: */
typedef enum {
  HM_LOAD,          /* v = in[map[p]], or in[p] without a map */
  HM_EXTRACT,       /* out[p] = v */
  HM_ADD_SCALED,    /* v += factor in[p] */
  HM_ZERO,          /* v = 0 */
  HM_SCALE,         /* v *= factor */
  HM_SHIFT,         /* v += factor, if i == j */
  HM_SCALE_SIDES,   /* v *= in[i] right[j]; either may be NULL */
  HM_READ_DIAGONAL, /* out[i] = v, if i == j */
} hm_entry_op_kind;

typedef struct {
  hm_entry_op_kind kind;
  const hm_scalar *factor; /* on the host */
  const hm_scalar *in, *right;
  const int32_t *map;
  hm_scalar *out;
} hm_entry_op;

static inline bool hm_entry_op_needs_places(const hm_entry_op *op) { return op->kind <= HM_ADD_SCALED; }
static inline bool hm_entry_op_writes(const hm_entry_op *op)
{
  return op->kind != HM_EXTRACT && op->kind != HM_READ_DIAGONAL;
}
static inline bool hm_entry_op_needs_indices(const hm_entry_op *op) { return op->kind >= HM_SHIFT; }

/* The pattern is read only if the operation needs indices. */
HM_API hm_status hm_csr_apply(const hm_csr *a, const hm_entry_op *op);
/* The values must be stored in full. place[i] is where row i's entries in this layout start in CSR order; NULL if the
   op needs no places. With `advance`, it is moved past them, ready for the layout that holds the next columns. */
HM_API hm_status hm_sell_apply(const hm_sell *a, const hm_entry_op *op, int32_t *place, bool advance);
