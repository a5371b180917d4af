/* Each aggregate's QR factorisation goes through the Cholesky factor of the modes' inner products. Those are sums, so
   an aggregate can reach over several ranks; and P R gives back the modes even where P is not quite orthonormal. */
#include "amg/prolongator.hpp"

#include <limits>

namespace hm
{
namespace
{
/* What is left of a mode's square after rounding, if it depends on the modes before it. */
constexpr hm_real dependence = (HM_SINGLE ? 64 : 4096) * std::numeric_limits<hm_real>::epsilon();

/* `members` has a row for each aggregate. A thread has one number of a k x k matrix. */
hm_status inner_products(hm_csr members, int height, int k, const hm_scalar *modes, hm_scalar *gram)
{
  HM_TRY(hm_check_size(0, 0, (int64_t)members.rows * k * k));
  return for_each(
      "inner products of modes", (int64_t)members.rows * k * k, HM_LAMBDA(int32_t t) {
        const int32_t aggregate = t / (k * k), first = t / k % k, second = t % k;
        hm_real sum = 0;
        for (int32_t p = members.start[aggregate]; first <= second && p < members.start[aggregate + 1]; p++) {
          const hm_scalar *row = modes + (size_t)members.column[p] * height * k;
          for (int r = 0; r < height; r++, row += k) sum += real_part(row[first]) * real_part(row[second]);
        }
        gram[t] = from_real(sum);
      });
}

/* The upper triangle becomes R, with a row of zeros for each dependent mode. */
HM_DEVICE void factor_in_place(hm_scalar *r, ptrdiff_t k)
{
  for (ptrdiff_t i = 0; i < k; i++) {
    hm_real pivot = 0;
    for (ptrdiff_t j = i; j < k; j++) {
      hm_real rest = real_part(r[i * k + j]);
      for (ptrdiff_t above = 0; above < i; above++) rest -= real_part(r[above * k + i]) * real_part(r[above * k + j]);

      if (j == i && rest > dependence * real_part(r[i * k + i])) pivot = sqrt(rest);
      r[i * k + j] = from_real(pivot > 0 ? rest / pivot : 0);
    }
  }
}

/* q R = row */
HM_DEVICE void solve_row(const hm_scalar *row, const hm_scalar *r, ptrdiff_t k, hm_scalar *q)
{
  for (ptrdiff_t j = 0; j < k; j++) {
    hm_real rest = real_part(row[j]);
    for (ptrdiff_t i = 0; i < j; i++) rest -= real_part(q[i]) * real_part(r[i * k + j]);

    const hm_real pivot = real_part(r[j * k + j]);
    q[j] = from_real(pivot > 0 ? rest / pivot : 0);
  }
}
} // namespace

hm_status orthogonalise(hm_ranks *ranks, const BlockPattern &p, const hm_scalar *modes, hm_scalar *p_values,
                        hm_scalar *coarse_modes)
{
  HM_ARENA(arena);
  const int height = p.height, k = p.width;
  const int32_t owned = p.columns.numbering.owned, *source;
  const hm_csr m = p.csr;
  hm_structure *transpose;
  hm_csr members;
  hm_scalar *r;
  HM_TRY(hm_structure_transpose(p.structure.get(), &transpose, &source));
  HM_TRY(hm_structure_csr(transpose, &members));
  HM_TRY(HM_TEMPORARY(&arena, (size_t)m.columns * k * k, &r));

  HM_TRY(inner_products(members, height, k, modes, r));
  HM_TRY(p.columns.add_ghosts_to_owners(ranks, r, k * k));
  HM_TRY(for_each(
      "factors of aggregates", owned, HM_LAMBDA(int32_t j) { factor_in_place(r + (size_t)j * k * k, k); }));
  HM_TRY(p.columns.fetch_ghosts(ranks, r, k * k));
  HM_TRY(hm_copy(coarse_modes, r, (size_t)owned * k * k * sizeof *r));

  return for_each_entry(
      "tentative prolongator", m, height, HM_LAMBDA(int32_t i, int32_t q, int row) {
        solve_row(modes + ((size_t)i * height + row) * k, r + (size_t)m.column[q] * k * k, k,
                  p_values + ((size_t)q * height + row) * k);
      });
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
