#include "sparse/sell/compress.h"

#include "device/pending.hpp"
#include "sparse/sell/entries.hpp"
#include "sparse/sell/key_set.hpp"

#include <cfloat>

namespace hm
{
namespace
{
constexpr uint64_t nowhere = UINT64_MAX;
using ValueSet = KeySet<HM_CODE_COUNT>;

HM_DEVICE uint64_t bits_of(hm_real part)
{
  Bits bits;
  memcpy(&bits, &part, sizeof bits);
  return bits;
}

#if HM_COMPLEX
/* Two complex numbers can share a key, which check_keys() notices. */
HM_DEVICE uint64_t key_of(hm_scalar v) { return mix_bits(mix_bits(bits_of(v.im))) + bits_of(v.re); }
HM_DEVICE bool same_bits(hm_scalar a, hm_scalar b)
{
  return bits_of(a.re) == bits_of(b.re) && bits_of(a.im) == bits_of(b.im);
}
#else
HM_DEVICE uint64_t key_of(hm_scalar v) { return bits_of(v); }
HM_DEVICE bool same_bits(hm_scalar a, hm_scalar b) { return bits_of(a) == bits_of(b); }
#endif

/* Each thread takes a share of more values than 32 bits may count, until body(place) returns false. */
template <class Body>
__global__ void each_value(size_t count, Body body)
{
  for (size_t p = thread_in_grid(); p < count && body(p);) p += (size_t)gridDim.x * blockDim.x;
}

template <class Body>
hm_status for_each_value(const char *name, size_t count, Body body)
{
  const size_t resident = (size_t)hm_device()->compute_units * hm_device()->threads_per_unit;
  return launch(name, threads_for((int64_t)(count < resident ? count : resident)), each_value<Body>, count, body);
}

/* One block, with a thread for each code. It posts 1 if few values are possible, plus 2 if symmetry is. */
__global__ void check_counterexamples(const hm_counterexamples *known, const hm_scalar *values, hm_scalar *verdict)
{
  __shared__ hm_scalar value[HM_CODE_COUNT];
  __shared__ int may_be_few;
  const int me = thread_in_block();
  const uint64_t place = known->distinct[me], *pair = known->unequal;
  value[me] = place == nowhere ? zero() : values[place];
  const bool unequal = known->lacks_image == 1 || (pair[1] != nowhere && !same_bits(values[pair[0]], values[pair[1]]));
  if (me == 0) may_be_few = 0;
  __syncthreads();

  bool repeats = place == nowhere;
  for (int k = 1; k <= HM_CODE_COUNT / 2; k++) repeats |= same_bits(value[me], value[(me + k) % HM_CODE_COUNT]);
  if (repeats) may_be_few = 1;
  __syncthreads();
  if (me == 0) *verdict = from_real((hm_real)(may_be_few + (unequal ? 0 : 2)));
}

hm_status check_keys(const hm_scalar *values, size_t count, ValueSet *set, const hm_scalar *dictionary)
{
  return for_each_value(
      "keys of values", count, HM_LAMBDA(size_t p) {
        if (set->is_full()) return false;
        if (!same_bits(dictionary[set->find(key_of(values[p]))], values[p])) set->give_up();
        return true;
      });
}

struct Places {
  hm_stencil s;

  /* Of the entry's block among the stencil's, and of the entry in that block. */
  HM_DEVICE size_t slot(int32_t row, int32_t column, int first_point) const
  {
    const int32_t distance = column / s.node_rows - row / s.node_rows;
    int point = 0;
    HM_UNROLL for (int p = 0; p < HM_MAX_POINTS; p++) point += p < s.points && s.distance[p] < distance;
    return (size_t)((point - first_point) * s.node_rows + row % s.node_rows) * s.node_rows + column % s.node_rows;
  }

  HM_DEVICE size_t code(const Entry &e) const
  {
    const size_t k = slot(e.row, e.column, 0);
    return (k / 4 * HM_PLANE_LENGTH(s.nodes) + e.row / s.node_rows) * 4 + k % 4;
  }

  HM_DEVICE bool in_half(const Entry &e) const { return e.column / s.node_rows >= e.row / s.node_rows; }

  HM_DEVICE size_t half(int32_t row, int32_t column) const
  {
    return slot(row, column, s.points / 2) * HM_PLANE_LENGTH(s.nodes) + row / s.node_rows;
  }
};

HM_DEVICE hm_scalar &value_at(const hm_sell &a, const Entry &e) { return static_cast<hm_scalar *>(a.values)[e.value]; }

struct Asymmetry {
  int32_t row, column;
  int has_marker; /* a value looks like an absent one */
};

/* Both triangles have as many entries, so it is enough that each of the lower has its image. */
hm_status find_asymmetry(hm_sell a, Places at, const hm_scalar *half, hm_counterexamples *known, Asymmetry *found)
{
  return for_each_entry(
      "symmetry", a, HM_LAMBDA(Entry e) {
        if (pending(value_at(a, e))) found->has_marker = 1;
        if (e.column >= e.row || same_bits(value_at(a, e), half[at.half(e.column, e.row)])) return;
        if (load_fresh(&known->found_unequal) == 1 || atomicMax(&known->found_unequal, 1) == 1) return;
        found->row = e.row;
        found->column = e.column;
        known->unequal[0] = e.value;
        known->unequal[1] = nowhere;
        known->lacks_image = 1;
      });
}

hm_status find_image(const hm_sell &a, Asymmetry of, hm_counterexamples *known)
{
  return for_each_entry(
      "image of an entry", a, HM_LAMBDA(Entry e) {
        if (e.row != of.column || e.column != of.row) return;
        known->unequal[1] = e.value;
        known->lacks_image = 0;
      });
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_check_counterexamples(const hm_counterexamples *known, const hm_scalar *values, hm_chances *chances)
{
  hm_mailbox mailbox;
  hm_scalar verdict;
  hm_real flags;
  HM_TRY(hm_mailbox_open(1, &mailbox));
  HM_TRY(launch("counterexamples", {1, HM_CODE_COUNT}, check_counterexamples, known, values, mailbox.result));
  HM_TRY(hm_mailbox_collect(1, &verdict));

  memcpy(&flags, &verdict, sizeof flags);
  *chances = {((int)flags & 1) != 0, ((int)flags & 2) != 0};
  return HM_OK;
}

hm_status hm_find_values(const hm_scalar *values, size_t count, hm_counterexamples *known, hm_arena *arena,
                         hm_dictionary *d)
{
  ValueSet *set;
  hm_scalar *dictionary = d->values;
  int last;
  HM_TRY(HM_TEMPORARY(arena, 1, &set));
  HM_TRY(hm_set_bytes(set, 0xff, sizeof *set));
  HM_TRY(hm_set_bytes(dictionary, 0, HM_CODE_COUNT * sizeof *dictionary));

  const auto collect = HM_LAMBDA(size_t p)
  {
    constexpr size_t values_between_looks = 16;
    const int code = set->insert(key_of(values[p]));
    if (code >= 0 && code < HM_CODE_COUNT) {
      dictionary[code] = values[p];
      known->distinct[code] = p;
    }
    return p / ((size_t)gridDim.x * blockDim.x) % values_between_looks || !set->is_full();
  };
  /* A single block goes first, so that the many do not all contend for the common values. */
  constexpr size_t sample = 16 * (size_t)default_block;
  HM_TRY(launch("first values", {1}, each_value<decltype(collect)>, count < sample ? count : sample, collect));
  HM_TRY(for_each_value("distinct values", count, collect));
  if (HM_COMPLEX) HM_TRY(check_keys(values, count, set, dictionary));

  HM_TRY(hm_download(&last, &set->last_number, sizeof last));
  d->count = last < HM_NO_CODE ? last + 1 : 0;
  d->index = set;
  return HM_OK;
}

hm_status hm_encode_values(const hm_dictionary *d, const hm_scalar *values, size_t count, uint8_t *codes)
{
  const ValueSet *set = static_cast<const ValueSet *>(d->index);
  return for_each_value(
      "codes", count, HM_LAMBDA(size_t p) {
        codes[p] = (uint8_t)set->find(key_of(values[p]));
        return true;
      });
}

hm_status hm_decode_values(const hm_scalar *dictionary, const uint8_t *codes, size_t count, hm_scalar *values)
{
  return for_each_value(
      "values of codes", count, HM_LAMBDA(size_t p) {
        values[p] = dictionary[codes[p]];
        return true;
      });
}

hm_status hm_encode_stencil(const hm_dictionary *d, const hm_sell *sell, const hm_stencil *s, uint8_t *codes)
{
  const ValueSet *set = static_cast<const ValueSet *>(d->index);
  const hm_sell a = *sell;
  const Places at{*s};
  HM_TRY(hm_set_bytes(codes, HM_NO_CODE, hm_stencil_code_bytes(s)));
  return for_each_entry(
      "codes of a stencil", a, HM_LAMBDA(Entry e) { codes[at.code(e)] = (uint8_t)set->find(key_of(value_at(a, e))); });
}

hm_status hm_decode_stencil(const hm_scalar *dictionary, const uint8_t *codes, const hm_stencil *s, const hm_sell *sell)
{
  const hm_sell a = *sell;
  const Places at{*s};
  return for_each_entry(
      "values of a stencil", a, HM_LAMBDA(Entry e) { value_at(a, e) = dictionary[codes[at.code(e)]]; });
}

hm_status hm_halve_stencil(const hm_sell *sell, const hm_stencil *s, hm_counterexamples *known, hm_scalar *half,
                           bool *symmetric)
{
  HM_ARENA(arena);
  const hm_sell a = *sell;
  const Places at{*s};
  Asymmetry *on_device, found;
  HM_TRY(HM_TEMPORARY(&arena, 1, &on_device));
  HM_TRY(hm_set_bytes(on_device, 0xff, sizeof *on_device));
  HM_TRY(hm_set_bytes(&known->found_unequal, 0, sizeof known->found_unequal));
  HM_TRY(hm_set_bytes(half, 0xff, hm_stencil_half_bytes(s)));

  HM_TRY(for_each_entry(
      "half of a stencil", a, HM_LAMBDA(Entry e) {
        if (at.in_half(e)) half[at.half(e.row, e.column)] = value_at(a, e);
      }));
  HM_TRY(find_asymmetry(a, at, half, known, on_device));
  HM_TRY(hm_download(&found, on_device, sizeof found));

  *symmetric = found.row < 0 && found.has_marker < 0;
  return found.row < 0 ? HM_OK : find_image(a, found, known);
}

hm_status hm_restore_stencil(const hm_scalar *half, const hm_stencil *s, const hm_sell *sell)
{
  const hm_sell a = *sell;
  const Places at{*s};
  return for_each_entry(
      "whole of a stencil", a,
      HM_LAMBDA(Entry e) { value_at(a, e) = half[at.half(smaller(e.row, e.column), larger(e.row, e.column))]; });
}

hm_status hm_round_values(const hm_scalar *values, size_t count, void *singles, bool *fit)
{
  HM_ARENA(arena);
  auto *rounded = static_cast<SingleValues::Stored *>(singles);
  int *outside, found;
  HM_TRY(HM_TEMPORARY(&arena, 1, &outside));
  HM_TRY(hm_set_bytes(outside, 0, sizeof *outside));
  HM_TRY(for_each_value(
      "rounded values", count, HM_LAMBDA(size_t p) {
        const hm_real size = magnitude(values[p]);
        if (size > FLT_MAX || (size != 0 && size < FLT_MIN)) *outside = 1;
        else rounded[p] = SingleValues::round(values[p]);
        return true;
      }));
  HM_TRY(hm_download(&found, outside, sizeof found));
  *fit = !found;
  return HM_OK;
}
