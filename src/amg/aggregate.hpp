/* Aggregates around the roots of an independent set. They may reach over several ranks, so a partition has no say in
   their shape; each belongs to the rank of its root. */
#pragma once

#include "amg/amg.h"
#include "amg/columns.hpp"

namespace hm
{
/* The pattern has a row for each node, and in it the node's aggregate. A node without neighbours has none.
   With `no_singletons`, a root that nobody has joined joins a neighbour. */
hm_status find_aggregates(hm_ranks *ranks, const BlockPattern &graph, const hm_amg_settings &settings,
                          bool no_singletons, BlockPattern *membership);
} // namespace hm
