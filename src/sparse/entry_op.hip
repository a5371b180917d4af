#include "sparse/entry_op.h"

#include "sparse/sell/entries.hpp"

namespace hm
{
namespace
{
struct EntryOp {
  hm_entry_op op;
  hm_scalar factor;

  explicit EntryOp(const hm_entry_op &v) : op(v), factor(v.factor ? from_host(v.factor) : hm_scalar()) {}

  HM_DEVICE void operator()(int32_t i, int32_t j, int64_t place, hm_scalar *value) const
  {
    switch (op.kind) {
    case HM_LOAD: *value = op.in[op.map ? op.map[place] : place]; break;
    case HM_EXTRACT: op.out[place] = *value; break;
    case HM_ADD_SCALED: *value = *value + factor * op.in[place]; break;
    case HM_ZERO: *value = zero(); break;
    case HM_SCALE: *value = *value * factor; break;
    case HM_SHIFT:
      if (i == j) *value = *value + factor;
      break;
    case HM_SCALE_SIDES:
      if (op.in) *value = *value * op.in[i];
      if (op.right) *value = *value * op.right[j];
      break;
    case HM_READ_DIAGONAL:
      if (i == j) op.out[i] = *value;
      break;
    }
  }
};

/* A thread per entry, which looks up its row if it needs it, so that long rows cost no more than short ones. */
__global__ void apply_to_csr(hm_csr a, EntryOp apply)
{
  const int64_t p = thread_in_grid();
  if (p >= a.entries) return;
  const bool located = apply.op.kind >= HM_SHIFT;
  const int32_t row = located ? range_holding(a.start, a.rows, (int32_t)p) : 0;
  apply(row, located ? a.column[p] : 0, p, a.value + p);
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_csr_apply(const hm_csr *a, const hm_entry_op *op)
{
  return launch("CSR entries", threads_for(a->entries), apply_to_csr, *a, EntryOp(*op));
}

hm_status hm_sell_apply(const hm_sell *a, const hm_entry_op *op, int32_t *place, bool advance)
{
  const EntryOp apply(*op);
  hm_scalar *values = static_cast<hm_scalar *>(a->values);
  return for_each_entry(
      "SELL entries", *a, HM_LAMBDA(Entry e) { apply(e.row, e.column, e.place, values + e.value); }, place, advance);
}
