/* The graph of a matrix's nodes, which aggregates follow. */
#pragma once

#include "amg/columns.hpp"

namespace hm
{
/* With the matrix's columns. Among the nodes of one rank every edge goes both ways. */
hm_status strong_graph(hm_ranks *ranks, const BlockPattern &a, const hm_scalar *values, double threshold,
                       BlockPattern *graph);
} // namespace hm
