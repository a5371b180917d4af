#include "amg/amg.h"

#include "amg/aggregate.hpp"
#include "amg/blocks.hpp"
#include "amg/galerkin.hpp"
#include "amg/graph.hpp"
#include "amg/prolongator.hpp"

#include <new>

using namespace hm;

struct hm_amg {
  hm_amg_settings settings = {};
  BlockPattern a, graph, p;
  Galerkin galerkin;

  /* Until hm_amg_finish(). */
  hm_arena a_arena = {}, p_arena = {};
  const hm_scalar *a_values = nullptr;
  hm_scalar *p_values = nullptr;
};

static hm_status check_diagonal(hm_csr a)
{
  Tally<1> missing;
  HM_TRY(tally(
      "missing diagonal", a.rows, &missing, HM_LAMBDA(int32_t i, Tally<1> & t) { t.sum[0] += place_of(a, i, i) < 0; }));
  return missing.sum[0] ? hm_fail(HM_ERROR_UNSUPPORTED, "a row has no diagonal entry") : HM_OK;
}

hm_status hm_amg_create(hm_ranks *ranks, const hm_parallel_matrix *a, const hm_amg_settings *settings, hm_amg **created)
{
  hm_amg *amg = *created = new (std::nothrow) hm_amg;
  if (!amg) return hm_fail(HM_ERROR_HOST_MEMORY, "Out of host memory for a level of multigrid");
  amg->settings = *settings;

  HM_TRY(pattern_of_blocks(ranks, *a, &amg->a));
  HM_TRY(check_diagonal(amg->a.csr));
  HM_TRY(values_of_blocks(*a, amg->a, &amg->a_arena, &amg->a_values));
  return strong_graph(ranks, amg->a, amg->a_values, settings->threshold, &amg->graph);
}

hm_status hm_amg_aggregate(hm_amg *amg, hm_ranks *ranks, int64_t *aggregates)
{
  int64_t before;
  HM_TRY(find_aggregates(ranks, amg->graph, amg->settings, amg->a.height < amg->settings.modes, &amg->p));
  amg->graph = {};

  amg->p.height = amg->a.height;
  amg->p.width = amg->settings.modes;
  return sum_over_ranks(ranks, amg->p.columns.numbering.owned, &before, aggregates);
}

hm_status hm_amg_tentative(hm_amg *amg, hm_ranks *ranks, const hm_scalar *modes, hm_scalar **coarse_modes)
{
  const BlockPattern &p = amg->p;
  HM_TRY(HM_NEW((size_t)p.columns.numbering.owned * p.width * p.width, coarse_modes));
  HM_TRY(p.new_values(&amg->p_arena, &amg->p_values));
  return orthogonalise(ranks, p, modes, amg->p_values, *coarse_modes);
}

hm_status hm_amg_smooth(hm_amg *amg, hm_ranks *ranks, hm_real weight)
{
  HM_ARENA(arena);
  ParallelProduct ap;
  hm_scalar *smoothed;
  HM_TRY(plan_product(ranks, amg->a, amg->p, &ap));
  HM_TRY(ap.result.new_values(&arena, &smoothed));
  HM_TRY(multiply_blocks(ranks, ap, amg->a, amg->a_values, amg->p_values, smoothed));
  HM_TRY(damp_product(amg->a, amg->a_values, ap, amg->p_values, weight, smoothed));

  std::swap(arena, amg->p_arena);
  amg->p_values = smoothed;
  amg->p = std::move(ap.result);
  return HM_OK;
}

/* An aggregate with fewer unknowns than modes has columns of zeros in P, and so rows of zeros in the product. A one
   on the diagonal keeps such an unknown apart without making the level singular. */
static hm_status fill_zero_diagonal(hm_csr c, int k)
{
  return for_each(
      "zeros on the diagonal", (int64_t)c.rows * k, HM_LAMBDA(int32_t row) {
        const int32_t i = row / k, r = row % k, place = place_of(c, i, i);
        bool empty = place >= 0 && c.value[((size_t)place * k + r) * k + r] == zero();
        for (int32_t p = c.start[i]; empty && p < c.start[i + 1]; p++)
          for (int s = 0; s < k; s++) empty &= c.value[((size_t)p * k + r) * k + s] == zero();
        if (empty) c.value[((size_t)place * k + r) * k + r] = from_real(1);
      });
}

static hm_status set_coarse_values(const hm_amg *amg, hm_ranks *ranks, const hm_scalar *a_values,
                                   const hm_scalar *p_values, const hm_parallel_matrix &coarse)
{
  HM_ARENA(arena);
  const BlockPattern &c = amg->galerkin.result;
  hm_scalar *values;
  HM_TRY(c.new_values(&arena, &values));
  HM_TRY(compute_galerkin(ranks, amg->galerkin, amg->a, a_values, amg->p, p_values, values));
  HM_TRY(fill_zero_diagonal(c.with(values), c.width));
  return set_scalar_values(c, values, coarse);
}

hm_status hm_amg_galerkin(hm_amg *amg, hm_ranks *ranks, hm_parallel_matrix *p, hm_parallel_matrix *coarse)
{
  HM_TRY(plan_galerkin(ranks, amg->a, amg->p, &amg->galerkin));
  HM_TRY(create_scalar_matrix(ranks, amg->galerkin.result, amg->settings.format, coarse));
  HM_TRY(set_coarse_values(amg, ranks, amg->a_values, amg->p_values, *coarse));

  HM_TRY(create_scalar_matrix(ranks, amg->p, amg->settings.format, p));
  return set_scalar_values(amg->p, amg->p_values, *p);
}

void hm_amg_finish(hm_amg *amg)
{
  hm_arena_end(&amg->a_arena);
  hm_arena_end(&amg->p_arena);
}

hm_status hm_amg_galerkin_again(hm_amg *amg, hm_ranks *ranks, const hm_parallel_matrix *a, const hm_parallel_matrix *p,
                                const hm_parallel_matrix *coarse)
{
  HM_ARENA(arena);
  const hm_scalar *a_values, *p_values;
  HM_TRY(values_of_blocks(*a, amg->a, &arena, &a_values));
  HM_TRY(values_of_blocks(*p, amg->p, &arena, &p_values));
  return set_coarse_values(amg, ranks, a_values, p_values, *coarse);
}

void hm_amg_destroy(hm_amg **amg)
{
  if (*amg) hm_amg_finish(*amg);
  delete *amg;
  *amg = nullptr;
}
