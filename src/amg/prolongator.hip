/* Each aggregate's QR factorisation is Gram-Schmidt's, with every projection made twice. It needs only sums, so an
   aggregate can reach over several ranks; and it keeps the rotations of a body that is far from the origin. */
#include "amg/prolongator.hpp"

#include "amg/scramble.hpp"

#include <limits>

namespace hm
{
namespace
{
/* The share of a mode that rounding can leave, if it depends on the modes before it. */
constexpr hm_real dependence = 64 * std::numeric_limits<hm_real>::epsilon();

/* Arrays by aggregate include the ghosts, and all ranks compute the same numbers for those. */
struct Factorisation {
  hm_csr membership, members; /* the second is the transpose of the first */
  const int32_t *source;
  int height, k;
  hm_scalar *q, *r;
  hm_scalar *dots;   /* by aggregate, of the column in work with each column up to itself */
  hm_real *before;   /* by aggregate, its length before the projections */
  uint8_t *replaced; /* by aggregate, whether that column is noise and no longer the mode */

  HM_DEVICE hm_real length(int32_t aggregate, int j) const { return sqrt(real_part(dots[(size_t)aggregate * k + j])); }
  HM_DEVICE bool depends(int32_t aggregate, int j) const
  {
    return length(aggregate, j) <= dependence * before[aggregate];
  }
};

/* Calls body(aggregate, row, place of the row) for each row of Q. */
template <class Body>
hm_status for_each_row(const char *name, Factorisation f, Body body)
{
  return for_each(
      name, (int64_t)f.membership.entries * f.height,
      HM_LAMBDA(int32_t row) { body(f.membership.column[row / f.height], f.q + (size_t)row * f.k, row); });
}

hm_status take_dots(hm_ranks *ranks, const Columns &aggregates, Factorisation f, int j)
{
  HM_TRY(for_each(
      "inner products of modes", (int64_t)f.members.rows * f.k, HM_LAMBDA(int32_t t) {
        const int32_t aggregate = t / f.k, i = t % f.k;
        hm_real sum = 0;
        for (int32_t p = f.members.start[aggregate]; i <= j && p < f.members.start[aggregate + 1]; p++) {
          const hm_scalar *row = f.q + (size_t)f.source[p] * f.height * f.k;
          for (int r = 0; r < f.height; r++, row += f.k) sum += real_part(row[i]) * real_part(row[j]);
        }
        f.dots[t] = from_real(sum);
      }));
  HM_TRY(aggregates.add_ghosts_to_owners(ranks, f.dots, f.k));
  return aggregates.fetch_ghosts(ranks, f.dots, f.k);
}

hm_status subtract_projections(Factorisation f, int j)
{
  HM_TRY(for_each(
      "coefficients of modes", (int64_t)f.members.rows * f.k, HM_LAMBDA(int32_t t) {
        hm_scalar *r = f.r + (size_t)t * f.k + j;
        if (t % f.k < j && !f.replaced[t / f.k]) *r = *r + f.dots[t];
      }));
  return for_each_row(
      "projections of modes", f, HM_LAMBDA(int32_t aggregate, hm_scalar * row, int32_t) {
        for (int i = 0; i < j; i++) row[j] = row[j] - f.dots[(size_t)aggregate * f.k + i] * row[i];
      });
}

/* Makes column j orthogonal to those before it, and leaves its length in the dots. */
hm_status project(hm_ranks *ranks, const Columns &aggregates, Factorisation f, int j)
{
  HM_TRY(take_dots(ranks, aggregates, f, j));
  HM_TRY(for_each(
      "lengths of modes", f.members.rows,
      HM_LAMBDA(int32_t aggregate) { f.before[aggregate] = f.length(aggregate, j); }));

  for (int pass = 0; j > 0 && pass < 2; pass++) {
    HM_TRY(subtract_projections(f, j));
    HM_TRY(take_dots(ranks, aggregates, f, j));
  }
  return HM_OK;
}

/* A column of zeros would make the coarse level singular, so noise takes the place of a dependent mode. */
hm_status replace_dependent(hm_ranks *ranks, const Columns &aggregates, Factorisation f, int j)
{
  Tally<1> dependent;
  int64_t before, all;
  HM_TRY(tally(
      "dependent modes", f.members.rows, &dependent,
      HM_LAMBDA(int32_t aggregate, Tally<1> & t) { t.sum[0] += f.replaced[aggregate] = f.depends(aggregate, j); }));
  HM_TRY(sum_over_ranks(ranks, (int64_t)dependent.sum[0], &before, &all));
  if (!all) return HM_OK;

  HM_TRY(for_each_row(
      "noise for modes", f, HM_LAMBDA(int32_t aggregate, hm_scalar * row, int32_t place) {
        if (f.replaced[aggregate])
          row[j] = from_real((hm_real)scramble((int64_t)place * f.k + j) / (hm_real)INT32_MAX - 1);
      }));
  return project(ranks, aggregates, f, j);
}

/* Even noise depends on the columns before it where an aggregate has fewer unknowns than modes. */
hm_status normalise(Factorisation f, int j)
{
  HM_TRY(for_each(
      "diagonals of aggregates", f.members.rows, HM_LAMBDA(int32_t aggregate) {
        if (!f.replaced[aggregate]) f.r[((size_t)aggregate * f.k + j) * f.k + j] = from_real(f.length(aggregate, j));
      }));
  return for_each_row(
      "normalised modes", f, HM_LAMBDA(int32_t aggregate, hm_scalar * row, int32_t) {
        row[j] = from_real(f.depends(aggregate, j) ? 0 : real_part(row[j]) / f.length(aggregate, j));
      });
}
} // namespace

hm_status orthogonalise(hm_ranks *ranks, const BlockPattern &p, const hm_scalar *modes, hm_scalar *p_values,
                        hm_scalar *coarse_modes)
{
  HM_ARENA(arena);
  const size_t aggregates = p.csr.columns, k = p.width, unit = p.unit();
  Factorisation f = {p.csr, {}, nullptr, p.height, p.width, p_values, nullptr, nullptr, nullptr, nullptr};
  hm_structure *transpose;
  HM_TRY(hm_check_size((int64_t)(aggregates * k), 0, 0));
  HM_TRY(hm_structure_transpose(p.structure.get(), &transpose, &f.source));
  HM_TRY(hm_structure_csr(transpose, &f.members));
  HM_TRY(HM_TEMPORARY(&arena, aggregates * k * k, &f.r));
  HM_TRY(HM_TEMPORARY(&arena, aggregates * k, &f.dots));
  HM_TRY(HM_TEMPORARY(&arena, aggregates, &f.before));
  HM_TRY(HM_TEMPORARY(&arena, aggregates, &f.replaced));
  HM_TRY(hm_set_bytes(f.r, 0, aggregates * k * k * sizeof *f.r));

  HM_TRY(for_each_entry(
      "modes of members", p.csr, p.unit(),
      HM_LAMBDA(int32_t i, int32_t q, int t) { p_values[q * unit + t] = from_real(real_part(modes[i * unit + t])); }));
  for (int j = 0; j < f.k; j++) {
    HM_TRY(hm_set_bytes(f.replaced, 0, aggregates));
    HM_TRY(project(ranks, p.columns, f, j));
    HM_TRY(replace_dependent(ranks, p.columns, f, j));
    HM_TRY(normalise(f, j));
  }
  return hm_copy(coarse_modes, f.r, p.columns.numbering.owned * k * k * sizeof *f.r);
}

hm_status damp_product(const BlockPattern &a, const hm_scalar *a_values, const ParallelProduct &ap,
                       const hm_scalar *p_values, hm_real weight, hm_scalar *smoothed)
{
  HM_ARENA(arena);
  const int height = a.height, width = ap.result.width;
  const hm_csr blocks = a.csr, p = ap.right.csr, result = ap.result.csr;
  hm_scalar *factor;
  HM_TRY(HM_TEMPORARY(&arena, (size_t)blocks.rows * height, &factor));

  /* As in PETSc, a row with a zero on the diagonal is not smoothed. */
  HM_TRY(for_each(
      "damping of rows", (int64_t)blocks.rows * height, HM_LAMBDA(int32_t row) {
        const int32_t i = row / height, r = row % height;
        const hm_scalar diagonal = a_values[((size_t)place_of(blocks, i, i) * height + r) * height + r];
        factor[row] = diagonal == zero() ? zero() : from_real(-weight) / diagonal;
      }));

  return for_each_entry(
      "smoothed prolongator", result, height * width, HM_LAMBDA(int32_t i, int32_t q, int t) {
        const int32_t old = place_of(p, i, result.column[q]);
        hm_scalar *value = smoothed + (size_t)q * height * width + t;
        *value =
            *value * factor[i * height + t / width] + (old < 0 ? zero() : p_values[(size_t)old * height * width + t]);
      });
}
} // namespace hm
