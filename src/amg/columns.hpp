/* A rank numbers the columns of its rows itself: first those that it owns, then the others, its ghosts. */
#pragma once

#include "amg/ranks.h"
#include "sparse/rows.hpp"

namespace hm
{
hm_status sum_over_ranks(hm_ranks *ranks, int64_t mine, int64_t *before, int64_t *all);

/* On a single rank it is empty, and does nothing. */
class Halo
{
public:
  hm_status plan_copies(hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids);
  hm_status plan_parcels(hm_ranks *ranks, int32_t owned, int32_t count, const int64_t *ids, int32_t *received);

  /* An item is `unit` of T. */
  template <class T>
  hm_status move(hm_ranks *ranks, hm_halo_move how, const T *from, T *to, int unit = 1) const
  {
    return halo ? ranks->move(ranks, halo.get(), how, unit * sizeof(T), from, to) : HM_OK;
  }

private:
  std::shared_ptr<hm_halo> halo;
};

/* What a kernel needs of the numbering. */
struct Numbering {
  int64_t first; /* the global number of column 0 */
  int32_t owned, ghosts;
  const int64_t *ghost; /* ascending */

  HM_DEVICE bool owns(int64_t id) const { return id >= first && id < first + owned; }
  HM_DEVICE int64_t global(int32_t j) const { return j < owned ? first + j : ghost[j - owned]; }
  HM_DEVICE int32_t local(int64_t id) const
  {
    return owns(id) ? (int32_t)(id - first) : owned + lower_bound(ghost, 0, ghosts, id);
  }
};

struct Columns {
  Numbering numbering = {};
  std::shared_ptr<int64_t> ghost_ids;
  Halo halo; /* from the owners to the ghosts */

  int32_t count() const { return numbering.owned + numbering.ghosts; }

  /* The ghosts are those of the `count` global ids that are neither owned nor negative. */
  hm_status find_ghosts(hm_ranks *ranks, int64_t first, int32_t owned, int32_t count, const int64_t *ids);

  /* For an array with `unit` of T for each column. */
  template <class T>
  hm_status fetch_ghosts(hm_ranks *ranks, T *array, int unit = 1) const
  {
    return halo.move(ranks, HM_FETCH, array, ghosts_of(array, unit), unit);
  }

  hm_status add_ghosts_to_owners(hm_ranks *ranks, hm_scalar *array, int unit) const
  {
    return halo.move(ranks, HM_ADD_UP, ghosts_of(array, unit), array, unit);
  }

  template <class T>
  T *ghosts_of(T *array, int unit) const
  {
    return numbering.ghosts ? array + (size_t)numbering.owned * unit : nullptr;
  }
};

/* One rank's rows of a matrix whose entries are dense blocks. Its values are kept apart: block after block, each by
   rows. The rows of the pattern ascend strictly. */
struct BlockPattern : Pattern {
  Columns columns;
  int height = 1, width = 1;

  int unit() const { return height * width; }
  hm_status new_values(hm_arena *arena, hm_scalar **values) const
  {
    return HM_TEMPORARY(arena, (size_t)csr.entries * unit(), values);
  }
};
} // namespace hm
