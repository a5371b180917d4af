#include "amg/columns.hpp"

namespace hm
{
hm_status sum_over_ranks(hm_ranks *ranks, int64_t mine, int64_t *before, int64_t *all)
{
  *before = 0;
  *all = mine;
  return ranks->count > 1 ? ranks->sum(ranks, mine, before, all) : HM_OK;
}

hm_status Halo::plan_copies(hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids)
{
  hm_halo *planned = nullptr;
  const hm_status status = ranks->plan_copies(ranks, owned, count, ids, &planned);
  if (planned) halo.reset(planned, ranks->destroy);
  return status;
}

hm_status Halo::plan_parcels(hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids, int32_t *received)
{
  hm_halo *planned = nullptr;
  const hm_status status = ranks->plan_parcels(ranks, owned, count, ids, received, &planned);
  if (planned) halo.reset(planned, ranks->destroy);
  return status;
}

hm_status Columns::find_ghosts(hm_ranks *ranks, int64_t first, int32_t owned, int32_t count, const int64_t *ids)
{
  const Numbering own = numbering = {first, owned, 0, nullptr};
  if (ranks->count == 1) return HM_OK;

  HM_ARENA(arena);
  int32_t *places, remote;
  HM_TRY(HM_TEMPORARY(&arena, count, &places));
  HM_TRY(select_if(
      "remote columns", count, places, &remote, HM_LAMBDA(int32_t e) { return ids[e] >= 0 && !own.owns(ids[e]); }));

  int64_t before, all;
  uint64_t *keys, *sorted;
  HM_TRY(sum_over_ranks(ranks, owned, &before, &all));
  HM_TRY(HM_TEMPORARY(&arena, remote, &keys));
  HM_TRY(HM_TEMPORARY(&arena, remote, &sorted));
  HM_TRY(for_each(
      "remote columns", remote, HM_LAMBDA(int32_t e) { keys[e] = (uint64_t)ids[places[e]]; }));
  HM_TRY(hm_sort_wide(remote, keys, bits_below(all), sorted, places));
  HM_TRY(select_if(
      "distinct columns", remote, places, &numbering.ghosts,
      HM_LAMBDA(int32_t e) { return e == 0 || sorted[e] != sorted[e - 1]; }));

  int64_t *ghost;
  HM_TRY(hm_check_size(0, (int64_t)owned + numbering.ghosts, 0));
  HM_TRY(HM_NEW(numbering.ghosts, &ghost));
  ghost_ids.reset(ghost, Release());
  numbering.ghost = ghost;
  HM_TRY(for_each(
      "ghost columns", numbering.ghosts, HM_LAMBDA(int32_t g) { ghost[g] = (int64_t)sorted[places[g]]; }));
  return halo.plan_copies(ranks, owned, numbering.ghosts, ghost);
}
} // namespace hm
